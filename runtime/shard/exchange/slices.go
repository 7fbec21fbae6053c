package exchange

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/storage"
)

// End is the offset of a piece that goes on to the end of its file.
const End = math.MaxInt64

// Piece is the records of a file that start from one offset up to another. The first is on Line.
type Piece struct {
	storage.Object
	From, To, Line int64
}

// Whole returns the piece that is all of a file.
func Whole(file storage.Object) Piece { return Piece{Object: file, To: End, Line: 1} }

// Mark says where the records lie in a range of a file.
type Mark struct {
	// Start is the offset of the range's first record. It is a guess, unless the range starts at a known record.
	Start int64 `json:"start"`
	// Next is the offset of the first record after the range, or End if the file cannot be cut there.
	Next int64 `json:"next"`
	// Lines counts the line ends from Start to Next.
	Lines int64 `json:"lines"`
}

// NoGuess is the Start of a range in which no record could be made out.
const NoGuess = -1

// Measure finds the records that start in a piece. Its From is a record's start if exact is set, and otherwise any
// offset. An error is a fault of the system: bad data only makes a file that cannot be cut.
type Measure func(piece Piece, exact bool) (Mark, error)

// Ranges lays files end to end, and returns the bytes that fall to one of so many equal slices.
func Ranges(files []storage.Object, slice, slices int) (ranges []Piece) {
	width := sliceWidth(files, slices)
	var start int64
	for _, file := range files {
		first, last := slicesOf(start, file.Size, width, slices)
		if first <= slice && slice <= last {
			r := Whole(file)
			if r.From = max(int64(slice)*width-start, 0); slice < last {
				r.To = int64(slice+1)*width - start
			}
			ranges = append(ranges, r)
		}
		start += file.Size
	}
	return ranges
}

func sliceWidth(files []storage.Object, slices int) int64 {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	return max((total+int64(slices)-1)/int64(slices), 1)
}

func slicesOf(start, size, width int64, slices int) (first, last int) {
	return min(int(start/width), slices-1), min(int((start+max(size-1, 0))/width), slices-1)
}

// MarkSlice measures the range that a slice ends in, if a later slice goes on in the same file.
func MarkSlice(files []storage.Object, slice, slices int, measure Measure) (Mark, error) {
	ranges := Ranges(files, slice, slices)
	if len(ranges) == 0 || ranges[len(ranges)-1].To == End {
		return Mark{}, nil
	}
	last := ranges[len(ranges)-1]
	return measure(last, last.From == 0)
}

// Pieces returns a slice's ranges, with their ends moved to the starts of records.
//
// Each shard has measured its own range from a guess at its first record. A mark holds if the mark before it ends
// where it starts, and is measured again if not.
func Pieces(files []storage.Object, slice, slices int, marks func(slice int) Mark, measure Measure) ([]Piece, error) {
	width := sliceWidth(files, slices)
	var pieces []Piece
	var start int64
	for _, file := range files {
		first, last := slicesOf(start, file.Size, width, slices)
		piece := Whole(file)
		for i := first; i <= slice && slice <= last && piece.From != End; i++ {
			mark := Mark{Next: End}
			if piece.To = int64(i+1)*width - start; i < last {
				var err error
				if mark, err = confirm(piece, marks(i), measure); err != nil {
					return nil, err
				}
			}
			if piece.To = mark.Next; i == slice && piece.From < piece.To {
				pieces = append(pieces, piece)
			}
			piece.From, piece.Line = mark.Next, piece.Line+mark.Lines
		}
		start += file.Size
	}
	return pieces, nil
}

// confirm returns the true mark of a piece that starts at a record.
func confirm(piece Piece, mark Mark, measure Measure) (_ Mark, err error) {
	switch {
	case piece.From >= piece.To: // one record spans the whole range
		return Mark{Start: piece.From, Next: piece.From}, nil
	case mark.Start != piece.From:
		mark, err = measure(piece, true)
	}
	if mark.Next >= piece.Size {
		mark.Next = End
	}
	return mark, err
}

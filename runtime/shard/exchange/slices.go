package exchange

import (
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/storage"
)

// End is the offset of a piece that goes on to the end of its file.
const End = math.MaxInt64

// Piece is the records of a file that start from one offset up to another. The first is on Line.
type Piece struct {
	storage.Object
	From, To, Line int64
	Sections       Sections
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

// Slices is an input, cut into one slice for each shard.
type Slices struct {
	// files holds each as a whole, and starts the offset of each slice when they are laid end to end.
	files  []Piece
	starts []int64
}

// NewSlices cuts files into slices of equal size, as far as that leaves their sections whole. See [Divide].
func NewSlices(files []storage.Object, count int, sectionBytes int64) Slices {
	s := Slices{files: Divide(files, sectionBytes)}
	sections, total := sectionStarts(s.files)
	width := max((total+int64(count)-1)/int64(count), 1)
	for slice := range int64(count) {
		if sectionBytes > 0 {
			s.starts = append(s.starts, nearest(sections, slice*width))
		} else {
			s.starts = append(s.starts, slice*width)
		}
	}
	return s
}

// nearest returns the element of a sorted list, which is not empty, that is closest to a number.
func nearest(list []int64, to int64) int64 {
	i, _ := slices.BinarySearch(list, to)
	if i == len(list) || i > 0 && to-list[i-1] < list[i]-to {
		i--
	}
	return list[i]
}

// span returns the first and the last slice that have bytes of a file, given its offset among all.
func (s Slices) span(start, size int64) (first, last int) {
	first, _ = slices.BinarySearch(s.starts, start+1)
	last, _ = slices.BinarySearch(s.starts, start+max(size, 1))
	return first - 1, last - 1
}

// Mark measures the range that a slice ends in, if a later slice goes on in the same file.
func (s Slices) Mark(slice int, measure Measure) (Mark, error) {
	var start int64
	for _, piece := range s.files {
		if first, last := s.span(start, piece.Size); first <= slice && slice < last {
			piece.From, piece.To = max(s.starts[slice]-start, 0), s.starts[slice+1]-start
			if piece.From >= piece.To {
				break
			}
			return measure(piece, piece.From == 0)
		}
		start += piece.Size
	}
	return Mark{}, nil
}

// Pieces returns the bytes that fall to a slice, with their ends moved to the starts of records.
//
// Each shard has measured its own range from a guess at its first record. A mark holds if the mark before it ends
// where it starts, and is measured again if not.
func (s Slices) Pieces(slice int, marks func(slice int) Mark, measure Measure) (pieces []Piece, err error) {
	var start int64
	for _, piece := range s.files {
		first, last := s.span(start, piece.Size)
		for i := first; i <= slice && slice <= last && piece.From != End; i++ {
			mark := Mark{Next: End}
			if i < last {
				piece.To = s.starts[i+1] - start
				if mark, err = confirm(piece, marks(i), measure); err != nil {
					return nil, err
				}
			}
			if piece.To = mark.Next; i == slice && piece.From < piece.To {
				pieces = append(pieces, piece)
			}
			piece.From, piece.Line = mark.Next, piece.Line+mark.Lines
		}
		start += piece.Size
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

package csv

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// chunk is the piece of a file that a worker holds: the records that start in one range of bytes.
type chunk struct {
	inputs.Chunk[*source]
	table
	// buffer holds the byte before the range, and then the file from the start of the range on.
	buffer []byte
	// atEnd says that the buffer reaches the end of the file's records.
	atEnd bool
	// start is where in the buffer the table starts, or 0 if it has not been built.
	start int
	// skippedBefore counts the lines passed over between the last row of any earlier chunk and the start of this one.
	skippedBefore int64
	reached       *frontier
	above         linesAbove
	streamState
}

// frontier is how far the chunks that have been placed have come.
type frontier struct {
	// offset is where the next record starts.
	offset int64
	// skipped counts the lines passed over since the last row. They count with the next row, or at the end.
	skipped int64
}

// Place checks the guess at where the chunk's first record starts, and shares out the skipped lines.
func (k *chunk) Place() (rows int, lines int64) {
	at, s := k.reached, k.Source
	if k.First {
		at.offset = s.start
		at.skipped += s.skipped
	}
	switch {
	case s == nil || s.width == 0:
	case s.Regular != nil:
		offset := at.offset
		at.offset = k.startAt(offset)
		k.findSubtotals(offset)
		k.refuseTotal()
	default:
		k.joinStream()
	}
	k.skippedBefore = at.skipped
	at.skipped += int64(len(k.skipped)) - k.skippedUpTo(len(k.rows))
	if k.Last {
		at.skipped += s.footerLines
	}
	return len(k.rows), k.lines
}

// resize sets the length of the buffer, with room after it for a line end and the scanner's padding.
func (k *chunk) resize(size int) {
	// The cells of a malformed row are pointed at the start of the table, one byte for each column.
	room := size + len(endOfFile) + scan.Padding + k.Source.dialect.Bounds(max(k.Source.width, k.Source.headerWidth))
	k.buffer = slices.Grow(k.buffer, max(room-len(k.buffer), 0))[:size]
}

// grown returns a size to try after one that did not hold a whole record.
func grown(size int) int { return size + max(size/4, maxChunk/8) }

// CutRange reads the range, and builds the table from a guess at its start. It never reads far on a guess.
func (k *chunk) CutRange() {
	s := k.Source
	k.resize(1)
	k.buffer[0], k.start = '\n', 0
	if !k.First {
		k.buffer = k.buffer[:0]
	}
	if !k.readUpTo(1 + k.Size + s.Overlap) {
		return
	}
	start := 1
	if !k.First {
		start = scan.GuessStart(k.buffer, s.dialect)
	}
	if start <= k.Size && k.buildFrom(start, 2*maxChunk) {
		k.start = start
	}
}

// startAt makes sure that the table starts at the true offset of its first record, and returns that of the next
// chunk's.
func (k *chunk) startAt(offset int64) int64 {
	start := int(offset-k.Offset) + 1
	switch {
	case k.problem.err != nil:
		return offset
	case start > k.Size:
		k.Clear()
	case start != k.start:
		k.buildFrom(start, 2*inputs.MaxRecord)
	}
	if s := k.Source; k.Last && !k.problem.exists() && s.Stream.Resized() {
		k.problem.err = inputs.Changed(s.Name)
	}
	return offset + int64(k.end)
}

// buildFrom builds the table, and reads on until its last record is whole. It gives up at a size of the buffer.
func (k *chunk) buildFrom(start, most int) bool {
	for !k.build(k.Source, k.buffer[start:], 1+k.Size-start, k.atEnd) {
		if len(k.buffer) >= most || !k.readUpTo(grown(len(k.buffer))) {
			return false
		}
	}
	return true
}

func (k *chunk) readUpTo(size int) bool {
	s, have := k.Source, len(k.buffer)
	left := max(s.size-k.Offset, 0) + 1
	k.atEnd = int64(size) >= left
	k.resize(int(min(int64(size), left)))
	err := s.ReadRange(k.buffer[have:], k.Offset-1+int64(have))
	if err != nil {
		k.Clear()
		k.problem.err = err
	}
	return err == nil
}

// skippedUpTo returns the lines passed over before the chunk's first few rows, since the last row of another chunk.
func (k *chunk) skippedUpTo(rows int) int64 {
	if rows == 0 {
		return 0
	}
	n, _ := slices.BinarySearch(k.skipped, uint32(rows))
	return k.skippedBefore + int64(n)
}

// Failure returns the reason, if any, for which nothing can be read after the chunk's rows.
func (k *chunk) Failure() error {
	if p := &k.problem; p.message != "" {
		return engine.InputErrorf(k.Source.Name, k.Line+p.line, "%s", report.Safe(p.message))
	}
	return cmp.Or(k.problem.err, k.readErr)
}

package csv

import (
	"errors"
	"io"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// chunk is the part of a file that a worker holds: the records that start in one range of bytes.
type chunk struct {
	assignment
	table
	// buffer holds the byte before the range, and then the file from the start of the range on.
	buffer []byte
	// atEnd says that the buffer reaches the end of the file's records.
	atEnd bool
	// start is where in the buffer the table starts, or 0 if it has not been built.
	start int

	// What the turnstile tells the chunk: its first line, the number of its next block, and the lines passed over
	// between the last row of any chunk and its start.
	line, block, skippedBefore int64
}

type assignment struct {
	number int64
	source *source
	// first and last are among the chunks of the file.
	first, last bool
	// seekable says that the worker is yet to read the range, which is size bytes from offset.
	seekable bool
	offset   int64
	size     int
	bytes    int64
}

// resize sets the length of the buffer, with room after it for a line end and the scanner's padding.
func (k *chunk) resize(size int) {
	// The cells of a malformed row are pointed at the start of the table, one byte for each column.
	room := size + len(endOfFile) + scan.Padding + k.source.dialect.Bounds(max(k.source.width, k.source.headerWidth))
	k.buffer = slices.Grow(k.buffer, max(room-len(k.buffer), 0))[:size]
}

// grown returns a size to try after one that did not hold a whole record.
func grown(size int) int { return size + max(size/4, maxChunk/8) }

// speculate reads the range, and builds the table from a guess at its start. It never reads far on a guess.
func (k *chunk) speculate() {
	s := k.source
	k.resize(1)
	k.buffer[0], k.start = '\n', 0
	if !k.first {
		k.buffer = k.buffer[:0]
	}
	if !k.readUpTo(1 + k.size + s.overlap) {
		return
	}
	start := 1
	if !k.first {
		start = scan.GuessStart(k.buffer, s.dialect)
	}
	if start <= k.size && k.buildFrom(start, 2*maxChunk) {
		k.start = start
	}
}

// startAt makes sure that the table starts at the true offset of its first record, and returns that of the next
// chunk's.
func (k *chunk) startAt(offset int64) int64 {
	start := int(offset-k.offset) + 1
	switch {
	case k.problem.err != nil:
		return offset
	case start > k.size:
		k.clear()
	case start != k.start:
		k.buildFrom(start, 2*inputs.MaxRecord)
	}
	if s := k.source; k.last && !k.problem.exists() && s.stream.Resized() {
		k.problem.err = inputs.Changed(s.name)
	}
	k.refuseTotal()
	return offset + int64(k.end)
}

// buildFrom builds the table, and reads on until its last record is whole. It gives up at a size of the buffer.
func (k *chunk) buildFrom(start, most int) bool {
	for !k.build(k.source, k.buffer[start:], 1+k.size-start, k.atEnd) {
		if len(k.buffer) >= most || !k.readUpTo(grown(len(k.buffer))) {
			return false
		}
	}
	return true
}

func (k *chunk) readUpTo(size int) bool {
	s, have := k.source, len(k.buffer)
	left := max(s.size-k.offset, 0) + 1
	k.atEnd = int64(size) >= left
	k.resize(int(min(int64(size), left)))
	err := s.readAt(k.buffer[have:], k.offset-1+int64(have))
	if err != nil {
		k.clear()
		k.problem.err = err
	}
	return err == nil
}

// readStream takes the next whole records of a file that can only be read in order. It does not wait for a slow
// pipe to fill the chunk.
func (k *chunk) readStream() {
	s := k.source
	k.resize(1 + len(s.carried))
	k.buffer[0] = '\n'
	copy(k.buffer[1:], s.carried)
	for size := len(k.buffer) + s.chunkSize; ; size = grown(len(k.buffer)) {
		have := len(k.buffer)
		k.resize(size)
		var err error
		for have < size && err == nil {
			var n int
			n, err = s.text.Read(k.buffer[have:])
			if have += n; have <= 2*maxChunk && s.stream.Idle() {
				break
			}
		}
		k.buffer, k.last = k.buffer[:have], errors.Is(err, io.EOF)
		k.buildAboveFooter()
		if err != nil && !k.last && !k.problem.exists() {
			k.problem.err = inputs.Failure(s.name, err)
		}
		if k.end > 0 || err != nil || k.problem.exists() {
			s.carried = append(s.carried[:0], k.buffer[1+k.end:]...)
			s.keepTail(k.buffer[1 : 1+k.end])
			k.refuseTotal()
			return
		}
	}
}

// buildAboveFooter builds the table of a stream from the text that is sure to be above the footer.
func (k *chunk) buildAboveFooter() {
	s, text := k.source, k.buffer[1:]
	size := s.aboveFooter(text, k.last)
	// The scanner writes its padding over the start of what is held back.
	var held [scan.Padding]byte
	copy(held[:], text[size:])
	k.build(s, text[:size], s.aboveTitles(text[:size], k.last), k.last)
	if k.last {
		return
	}
	copy(text[size:], held[:])
	if len(text)-size > inputs.MaxRecord && !k.problem.exists() {
		k.problem.err = engine.InputErrorf(s.name, 0, footerTooLong)
	}
}

// skippedUpTo returns the lines passed over before the chunk's first few rows, since the last row of another chunk.
func (k *chunk) skippedUpTo(rows int) int64 {
	if rows == 0 {
		return 0
	}
	n, _ := slices.BinarySearch(k.skipped, uint32(rows))
	return k.skippedBefore + int64(n)
}

// failure returns the reason, if any, for which nothing can be read after the chunk's rows.
func (k *chunk) failure() error {
	if p := &k.problem; p.message != "" {
		return engine.InputErrorf(k.source.name, k.line+p.line, "%s", report.Safe(p.message))
	}
	return k.problem.err
}

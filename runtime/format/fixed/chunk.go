package fixed

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// chunk is the piece of a file that a worker holds.
type chunk struct {
	inputs.Chunk[*source]
	reader *Reader
	buffer []byte
	blanks scan.Blanks
	line   line

	rows []row
	// unclaimed holds the records whose type no step reads, unless they are rows to be rejected.
	unclaimed []row
	lines     uint32
	// before counts the lines passed over between the last row of any earlier chunk and the start of this one.
	before passed
	// problem is that of the line after the chunk's last. Nothing can be read after it, or after err.
	problem string
	err     error
}

// row is a record in a chunk's buffer, without its line end.
type row struct {
	start, size uint32
	// plain is the size again if that leaves nothing to look into, and else 0.
	plain uint32
	// line counts from the chunk's first.
	line uint32
	// unclaimed marks a record of an unknown type.
	unclaimed bool
}

// passed counts lines that are no rows, and those among them that are unclaimed.
type passed struct{ lines, unclaimed int64 }

// Clear implements [inputs.Cutter].
func (k *chunk) Clear() {
	k.buffer, k.rows, k.unclaimed = k.buffer[:0], k.rows[:0], k.unclaimed[:0]
	k.lines, k.problem, k.err = 0, "", nil
}

// Place implements [inputs.Cutter]. Lines that are passed over count with the next row, or at the end, so that a run
// which ends early has the same counts wherever the chunks were cut.
func (k *chunk) Place() (rows int, lines int64) {
	waiting := &k.reader.waiting
	if k.First {
		waiting.lines += k.Source.skipped
	}
	k.before = *waiting
	counted := k.passedUpTo(len(k.rows))
	waiting.lines += int64(int(k.lines)-len(k.rows)) - counted.lines
	waiting.unclaimed += int64(len(k.unclaimed)) - counted.unclaimed
	return len(k.rows), int64(k.lines)
}

// passedUpTo counts the lines passed over before the last of the chunk's first rows.
func (k *chunk) passedUpTo(rows int) passed {
	if rows == 0 {
		return passed{}
	}
	last := k.rows[rows-1].line
	unclaimed, _ := slices.BinarySearchFunc(k.unclaimed, last, func(r row, line uint32) int {
		return cmp.Compare(r.line, line)
	})
	return passed{k.before.lines + int64(last) - int64(rows-1), k.before.unclaimed + int64(unclaimed)}
}

// Failure implements [inputs.Cutter].
func (k *chunk) Failure() error {
	if k.problem != "" {
		return k.Source.refuse(k.Line+int64(k.lines), k.problem)
	}
	return k.err
}

func (k *chunk) text(r row) string { return value.View(k.buffer)[r.start:][:r.size] }

// resize sets the length of the buffer, and keeps it padded.
func (k *chunk) resize(size int) {
	k.buffer = slices.Grow(k.buffer, max(size+scan.Padding-len(k.buffer), 0))[:size]
}

// CutRange takes the records that start in the chunk's range of a regular file. As in a stream, the buffer starts with
// a byte that is no part of any.
func (k *chunk) CutRange() {
	s := k.Source
	from, to := k.Offset, k.Offset+int64(k.Size)
	if s.options.NoLineEnds {
		from, to = s.boundaryFrom(from), min(s.boundaryFrom(to), s.Stream.Size)
	}
	size, left := int(to-from), s.Stream.Size-from
	k.resize(1)
	switch {
	case k.Size == 0 || size <= 0:
	case s.options.NoLineEnds:
		if k.readAt(from, int64(size)) {
			k.cut(1)
		}
	default:
		k.cutLines(from, size, left)
	}
	if k.Last && k.Failure() == nil && s.Stream.Resized() {
		k.err = inputs.Changed(s.Name)
	}
}

// cutLines takes the lines that start in some bytes of those that are left from an offset on.
func (k *chunk) cutLines(from int64, size int, left int64) {
	if k.buffer[0] = '\n'; !k.First {
		k.buffer = k.buffer[:0] // the byte before says whether a line starts with the range
	}
	if !k.readAt(from, min(int64(size+k.Source.Overlap), left)) {
		return
	}
	start := bytes.IndexByte(k.buffer[:size], '\n') + 1
	if start == 0 {
		return
	}
	for {
		if end := bytes.IndexByte(k.buffer[size:], '\n'); end >= 0 {
			k.buffer = k.buffer[:size+end+1]
			break
		}
		if int64(len(k.buffer)) > left || len(k.buffer) > size+maxLine {
			break
		}
		if !k.readAt(from, min(2*int64(len(k.buffer)), left)) {
			return
		}
	}
	k.cut(start)
}

// readAt extends the buffer until it has a number of bytes from an offset on, after its first.
func (k *chunk) readAt(from, size int64) bool {
	have := len(k.buffer)
	k.resize(1 + int(size))
	k.err = k.Source.ReadRange(k.buffer[have:], from-1+int64(have))
	return k.err == nil
}

// CutStream takes the next whole records of a file that is read in order.
func (k *chunk) CutStream() {
	s := k.Source
	k.buffer = append(append(k.buffer[:0], '\n'), s.unread...)
	for {
		if have := len(k.buffer); !s.ended {
			k.resize(have + max(have/4, s.ChunkSize))
			k.buffer, s.ended, s.err = s.ReadMore(s.text, k.buffer, have)
			s.ended = s.ended || s.err != nil
		}
		end := 1 + s.wholeRecords(value.View(k.buffer)[1:])
		if k.Last, k.err = s.ended && s.err == nil, s.err; k.Last || len(k.buffer)-end > maxLine {
			end = len(k.buffer)
		}
		if end > 1 || s.ended {
			s.unread = append(s.unread[:0], k.buffer[end:]...)
			k.resize(end)
			return
		}
	}
}

// wholeRecords returns the size of those at the start of a text.
func (s *source) wholeRecords(text string) (size int) {
	if !s.options.NoLineEnds {
		return strings.LastIndexByte(text, '\n') + 1
	}
	if !s.cutsByCharacters() {
		return len(text) - len(text)%s.options.Length
	}
	for n := s.recordSize(text); n > 0; n = s.recordSize(text[size:]) {
		size += n
	}
	return size
}

// IndexStream implements [inputs.Indexer].
func (k *chunk) IndexStream() { k.cut(1) }

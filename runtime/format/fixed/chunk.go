package fixed

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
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
	// unclaimed marks a record of an unknown type, and unfinished one that the end of the file has cut short.
	unclaimed, unfinished bool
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

// cut finds the records from an offset of the buffer to its end.
func (k *chunk) cut(start int) {
	k.blanks.Build(k.buffer)
	if k.Source.options.NoLineEnds {
		k.cutByLength(start)
		return
	}
	for text := value.View(k.buffer); start < len(text); k.lines++ {
		plainEnd := k.blanks.NextOdd(start)
		end, next := plainEnd, plainEnd+1
		switch rest := text[end:]; {
		case strings.HasPrefix(rest, "\n"):
		case strings.HasPrefix(rest, "\r\n"):
			next++
		default:
			start, end, next = k.boundsOfLine(start)
			plainEnd = min(k.blanks.NextOdd(start), end)
		}
		if min(next, len(text))-start > maxLine {
			k.problem = lineTooLong
			return
		}
		if size := end - start; plainEnd == end && next <= len(text) && k.Source.isSurelyRow(text[start:end]) {
			k.rows = append(k.rows, row{start: uint32(start), size: uint32(size), plain: uint32(size), line: k.lines})
		} else {
			k.add(start, plainEnd, end, next > len(text))
		}
		start = next
	}
}

// boundsOfLine leaves out the marks that start and end a file, which are also found where files have been joined.
func (k *chunk) boundsOfLine(from int) (start, end, next int) {
	text, _, _ := strings.Cut(value.View(k.buffer)[from:], "\n")
	next = from + len(text) + 1
	if len(text) <= maxLine {
		bare := strings.TrimLeft(text, endMark)
		if k.Source.alphabet == utf8Alphabet {
			bare = strings.TrimPrefix(bare, byteOrderMark)
		}
		from, text = from+len(text)-len(bare), strings.TrimRight(bare, "\r"+endMark)
	}
	return from, from + len(text), next
}

// cutByLength fails where the records may have slipped, since all that follow would have too.
func (k *chunk) cutByLength(start int) {
	s, text, plainEnd := k.Source, value.View(k.buffer), 0
	for ; start < len(text); k.lines++ {
		rest := text[start:]
		size := s.recordSize(rest)
		if plainEnd <= start {
			plainEnd = k.blanks.NextOdd(start)
		}
		switch breaks := rest[0] == '\r' || rest[0] == '\n'; {
		case size == 0 && strings.Trim(rest, "\r\n\x00"+endMark) == "":
			return
		case breaks && !isBlank(rest[:cmp.Or(size, len(rest))]):
			k.problem = "the record starts with a line end; if the records have those, remove line_ends: false"
		case size == 0:
			k.problem = "the last record has only " + number(len(rest)) + " bytes, so the file is cut short, " +
				"or its records have slipped; check length, and units"
		case plainEnd < start+size && s.options.Units == "" && !s.cutsByCharacters():
			if k.line.set(rest[:size], s.alphabet); k.line.size[inCharacters] < size {
				k.problem = "the record has a character of several bytes, so where it ends depends on what length counts; " +
					"set units to characters or to bytes"
			}
		}
		if k.problem != "" {
			return
		}
		k.add(start, min(plainEnd, start+size), start+size, false)
		start += size
	}
}

// isSurelyRow is a quick test of a plain line, which spares most the cost of add.
func (s *source) isSurelyRow(text string) bool {
	return s.markAt < len(text) && s.rowMarks[text[s.markAt]] && (s.options.Length == 0 ||
		s.options.Length == len(text))
}

// add sorts out a record, whose bytes up to plainEnd are plain. It is open if the file ends without its line end.
func (k *chunk) add(start, plainEnd, end int, open bool) {
	s, text := k.Source, value.View(k.buffer)[start:end]
	if text == "" || text[0] <= ' ' && text[len(text)-1] <= ' ' && isBlank(text) {
		return
	}
	r := row{start: uint32(start), size: uint32(len(text)), line: k.lines}
	switch o := s.options; {
	case o.When.Is == nil || s.isOfType(&o.When, text, plainEnd-start, &k.line):
		r.unfinished = open && s.padded && len(text) < s.reach
		if plainEnd == end && (o.Length == 0 || o.Length == len(text)) && !r.unfinished {
			r.plain = r.size
		}
	case !s.isUnclaimed(text, plainEnd-start, &k.line):
		return
	case o.Unclaimed != spec.RejectUnclaimed:
		k.unclaimed = append(k.unclaimed, r)
		return
	default:
		r.unclaimed = true
	}
	k.rows = append(k.rows, r)
}

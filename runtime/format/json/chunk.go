package json

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// chunk is the piece of a file that a worker holds.
type chunk struct {
	inputs.Chunk[*source]
	frame
	buffer []byte
	err    error

	// The rest is for nested rows. Within lists the large parents of the records, whose lines count from firstLine.
	// IsEmpty says that the last has ended with no elements, and is what the buffer holds.
	reader    *Reader
	tree      *tree
	within    []*outer
	firstLine int
	isEmpty   bool
	// others are the keys of a parent for which other_columns ends the input. Watched is the file of the known keys.
	others        []string
	watched       *source
	emptiesBefore int64
}

func (r *Reader) newChunk() chunk {
	if !r.shape.isNested() {
		return chunk{}
	}
	return chunk{reader: r, tree: newTree(r.shape)}
}

// Clear implements [inputs.Cutter].
func (k *chunk) Clear() {
	k.frame, k.buffer, k.err = frame{records: k.records[:0]}, k.buffer[:0], nil
	k.within, k.isEmpty, k.others = nil, false, nil
}

// Place implements [inputs.Cutter].
func (k *chunk) Place() (rows int, lines int64) {
	if k.tree != nil {
		k.placeEmpties()
	}
	return len(k.records), int64(k.lines)
}

// resize sets the length of the buffer, and keeps it padded.
func (k *chunk) resize(size int) {
	k.buffer = slices.Grow(k.buffer, max(size+padding-len(k.buffer), 0))[:size]
}

func (k *chunk) text(r record) string { return value.View(k.buffer)[r.start:r.end] }

func (k *chunk) failed() bool { return k.err != nil || k.problem != "" || k.others != nil }

// Failure returns the reason, if any, for which nothing can be read after the chunk's rows.
func (k *chunk) Failure() error {
	if k.others != nil {
		return k.reader.others.Note(k.Source.Name, k.Line+int64(k.problemLine), k.others...)
	}
	if k.problem != "" {
		return engine.InputErrorf(k.Source.Name, k.Line+int64(k.problemLine), "%s", k.problem)
	}
	return k.err
}

// CutRange takes the lines that start in the chunk's range of a regular file.
func (k *chunk) CutRange() {
	defer k.unfold()
	if k.Size == 0 {
		return
	}
	s := k.Source
	from := k.Offset
	if !k.First {
		from-- // the byte before says whether a line starts with the range
	}
	stop, left := int(k.Offset-from)+k.Size, s.Stream.Size-from
	if !k.readAt(from, min(int64(stop+s.Overlap), left)) {
		return
	}
	if !k.First {
		k.end = cmp.Or(bytes.IndexByte(k.buffer[:stop], '\n')+1, stop)
	}
	for {
		k.cutLines(value.View(k.buffer), stop, int64(len(k.buffer)) == left)
		if k.end >= stop || k.failed() || !k.readAt(from, min(2*int64(len(k.buffer)), left)) {
			break
		}
	}
	if k.Last && !k.failed() && s.Stream.Resized() {
		k.err = inputs.Changed(s.Name)
	}
}

// readAt extends the buffer, which holds the file from an offset on, to a size.
func (k *chunk) readAt(from, size int64) bool {
	have := len(k.buffer)
	k.resize(int(size))
	k.err = k.Source.ReadRange(k.buffer[have:], from+int64(have))
	return k.err == nil
}

// CutStream implements [inputs.Cutter].
func (k *chunk) CutStream() { k.cut(&k.Source.sequence) }

// IndexStream implements [inputs.Indexer].
func (k *chunk) IndexStream() { k.unfold() }

func (k *chunk) cut(t *sequence) {
	if t.descent != nil {
		k.descend(t)
	} else {
		k.readOn(t)
	}
}

// readOn takes the next whole records of a file that is read in order.
func (k *chunk) readOn(t *sequence) {
	s := k.Source
	k.buffer = append(k.buffer[:0], t.carried...)
	for size := len(k.buffer) + s.ChunkSize; ; size = len(k.buffer) + max(len(k.buffer), s.ChunkSize) {
		have := len(k.buffer)
		k.resize(size)
		k.buffer, k.Last, k.err = s.ReadMore(t.from, k.buffer, have)
		if s.lines {
			k.cutLines(value.View(k.buffer), len(k.buffer), k.Last)
		} else {
			t.nesting.cut(&k.frame, k.buffer, k.Last)
		}
		if k.end > 0 || k.stop != nowhere || k.Last || k.failed() {
			t.carried = append(t.carried[:0], k.buffer[k.end:]...)
			return
		}
	}
}

// sequence is how far a text that is read in order has come.
type sequence struct {
	from io.Reader
	// carried holds the record that the last chunk left unfinished.
	carried []byte
	nesting nesting
	// descent is set if a parent may be large.
	descent *descent
}

// newSequence starts a text that cannot be looked at ahead.
func (s *source) newSequence(from io.Reader) sequence {
	if s.lines || !s.shape.isNested() {
		return sequence{from: from}
	}
	d := &descent{tape: tape{from: from}}
	return sequence{from: &d.tape, descent: d}
}

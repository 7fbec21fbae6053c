package json

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// chunk is the part of a file that a worker holds.
type chunk struct {
	frame
	buffer []byte
	err    error

	number int64
	source *source
	// first and last are among the chunks of the file.
	first, last bool
	// The worker is yet to read the lines that start in size bytes from offset, if there are any.
	offset int64
	size   int
	bytes  int64

	// What the turnstile tells the chunk: its first line, and the number of its next block.
	line, block int64
}

func (k *chunk) empty() {
	k.reset()
	*k = chunk{frame: k.frame, buffer: k.buffer[:0]}
}

// resize sets the length of the buffer, and keeps it padded.
func (k *chunk) resize(size int) {
	k.buffer = slices.Grow(k.buffer, max(size+padding-len(k.buffer), 0))[:size]
}

func (k *chunk) text(r record) string { return value.View(k.buffer)[r.start:r.end] }

func (k *chunk) failed() bool { return k.err != nil || k.problem != "" }

// failure returns the reason, if any, for which nothing can be read after the chunk's rows.
func (k *chunk) failure() error {
	if k.problem != "" {
		return engine.InputErrorf(k.source.name, k.line+int64(k.problemLine), "%s", k.problem)
	}
	return k.err
}

// readRange takes the lines that start in the chunk's range of a regular file.
func (k *chunk) readRange() {
	s := k.source
	from := k.offset
	if !k.first {
		from-- // the byte before says whether a line starts with the range
	}
	stop, left := int(k.offset-from)+k.size, s.stream.Size-from
	if !k.readAt(from, min(int64(stop+s.overlap), left)) {
		return
	}
	if !k.first {
		if k.end = bytes.IndexByte(k.buffer[:stop], '\n') + 1; k.end == 0 {
			k.end = stop
		}
	}
	for {
		k.cutLines(value.View(k.buffer), stop, int64(len(k.buffer)) == left)
		if k.end >= stop || k.failed() || !k.readAt(from, min(2*int64(len(k.buffer)), left)) {
			break
		}
	}
	if k.last && !k.failed() && s.stream.Resized() {
		k.err = inputs.Changed(s.name)
	}
}

// readAt extends the buffer, which holds the file from an offset on, to a size.
func (k *chunk) readAt(from, size int64) bool {
	s, have := k.source, len(k.buffer)
	k.resize(int(size))
	if _, err := s.regular.ReadAt(k.buffer[have:], from+int64(have)); errors.Is(err, io.EOF) {
		k.err = inputs.Changed(s.name)
	} else if err != nil {
		k.err = inputs.Failure(s.name, err)
	}
	return k.err == nil
}

// readOn takes the next whole records of a file that is read in order. It does not wait for a slow pipe to fill
// the chunk.
func (k *chunk) readOn(t *sequence) {
	s := k.source
	k.buffer = append(k.buffer[:0], t.carried...)
	for size := len(k.buffer) + s.chunkSize; ; size = len(k.buffer) + max(len(k.buffer), s.chunkSize) {
		have := len(k.buffer)
		k.resize(size)
		var err error
		for have < size && err == nil {
			var n int
			n, err = t.from.Read(k.buffer[have:])
			if have += n; have <= 2*maxChunk && s.stream.Idle() {
				break
			}
		}
		k.buffer, k.last = k.buffer[:have], errors.Is(err, io.EOF)
		if s.lines {
			k.cutLines(value.View(k.buffer), have, k.last)
		} else {
			t.nesting.cut(&k.frame, value.View(k.buffer), k.last)
		}
		if err != nil && !k.last {
			k.err = inputs.Failure(s.name, err)
		}
		if k.end > 0 || k.last || k.failed() {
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
}

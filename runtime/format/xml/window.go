package xml

import (
	"bytes"
	"errors"
	"io"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const (
	// usualRead is small enough for a window to stay in a core's own cache.
	usualRead = 64 << 10
	// padding is the room behind a window's text, for a < and for reading a word at a time.
	padding = 16
)

var errTooLong = errors.New("too long")

// window holds the part of a document that is being scanned.
//
// No tag or text has a < inside it. So one that starts before the last < of the window also ends in the window, and the
// scanner need not look out for the end. Another < stands behind the last byte, to stop it at the end of the document.
type window struct {
	from io.Reader
	// The buffer has the document from the offset base on, up to end.
	buffer []byte
	base   int64
	end    int
	// The current token goes from start to pos. Any token that starts before whole is in the window.
	start, pos, whole int
	// kept is the start of the record, which must stay in the window, or else negative.
	kept int
	// err is why there is no more: io.EOF at the end.
	err error

	// line is that of the byte at counted.
	line    int64
	counted int

	readSize, mostBytes int
}

func newWindow(from io.Reader, readSize int) window {
	return window{from: from, kept: -1, line: 1, readSize: readSize, mostBytes: inputs.MaxRecord}
}

// lineAt takes a place in the buffer. It is quick for one near the last that it was asked for.
func (w *window) lineAt(at int) int64 {
	if at >= w.counted {
		w.line += int64(bytes.Count(w.buffer[w.counted:at], []byte{'\n'}))
	} else {
		w.line -= int64(bytes.Count(w.buffer[at:w.counted], []byte{'\n'}))
	}
	w.counted = at
	return w.line
}

func (w *window) rest() []byte { return w.buffer[w.pos:w.end] }

func (w *window) offset() int64 { return w.base + int64(w.pos) }

// more reads on, which may move the text in the buffer. It reports whether there may be anything new.
func (w *window) more() bool {
	if w.err != nil {
		return false
	}
	needed := w.start
	if w.kept >= 0 {
		needed = w.kept
	}
	if w.end-needed > w.mostBytes+w.readSize {
		w.err = errTooLong
		return false
	}
	if w.end+w.readSize+padding > len(w.buffer) {
		w.drop(needed)
	}
	n, err := w.from.Read(w.buffer[w.end:][:w.readSize])
	if fresh := w.buffer[w.end:][:n]; bytes.IndexByte(fresh, '<') >= 0 {
		w.whole = w.end + bytes.LastIndexByte(fresh, '<')
	}
	w.end += n
	w.buffer[w.end], w.err = '<', err
	if errors.Is(err, io.EOF) {
		w.whole = w.end
	}
	return true
}

// drop forgets the first bytes of the buffer, and makes room for a read.
func (w *window) drop(size int) {
	w.lineAt(size)
	left := w.buffer[size:w.end]
	if room := len(left) + w.readSize + padding; room > len(w.buffer) {
		w.buffer = make([]byte, room+min(max(len(left), w.readSize), max(w.mostBytes+w.readSize-len(left), 0)))
	}
	w.end, w.base = copy(w.buffer, left), w.base+int64(size)
	w.start, w.pos, w.whole, w.kept, w.counted = w.start-size, w.pos-size, w.whole-size, max(w.kept-size, -1), 0
}

// load reads until the next token is in the window, and reports false if there is none.
func (w *window) load() bool {
	for w.pos >= w.whole {
		if !w.more() {
			return false
		}
	}
	return true
}

// skip passes over a text, if that comes next.
func (w *window) skip(text string) bool {
	for w.end-w.pos < len(text) && w.more() {
	}
	found := bytes.HasPrefix(w.rest(), []byte(text))
	if found {
		w.pos += len(text)
	}
	return found
}

// until passes the next place that has a text, and returns what came before it.
func (w *window) until(text string) (before []byte, found bool) {
	for searched := 0; ; {
		rest := w.rest()
		if at := bytes.Index(rest[searched:], []byte(text)); at >= 0 {
			w.pos += searched + at + len(text)
			return rest[:searched+at], true
		}
		searched = max(len(rest)-len(text)+1, 0)
		if !w.more() {
			return nil, false
		}
	}
}

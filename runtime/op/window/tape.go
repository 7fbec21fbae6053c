package window

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// shelf holds the chunks of a window's tapes: in memory while there is room, and then on disk.
type shelf struct {
	space      *spill.Space
	chunkBytes int

	mu   sync.Mutex
	slab spill.Slab[byte]
	// chunks is all those in memory, and idle the places of those that can be used again.
	chunks [][]byte
	idle   []place
	// forced counts those that there was no room for. So many are kept for tapes that cannot do without one.
	forced int
	// err is the first failure of any tape. They go on with wrong bytes, so it is checked before those are used.
	err error
}

// place is the offset of a chunk in the file, or the complement of its index in memory.
type place int64

var errMiscounted = errors.New("internal error, which is a fault in Sluice: the rows of a window do not add up")

// take returns a chunk, or nil if there is no room and it is not a must.
func (s *shelf) take(must bool) ([]byte, place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= s.forced || last >= 0 && must {
		at := s.idle[last]
		s.idle = s.idle[:last]
		return s.chunks[^at], at
	}
	chunk := s.slab.Take(s.chunkBytes)
	if chunk == nil {
		if !must {
			return nil, 0
		}
		chunk, s.forced = spill.Make[byte](s.space, s.chunkBytes), s.forced+1
	}
	s.chunks = append(s.chunks, chunk)
	return chunk, ^place(len(s.chunks) - 1)
}

func (s *shelf) chunkAt(at place) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chunks[^at]
}

func (s *shelf) giveBack(at place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, at)
}

// check notes an error, if it is one, and returns the first.
func (s *shelf) check(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	return s.err
}

// tape is a string of bytes that is written once, and then read once. Hundreds can be open at a time.
type tape struct {
	// open is the last chunk, and unread the rest of the one that is being read.
	open, unread []byte
	shelf        *shelf
	// full has the chunks before the open one.
	full []place
	// The places of the open chunk, and of the one that unread lies in. Being in memory, they are not 0.
	openAt, readAt place
}

// short is the most bytes that are copied in one move.
const short = 32

// appendShort appends some bytes in one move, which is quicker than a call, or reports that it cannot.
func appendShort(dst, data []byte) (_ []byte, done bool) {
	at := len(dst)
	if len(data) > short || cap(data) < short || cap(dst)-at < short {
		return dst, false
	}
	*(*[short]byte)(dst[at : at+short]) = [short]byte(data[:short])
	return dst[:at+len(data)], true
}

func appendBytes(dst, data []byte) []byte {
	if longer, done := appendShort(dst, data); done {
		return longer
	}
	return append(dst, data...)
}

func (t *tape) write(data []byte) {
	if open, done := appendShort(t.open, data); done {
		t.open = open
		return
	}
	for len(data) > 0 {
		if len(t.open) == cap(t.open) {
			t.makeRoom()
		}
		n := min(len(data), cap(t.open)-len(t.open))
		t.open, data = append(t.open, data[:n]...), data[n:]
	}
}

func (t *tape) makeRoom() {
	chunk, at := t.shelf.take(t.open == nil)
	if chunk == nil {
		offset, err := t.shelf.space.Write(t.open)
		_ = t.shelf.check(err)
		t.full, t.open = append(t.full, place(offset)), t.open[:0]
		return
	}
	if t.open != nil {
		t.full = append(t.full, t.openAt)
	}
	t.open, t.openAt = chunk[:0], at
}

// peek returns n bytes from an offset of a tape whose reading has not begun.
func (t *tape) peek(offset, n int) []byte {
	s, data := t.shelf, make([]byte, n)
	for rest := data; len(rest) > 0; {
		chunk, from := offset/s.chunkBytes, offset%s.chunkBytes
		part := rest[:min(len(rest), s.chunkBytes-from)]
		switch {
		case chunk == len(t.full):
			copy(part, t.open[from:])
		case t.full[chunk] < 0:
			copy(part, s.chunkAt(t.full[chunk])[from:])
		default:
			_ = s.check(s.space.Read(part, int64(t.full[chunk])+int64(from)))
		}
		offset, rest = offset+len(part), rest[len(part):]
	}
	return data
}

// advance moves on to the next chunk, and reports whether there is one.
func (t *tape) advance() bool {
	s := t.shelf
	if t.readAt != 0 {
		s.giveBack(t.readAt)
	}
	if len(t.full) == 0 {
		t.unread, t.readAt, t.open, t.openAt = t.open, t.openAt, nil, 0
		return t.readAt != 0
	}
	at := t.full[0]
	t.full = t.full[1:]
	if at < 0 {
		t.unread, t.readAt = s.chunkAt(at), at
		return true
	}
	t.unread, t.readAt = s.take(true)
	return s.check(s.space.Read(t.unread, int64(at))) == nil
}

func (t *tape) ended() bool { return len(t.unread) == 0 && !t.advance() }

// read appends the next n bytes, or as many as are left.
func (t *tape) read(dst []byte, n int) []byte {
	for n > 0 && !t.ended() {
		part := min(n, len(t.unread))
		dst, t.unread, n = append(dst, t.unread[:part]...), t.unread[part:], n-part
	}
	return dst
}

// An entry is some bytes behind their length.

func appendEntry(dst, data []byte) []byte {
	return appendBytes(binary.AppendUvarint(dst, uint64(len(data))), data)
}

func (t *tape) writeEntry(data []byte) {
	if cap(t.open)-len(t.open) >= binary.MaxVarintLen64+len(data) {
		t.open = appendEntry(t.open, data)
		return
	}
	var length [binary.MaxVarintLen64]byte
	t.write(binary.AppendUvarint(length[:0], uint64(len(data))))
	t.write(data)
}

// readEntry appends the bytes of the next entry.
func (t *tape) readEntry(dst []byte) []byte {
	if from, at := t.unread, len(dst); len(from) > short+1 && from[0] <= short && cap(dst)-at >= short {
		n := int(from[0])
		*(*[short]byte)(dst[at : at+short]) = [short]byte(from[1:])
		t.unread = from[1+n:]
		return dst[:at+n]
	}
	n := 0
	for shift, more := 0, true; more; shift += 7 {
		if t.ended() {
			_ = t.shelf.check(errMiscounted)
			return dst
		}
		n, more, t.unread = n|int(t.unread[0]&0x7F)<<shift, t.unread[0] >= 0x80, t.unread[1:]
	}
	return t.read(slices.Grow(dst, n+short), n)
}

package json

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// tape is a text that is read once, in order, but can be looked at ahead of that. A local file is then read twice. Of
// any other text, what lies between is spilled.
type tape struct {
	// front has been given back. After it come the spilled pieces, and then the rest of from.
	front  []byte
	pieces []piece
	from   io.Reader
	err    error
	// file, if set, has the rest of from at offset.
	file   io.ReaderAt
	offset int64
	space  *spill.Space
	// spillErr is a fault of the temporary file, for which the input is not to blame.
	spillErr error
}

// piece is a stretch of the temporary file.
type piece struct{ offset, size int64 }

func (t *tape) Read(p []byte) (n int, err error) {
	switch {
	case len(t.front) > 0:
		n = copy(p, t.front)
		t.front = t.front[n:]
		return n, nil
	case len(t.pieces) > 0:
		first := &t.pieces[0]
		n, err = t.readBack(p, *first)
		t.space.Discard(first.offset, int64(n))
		*first = piece{first.offset + int64(n), first.size - int64(n)}
		if first.size == 0 {
			t.pieces = t.pieces[1:]
		}
		return n, err
	}
	return t.readOn(p)
}

func (t *tape) readOn(p []byte) (n int, err error) {
	if t.err == nil {
		n, t.err = t.from.Read(p)
		t.offset += int64(n)
	}
	return n, t.err
}

func (t *tape) readBack(p []byte, from piece) (int, error) {
	p = p[:min(int64(len(p)), from.size)]
	t.spillErr = t.space.Read(p, from.offset)
	if t.spillErr != nil {
		return 0, t.spillErr
	}
	return len(p), nil
}

// unread gives back the last bytes that were read.
func (t *tape) unread(text []byte) { t.front = slices.Concat(text, t.front) }

// canLook reports whether ahead may be called.
func (t *tape) canLook() bool { return t.space != nil }

// ahead returns the rest of the text, and does not move. It lasts until the next Read.
func (t *tape) ahead() io.Reader {
	var rest io.Reader = &spiller{tape: t}
	if t.file != nil {
		rest = interruptible{t.space.Run.Context, io.NewSectionReader(t.file, t.offset, math.MaxInt64)}
	}
	return io.MultiReader(bytes.NewReader(t.front), rest)
}

// interruptible lets a signal end a look ahead, which may be as long as the file.
type interruptible struct {
	run  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.run.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}

// spiller reads the pieces of a tape, and adds more.
type spiller struct {
	*tape
	// It has come so many bytes into the piece next.
	next   int
	within int64
}

func (s *spiller) Read(p []byte) (int, error) {
	if s.next < len(s.pieces) {
		from := s.pieces[s.next]
		n, err := s.readBack(p, piece{from.offset + s.within, from.size - s.within})
		s.within += int64(n)
		if s.within == from.size {
			s.next, s.within = s.next+1, 0
		}
		return n, err
	}
	n, err := s.readOn(p)
	if n == 0 {
		return 0, err
	}
	var offset int64
	offset, s.spillErr = s.space.Write(p[:n])
	if s.spillErr != nil {
		return 0, s.spillErr
	}
	if last := len(s.pieces) - 1; last >= 0 && s.pieces[last].offset+s.pieces[last].size == offset {
		s.pieces[last].size += int64(n)
	} else {
		s.pieces = append(s.pieces, piece{offset, int64(n)})
	}
	s.next = len(s.pieces)
	return n, err
}

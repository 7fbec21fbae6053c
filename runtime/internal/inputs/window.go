package inputs

import (
	"cmp"
	"context"
	"io"
	"sync"
)

const (
	pieceSize    = 2 << 20
	windowPieces = 16
	// mostAhead leaves room for the pieces that slower workers are still in.
	mostAhead = windowPieces - 4
)

// window turns the small reads of many workers into few large requests. It holds a fixed number of pieces of an
// object, and fetches further ahead the longer the reads have been going forward.
type window struct {
	ctx    context.Context
	cancel func()
	size   int64
	fetch  func(ctx context.Context, data []byte, offset int64) error

	mu     sync.Mutex
	pieces map[int64]*piece
	// clock counts the bytes that have been asked for.
	clock  int64
	failed error
}

type piece struct {
	data  []byte
	err   error
	ready chan struct{}

	// users counts the fetch and the reads that need data now. Streak is 0 until the first read, and then the
	// number of pieces in a row that have been read, up to this one.
	users, streak int
	served        int
	lastUse       int64
}

func newWindow(ctx context.Context, size int64, fetch func(context.Context, []byte, int64) error) *window {
	w := &window{size: size, fetch: fetch, pieces: map[int64]*piece{}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

func (w *window) ReadAt(dst []byte, offset int64) (n int, err error) {
	wanted := int(max(min(int64(len(dst)), w.size-offset), 0))
	for n < wanted {
		at := offset + int64(n)
		within := int(at % pieceSize)
		part := dst[n:min(wanted, n+pieceSize-within)]
		if p := w.use(at/pieceSize, len(part)); p == nil {
			err = w.fetch(w.ctx, part, at)
		} else {
			<-p.ready
			if err = p.err; err == nil {
				copy(part, p.data[within:])
			}
			w.release(p)
		}
		if err != nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.failed = cmp.Or(w.failed, err)
			return n, err
		}
		n += len(part)
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

// use returns the piece from which some bytes will be read, or nil if there is no room for it.
func (w *window) use(number int64, bytes int) *piece {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock += int64(bytes)
	p := w.start(number)
	if p == nil {
		return nil
	}
	p.users, p.served, p.lastUse = p.users+1, p.served+bytes, w.clock
	if p.streak == 0 {
		if p.streak = 1; w.pieces[number-1] != nil {
			p.streak += w.pieces[number-1].streak
		}
		for ahead := range int64(min(2*(p.streak-1), mostAhead)) {
			w.start(number + 1 + ahead)
		}
	}
	return p
}

func (w *window) release(p *piece) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.users--
}

// start returns a piece, which it begins to fetch if need be and if there is room.
func (w *window) start(number int64) *piece {
	size := min(w.size-number*pieceSize, pieceSize)
	if p := w.pieces[number]; p != nil || size <= 0 || w.pieces == nil {
		return p
	}
	var buffer []byte
	if len(w.pieces) == windowPieces {
		if buffer = w.evict(); buffer == nil {
			return nil
		}
	}
	if int64(cap(buffer)) < size {
		buffer = make([]byte, size)
	}
	p := &piece{data: buffer[:size], ready: make(chan struct{}), users: 1, lastUse: w.clock}
	w.pieces[number] = p
	go func() {
		p.err = w.fetch(w.ctx, p.data, number*pieceSize)
		w.release(p)
		close(p.ready)
	}()
	return p
}

// evict frees the oldest piece that has been read through, or has long lain idle. Sparing the others keeps a reader
// of many columns, which goes round more places than there are pieces, from fetching each again and again.
func (w *window) evict() []byte {
	var oldest *piece
	var oldestNumber int64
	for number, p := range w.pieces {
		spent := p.served >= len(p.data) || w.clock-p.lastUse > windowPieces*pieceSize
		if p.users == 0 && spent && (oldest == nil || p.lastUse < oldest.lastUse) {
			oldest, oldestNumber = p, number
		}
	}
	if oldest == nil {
		return nil
	}
	delete(w.pieces, oldestNumber)
	return oldest.data
}

// fault returns the first error that a read was given.
func (w *window) fault() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failed
}

func (w *window) close() {
	w.cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pieces = nil
}

package inputs

import (
	"cmp"
	"context"
	"io"
	"sync"
)

const (
	pageSize    = 2 << 20
	windowPages = 16
	// mostAhead leaves room for the pages that slower workers are still in.
	mostAhead = windowPages - 4
)

// window turns the small reads of many workers into few large requests. It holds a fixed number of pages of an
// object, and fetches further ahead the longer the reads have been going forward.
type window struct {
	ctx    context.Context
	cancel func()
	size   int64
	fetch  func(ctx context.Context, data []byte, offset int64) error

	mu    sync.Mutex
	pages map[int64]*page
	// clock counts the bytes that have been asked for.
	clock  int64
	failed error
}

type page struct {
	data  []byte
	err   error
	ready chan struct{}

	// users counts the fetch and the reads that need data now. Streak is 0 until the first read, and then the
	// number of pages in a row that have been read, up to this one.
	users, streak int
	served        int
	lastUse       int64
}

func newWindow(ctx context.Context, size int64, fetch func(context.Context, []byte, int64) error) *window {
	w := &window{size: size, fetch: fetch, pages: map[int64]*page{}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

func (w *window) ReadAt(dst []byte, offset int64) (n int, err error) {
	wanted := int(max(min(int64(len(dst)), w.size-offset), 0))
	for n < wanted {
		at := offset + int64(n)
		within := int(at % pageSize)
		dstPage := dst[n:min(wanted, n+pageSize-within)]
		if p := w.use(at/pageSize, len(dstPage)); p == nil {
			err = w.fetch(w.ctx, dstPage, at)
		} else {
			<-p.ready
			err = p.err
			if err == nil {
				copy(dstPage, p.data[within:])
			}
			w.release(p)
		}
		if err != nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.failed = cmp.Or(w.failed, err)
			return n, err
		}
		n += len(dstPage)
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

// use returns the page from which some bytes will be read, or nil if there is no room for it.
func (w *window) use(number int64, bytes int) *page {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock += int64(bytes)
	p := w.start(number)
	if p == nil {
		return nil
	}
	p.users, p.served, p.lastUse = p.users+1, p.served+bytes, w.clock
	if p.streak == 0 {
		p.streak = 1
		if w.pages[number-1] != nil {
			p.streak += w.pages[number-1].streak
		}
		for ahead := range int64(min(2*(p.streak-1), mostAhead)) {
			w.start(number + 1 + ahead)
		}
	}
	return p
}

func (w *window) release(p *page) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.users--
}

// start returns a page, which it begins to fetch if need be and if there is room.
func (w *window) start(number int64) *page {
	size := min(w.size-number*pageSize, pageSize)
	if p := w.pages[number]; p != nil || size <= 0 || w.pages == nil {
		return p
	}
	var buffer []byte
	if len(w.pages) == windowPages {
		buffer = w.evict()
		if buffer == nil {
			return nil
		}
	}
	if int64(cap(buffer)) < size {
		buffer = make([]byte, size)
	}
	p := &page{data: buffer[:size], ready: make(chan struct{}), users: 1, lastUse: w.clock}
	w.pages[number] = p
	go func() {
		p.err = w.fetch(w.ctx, p.data, number*pageSize)
		w.release(p)
		close(p.ready)
	}()
	return p
}

// evict frees the oldest page that has been read through, or has long lain idle. Sparing the others keeps a reader
// of many columns, which goes round more places than there are pages, from fetching each again and again.
func (w *window) evict() []byte {
	var oldest *page
	var oldestNumber int64
	for number, p := range w.pages {
		spent := p.served >= len(p.data) || w.clock-p.lastUse > windowPages*pageSize
		if p.users == 0 && spent && (oldest == nil || p.lastUse < oldest.lastUse) {
			oldest, oldestNumber = p, number
		}
	}
	if oldest == nil {
		return nil
	}
	delete(w.pages, oldestNumber)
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
	w.pages = nil
}

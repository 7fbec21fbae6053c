package inputs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// findRemote is find in a bucket, where a folder is the keys that start with its name.
func (s search) findRemote(ctx context.Context) ([]storage.Object, error) {
	pattern := s.pattern
	bucket, err := storage.From(ctx)
	if err != nil {
		return nil, Failure(pattern, err)
	}
	const slashesBeforeKey = len("///")
	wild := strings.IndexAny(pattern, wildcards)
	switch {
	case wild >= 0 && strings.Count(pattern[:wild], "/") < slashesBeforeKey:
		return nil, engine.InputErrorf(pattern, 0, "a glob cannot choose the bucket; write s3://BUCKET/*")
	case wild >= 0:
		return s.inBucket(ctx, bucket, pattern)
	case strings.HasSuffix(pattern, "/") || strings.Count(pattern, "/") < slashesBeforeKey:
		return s.inBucket(ctx, bucket, strings.TrimSuffix(pattern, "/")+"/**")
	}

	object, err := bucket.Stat(ctx, pattern)
	// Some tools leave an empty object under the name of a folder.
	if errors.Is(err, fs.ErrNotExist) || err == nil && object.Size == 0 {
		files, err := s.inBucket(ctx, bucket, pattern+"/**")
		if len(files) > 0 || err != nil && !errors.Is(err, storage.ErrDenied) {
			return files, err
		}
	}
	if err != nil {
		return nil, Failure(pattern, err)
	}
	return []storage.Object{object}, nil
}

// inBucket returns the data under the glob that the pattern stands for.
func (s search) inBucket(ctx context.Context, bucket storage.Bucket, glob string) ([]storage.Object, error) {
	prefix := glob[:strings.IndexAny(glob, wildcards)]
	listed, err := bucket.List(ctx, prefix)
	if err != nil {
		return nil, Failure(s.pattern, err)
	}
	s.root = prefix[:strings.LastIndexByte(prefix, '/')+1]
	s.files, err = listing(listed).match(s.root, glob)
	if err != nil || len(s.files) == 1 && s.files[0].Path == glob {
		return s.files, err
	}
	s.contents = func(folder string) ([]string, error) {
		if strings.HasPrefix(folder, prefix) || !strings.HasPrefix(folder, bucketOf(prefix)) {
			return listing(listed).names(folder), nil
		}
		beside, err := bucket.List(ctx, folder)
		if errors.Is(err, storage.ErrDenied) { // a policy may allow no more than the glob needs
			err = nil
		}
		return listing(beside).names(folder), err
	}
	s.exists = func(file string) (bool, error) {
		if strings.HasPrefix(file, prefix) || !strings.HasPrefix(file, bucketOf(prefix)) {
			_, found := listing(listed).search(file)
			return found, nil
		}
		_, err := bucket.Stat(ctx, file)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return err == nil, err
	}
	return s.data()
}

// bucketOf returns the start of a path, up to its key.
func bucketOf(path string) string {
	const scheme = len("s3://")
	return path[:scheme+strings.IndexByte(path[scheme:], '/')+1]
}

// openRemote reads the version of an object that was listed, or else the one that is there now.
func (s *Stream) openRemote(ctx context.Context, file storage.Object) error {
	bucket, err := storage.From(ctx)
	if err != nil {
		return err
	}
	object := file
	if file.Version == "" || file.Size == 0 {
		if object, err = bucket.Stat(ctx, file.Path); err != nil {
			return err
		}
		if differs(file, object) {
			return storage.ErrChanged
		}
	}
	w := newWindow(ctx, object.Size, func(ctx context.Context, data []byte, offset int64) error {
		return bucket.ReadVersion(ctx, object, data, offset)
	})
	// Every format starts with the first bytes, and fetching them shows whether the version is still there.
	if _, err := w.ReadAt(make([]byte, min(object.Size, 1)), 0); err != nil {
		w.close()
		return err
	}
	s.window, s.raw.from, s.closers = w, io.NewSectionReader(w, 0, object.Size), []func(){w.close}
	if s.compression == Plain && object.Size > 0 {
		s.Regular, s.Size = w, object.Size
	}
	return nil
}

// Blame returns the fault of the store that kept bytes from a decoder, in place of what the decoder made of that.
func (s *Stream) Blame(name string, err error) error {
	if err == nil || s.window == nil {
		return err
	}
	if fault := s.window.fault(); fault != nil {
		return Failure(name, fault)
	}
	return err
}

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

package outputs

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const frameSize = 1 << 20

// compressor compresses a stream as frames of a fixed size, several at a time. So its output depends neither on how
// the writes were cut nor on the number of threads.
type compressor struct {
	compression inputs.Compression
	to          io.Writer
	// aside has some work done while the stream goes on.
	aside func(work func() error)
	// frames is a ring, in which the one after the frame being filled is the oldest.
	frames  []frame
	filling int
	started bool
}

type frame struct {
	plain, packed []byte
	// finish is nil unless the frame is full. It compresses the frame, or waits for whoever has begun to.
	finish func() error
}

// newCompressor returns one that keeps some threads busy, as far as a share of the run's memory goes.
func newCompressor(compression inputs.Compression, threads int, memory int64) *compressor {
	const leastRoom, frameMemory = 8, 16 * frameSize
	frames := min(threads+1, max(int(memory/frameMemory), leastRoom))
	return &compressor{compression: compression, frames: make([]frame, frames), aside: onGoroutine}
}

// onGoroutine drops the error, which the frame's writer meets too.
func onGoroutine(work func() error) { go func() { _ = work() }() }

// start begins a new stream, after the last has been closed.
func (p *compressor) start(to io.Writer) { p.to, p.started, p.filling = to, false, 0 }

func (p *compressor) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		f := &p.frames[p.filling]
		n := min(len(rest), frameSize-len(f.plain))
		f.plain, rest = append(f.plain, rest[:n]...), rest[n:]
		if len(f.plain) == frameSize {
			p.launch(f)
			if err := p.advance(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (p *compressor) launch(f *frame) {
	p.started = true
	f.finish = sync.OnceValue(func() error { return f.compress(p.compression) })
	p.aside(f.finish)
}

// advance moves on to the oldest frame, and writes it out.
func (p *compressor) advance() error {
	p.filling = (p.filling + 1) % len(p.frames)
	f := &p.frames[p.filling]
	if f.finish == nil {
		return nil
	}
	err := f.finish()
	f.finish, f.plain = nil, f.plain[:0]
	if err == nil {
		_, err = p.to.Write(f.packed)
	}
	return err
}

func (p *compressor) close() error {
	if f := &p.frames[p.filling]; len(f.plain) > 0 || !p.started {
		p.launch(f)
	}
	for range p.frames {
		if err := p.advance(); err != nil {
			return err
		}
	}
	return nil
}

// encoders holds those that are not in use. A thread mostly gets its last one again, whose tables are in its cache.
var encoders = map[inputs.Compression]*sync.Pool{inputs.Gzip: {}, inputs.Zstd: {}}

func (f *frame) compress(compression inputs.Compression) (err error) {
	encoder, _ := encoders[compression].Get().(inputs.FrameEncoder)
	switch {
	case encoder != nil:
	case compression == inputs.Gzip:
		encoder = gzipEncoder{gzip.NewWriter(nil)}
	default:
		if encoder, err = inputs.Linked.ZstdEncoder(frameSize); err != nil {
			return err
		}
	}
	f.packed = encoder.EncodeAll(f.plain, f.packed[:0])
	encoders[compression].Put(encoder)
	return nil
}

type gzipEncoder struct{ *gzip.Writer }

// EncodeAll writes only to memory, which cannot fail.
func (e gzipEncoder) EncodeAll(src, dst []byte) []byte {
	packed := bytes.NewBuffer(dst)
	e.Reset(packed)
	_, _ = e.Write(src)
	_ = e.Close()
	return packed.Bytes()
}

package outputs

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const (
	frameSize = 1 << 20
	maxFrames = 8
)

// compressor compresses a stream as frames of a fixed size, several at a time. So its output depends neither on how
// the writes were cut nor on the number of threads.
type compressor struct {
	compression inputs.Compression
	to          io.Writer
	// frames is a ring, in which the one after the frame being filled is the oldest.
	frames  []frame
	filling int
	started bool
}

type frame struct {
	plain  []byte
	packed bytes.Buffer
	// done is nil unless the frame is being compressed, or waits to be written.
	done chan error
	gzip *gzip.Writer
	zstd inputs.FrameEncoder
}

func newCompressor(compression inputs.Compression, threads int) *compressor {
	return &compressor{compression: compression, frames: make([]frame, min(threads+1, maxFrames))}
}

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
	done := make(chan error, 1)
	f.done = done
	go func() { done <- f.compress(p.compression) }()
}

// advance moves on to the oldest frame, and writes it out.
func (p *compressor) advance() error {
	p.filling = (p.filling + 1) % len(p.frames)
	f := &p.frames[p.filling]
	if f.done == nil {
		return nil
	}
	err := <-f.done
	f.done, f.plain = nil, f.plain[:0]
	if err == nil {
		_, err = f.packed.WriteTo(p.to)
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

func (f *frame) compress(compression inputs.Compression) (err error) {
	if compression == inputs.Zstd {
		if f.zstd == nil {
			f.zstd, err = inputs.Linked.ZstdEncoder(frameSize)
			if err != nil {
				return err
			}
		}
		f.packed.Write(f.zstd.EncodeAll(f.plain, f.packed.AvailableBuffer()))
		return nil
	}
	if f.gzip == nil {
		f.gzip = gzip.NewWriter(nil)
	}
	f.gzip.Reset(&f.packed)
	if _, err := f.gzip.Write(f.plain); err != nil {
		return err
	}
	return f.gzip.Close()
}

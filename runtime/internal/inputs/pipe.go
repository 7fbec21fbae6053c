package inputs

import (
	"context"
	"errors"
	"io"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

const (
	pipeBuffer  = 128 << 10
	pipeBuffers = 3
)

// pipe reads on a goroutine of its own, because a read of standard input cannot be interrupted but can be left behind.
type pipe struct {
	ctx    context.Context
	cancel func()
	halted <-chan struct{}

	full    chan delivery
	spent   chan []byte
	current delivery
	taken   int
	// stopped is closed when the goroutine has ended.
	stopped chan struct{}
}

type delivery struct {
	data []byte
	err  error
}

func newPipe(ctx context.Context, open func() (io.ReadCloser, error)) *pipe {
	// Both channels have room for every buffer, so no send waits.
	p := &pipe{full: make(chan delivery, pipeBuffers), spent: make(chan []byte, pipeBuffers)}
	p.stopped = make(chan struct{})
	p.ctx, p.cancel = context.WithCancel(ctx)
	for range pipeBuffers {
		p.spent <- make([]byte, pipeBuffer)
	}
	go p.pump(open)
	return p
}

func (p *pipe) pump(open func() (io.ReadCloser, error)) {
	defer close(p.stopped)
	from, err := open()
	if err != nil {
		p.full <- delivery{err: err}
		return
	}
	defer func() { _ = from.Close() }()
	for err == nil {
		select {
		case buffer := <-p.spent:
			var n int
			n, err = from.Read(buffer[:pipeBuffer])
			p.full <- delivery{buffer[:n], err}
		case <-p.ctx.Done():
			return
		}
	}
}

func (p *pipe) Read(dst []byte) (int, error) {
	for p.taken == len(p.current.data) {
		if p.current.err != nil {
			return 0, p.current.err
		}
		if p.current.data != nil {
			p.spent <- p.current.data
		}
		p.taken = 0
		select {
		case p.current = <-p.full:
		case <-p.ctx.Done():
			p.current = delivery{err: context.Cause(p.ctx)}
		case <-p.halted:
			p.current = delivery{err: errors.New("the run has ended")}
		}
	}
	n := copy(dst, p.current.data[p.taken:])
	p.taken += n
	return n, nil
}

// Spool copies a stream to the start of a space's file, for a format that cannot be read in order.
func (s *Stream) Spool(space *spill.Space) (content io.ReaderAt, size int64, err error) {
	size, err = io.Copy(Scratch{space}, s)
	return io.NewSectionReader(Scratch{space}, 0, size), size, err
}

// Scratch is a space's temporary file, from its start.
type Scratch struct{ *spill.Space }

func (s Scratch) Write(p []byte) (int, error) {
	if _, err := s.Space.Write(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// ReadAt must not reach past what was written.
func (s Scratch) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.Read(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

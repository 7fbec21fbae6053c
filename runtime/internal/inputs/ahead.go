package inputs

import (
	"context"
	"io"
	"sync/atomic"
	"time"
)

// Ahead reads on a goroutine of its own, so that a decompressor can work while its text is being parsed.
// A nil *Ahead has spent nothing, and needs no closing.
type Ahead struct {
	*pipe
	spent atomic.Int64
}

// ReadAhead takes over a reader, which must never wait for long.
func ReadAhead(from io.Reader) *Ahead {
	a := &Ahead{}
	a.pipe = newPipe(context.Background(), func() (io.ReadCloser, error) {
		return io.NopCloser(filler{from, &a.spent}), nil
	})
	return a
}

// Spent returns the time that the goroutine has worked since the last call.
func (a *Ahead) Spent() time.Duration {
	if a == nil {
		return 0
	}
	return time.Duration(a.spent.Swap(0))
}

// Close returns once the reader is no longer in use.
func (a *Ahead) Close() {
	if a != nil {
		a.cancel()
		<-a.stopped
	}
}

// filler makes few and large reads of many small ones, since each may wake a thread.
type filler struct {
	from  io.Reader
	spent *atomic.Int64
}

func (f filler) Read(p []byte) (have int, err error) {
	began := time.Now()
	for have < len(p) && err == nil {
		var n int
		n, err = f.from.Read(p[have:])
		have += n
	}
	f.spent.Add(int64(time.Since(began)))
	return have, err
}

// UnpackAhead moves the decompression of a file, once it has begun, to a goroutine of its own.
func (s *Stream) UnpackAhead() {
	if s.compression != Plain && s.pipe == nil && s.content != nil && s.ahead == nil {
		s.ahead = ReadAhead(s.content)
		s.content = s.ahead
	}
}

// Package zstd lets a binary that imports it read and write .zst files.
package zstd

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

func init() { inputs.Linked.Zstd, inputs.Linked.ZstdEncoder = newReader, newEncoder }

// maxWindow is what `zstd --long` uses. It bounds the memory that a file can demand.
const maxWindow = 128 << 20

// newReader also returns the window of the first frame, if its header has been buffered.
func newReader(packed *bufio.Reader) (_ io.ReadCloser, window int64, _ error) {
	var header zstd.Header
	if start, _ := packed.Peek(packed.Buffered()); header.Decode(start) == nil {
		if header.SingleSegment {
			header.WindowSize = header.FrameContentSize
		}
		window = int64(min(header.WindowSize, maxWindow))
	}
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, 0, err
	}
	return reader{decoder.IOReadCloser()}, window, nil
}

type reader struct{ io.ReadCloser }

func (r reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) {
		err = inputs.ErrWindow
	}
	return n, err
}

// newEncoder takes the fastest level. Tables then come out at most 5% larger than from the zstd command, in two thirds
// of the time of the next level.
func newEncoder(window int) (inputs.FrameEncoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithZeroFrames(true),
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true))
}

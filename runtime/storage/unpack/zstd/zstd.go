// Package zstd lets a binary that imports it read and write .zst files.
package zstd

import (
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

func init() { inputs.Linked.Zstd, inputs.Linked.ZstdEncoder = newReader, newEncoder }

// maxWindow is what `zstd --long` uses. It bounds the memory that a file can demand.
const maxWindow = 128 << 20

func newReader(packed io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return reader{decoder.IOReadCloser()}, nil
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

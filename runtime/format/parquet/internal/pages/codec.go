package pages

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/snappy"
	"github.com/sluice-etl/sluice/runtime/storage/inflate"
)

func checkCodec(codec format.CompressionCodec) error {
	switch codec {
	case format.Uncompressed, format.Snappy, format.Gzip, format.Zstd, format.Lz4Raw:
		return nil
	}
	return fmt.Errorf("it is compressed with %s; write the file with SNAPPY, ZSTD, GZIP or LZ4_RAW", codec)
}

// Decoder decodes pages. Its zero value is ready for one goroutine.
type Decoder struct {
	zstd   *zstd.Decoder
	packed []byte
}

var errWrongSize = errors.New("its size is not the one stated")

// decompress fills dst exactly.
func (d *Decoder) decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	var size int
	switch codec {
	case format.Snappy:
		return snappy.Decode(dst, src)
	case format.Lz4Raw:
		size, err = lz4.UncompressBlock(src, dst)
	case format.Gzip:
		// Asking for more than there should be makes the reader verify its checksum.
		size, err = io.ReadFull(inflate.NewGzipReader(bytes.NewReader(src)), dst[:len(dst)+1])
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = nil
		}
	case format.Zstd:
		if d.zstd == nil {
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
			if err != nil {
				return err
			}
		}
		var out []byte
		out, err = d.zstd.DecodeAll(src, dst[:0])
		size = len(out)
		copy(dst, out)
	}
	if err == nil && size != len(dst) {
		return errWrongSize
	}
	return err
}

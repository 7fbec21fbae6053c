package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/snappy"
	"github.com/sluice-etl/sluice/runtime/storage/inflate"
)

const hadoopLz4 = format.Lz4

func checkCodec(codec format.CompressionCodec) error {
	switch codec {
	case format.Uncompressed, format.Snappy, format.Gzip, format.Zstd, format.Lz4Raw, hadoopLz4:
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
	case format.Lz4Raw, hadoopLz4:
		// Some writers have given Hadoop's name to a bare block.
		if codec == hadoopLz4 && decodeHadoopLz4(dst, src) {
			return nil
		}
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

// decodeHadoopLz4 reports whether src is frames that fill dst exactly. A frame has its unpacked size, and then blocks
// that each come after their packed size.
func decodeHadoopLz4(dst, src []byte) bool {
	cutSize := func() (size int) {
		if len(src) < 4 {
			return -1
		}
		size, src = int(int32(binary.BigEndian.Uint32(src))), src[4:]
		return size
	}
	for len(src) > 0 {
		left := cutSize()
		if left < 0 || left > len(dst) {
			return false
		}
		for left > 0 {
			packed := cutSize()
			if packed <= 0 || packed > len(src) {
				return false
			}
			size, err := lz4.UncompressBlock(src[:packed], dst[:left])
			if err != nil {
				return false
			}
			src, dst, left = src[packed:], dst[size:], left-size
		}
	}
	return len(dst) == 0
}

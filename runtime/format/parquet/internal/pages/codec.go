package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/snappy"
	"github.com/sluice-etl/sluice/runtime/internal/inflate"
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

// compressor compresses the pages that one goroutine writes.
type compressor struct {
	codec  format.CompressionCodec
	gzip   *gzip.Writer
	zstd   *zstd.Encoder
	packed []byte
}

var codecs = map[string]format.CompressionCodec{
	"": format.Snappy, "snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip, "none": format.Uncompressed,
}

// compress returns bytes that last until the next call.
func (c *compressor) compress(src []byte) (_ []byte, err error) {
	switch c.codec {
	case format.Snappy:
		c.packed = encodeSnappy(resize(c.packed, s2.MaxEncodedLen(len(src))), src)
	case format.Zstd:
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil,
				zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pageBytes), zstd.WithEncoderCRC(false))
			if err != nil {
				return nil, err
			}
		}
		c.packed = c.zstd.EncodeAll(src, c.packed[:0])
	case format.Gzip:
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(nil)
		}
		out := bytes.NewBuffer(c.packed[:0])
		c.gzip.Reset(out)
		_, err = c.gzip.Write(src)
		err = errors.Join(err, c.gzip.Close())
		c.packed = out.Bytes()
	default:
		return src, nil
	}
	return c.packed, err
}

// encodeSnappy stores a long page as it is, if a sample from its middle shrinks by less than a tenth. On texts such as
// hashes, the search for matches takes longer than all else and finds next to nothing.
func encodeSnappy(dst, src []byte) []byte {
	const sample, longLiteral = 32 << 10, 63 << 2
	if len(src) < 16*sample || len(s2.EncodeSnappy(dst, src[len(src)/2:][:sample])) < sample/10*9 {
		return s2.EncodeSnappy(dst, src)
	}
	dst = append(binary.AppendUvarint(dst[:0], uint64(len(src))), longLiteral)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(src)-1)), src...)
}

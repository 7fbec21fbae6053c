package pages

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

// compressor compresses the pages that one goroutine writes.
type compressor struct {
	codec  format.CompressionCodec
	gzip   *gzip.Writer
	zstd   *zstd.Encoder
	packed []byte
	// shrinks says that the last page of the chunk did, which spares the next its sample.
	shrinks bool
}

var codecs = map[string]format.CompressionCodec{
	"": format.Snappy, "snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip, "none": format.Uncompressed,
}

// compress returns bytes that last until the next call.
func (c *compressor) compress(src []byte) (_ []byte, err error) {
	switch c.codec {
	case format.Snappy:
		c.packed = s2.EncodeSnappy(resize(c.packed, s2.MaxEncodedLen(len(src))), src)
	case format.Zstd:
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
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

// compressPage stores a page as it is, if a sample from its middle hardly shrinks. On hashes, measurements and packed
// bits, the search for matches takes longer than all else and finds next to nothing.
func (c *compressor) compressPage(page []byte) (packed []byte, err error) {
	const leastSample, mostSample = 2 << 10, 32 << 10
	shrank := func(plain []byte) bool { return len(packed) < len(plain)-len(plain)/12 }
	if !c.shrinks && len(page) >= 4*leastSample && (c.codec == format.Snappy || c.codec == format.Zstd) {
		sample := page[len(page)/2:][:min(max(len(page)/16, leastSample), mostSample)]
		if packed, err = c.compress(sample); err == nil && !shrank(sample) {
			return c.store(page), nil
		}
	}
	packed, err = c.compress(page)
	c.shrinks = shrank(page)
	return packed, err
}

// store spells a page as one literal of Snappy, or as raw blocks of zstd.
func (c *compressor) store(page []byte) []byte {
	if c.codec == format.Snappy {
		const longLiteral = 63 << 2
		c.packed = append(binary.AppendUvarint(c.packed[:0], uint64(len(page))), longLiteral)
		c.packed = append(binary.LittleEndian.AppendUint32(c.packed, uint32(len(page)-1)), page...)
		return c.packed
	}
	// The header says that the size takes four bytes, and that the window is one block.
	const header, mostBlock = "\x28\xB5\x2F\xFD\x80\x38", 128 << 10
	c.packed = binary.LittleEndian.AppendUint32(append(c.packed[:0], header...), uint32(len(page)))
	for len(page) > 0 {
		size := min(len(page), mostBlock)
		tag := size << 3
		if size == len(page) {
			tag |= 1
		}
		c.packed, page = append(append(c.packed, byte(tag), byte(tag>>8), byte(tag>>16)), page[:size]...), page[size:]
	}
	return c.packed
}

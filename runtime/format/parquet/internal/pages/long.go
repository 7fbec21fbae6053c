package pages

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/storage/inflate"
)

// A long page is unpacked into a scratch file. If it holds plain texts or the plain values of a list, as long pages
// mostly do, it is then handed out as many short ones. Any other is read back whole, which still spares the memory of
// its packed form.

// Scratch is a temporary file.
type Scratch interface {
	io.Writer
	io.ReaderAt
	Close()
}

func (c *Chunk) isLong(p *Page) bool {
	// The library for LZ4 cannot unpack a stream.
	return c.file.NewScratch != nil && p.Size > c.file.LongPage && c.codec != format.Lz4Raw && c.codec != hadoopLz4
}

func (c *Chunk) readLong(p *Page, packed *io.SectionReader) (err error) {
	scratch := c.file.NewScratch()
	defer func() {
		if c.cutter == nil {
			scratch.Close()
		}
	}()
	if err := unpackTo(scratch, p, packed); err != nil {
		return err
	}
	p.file, p.codec, p.header.CRC = nil, format.Uncompressed, 0
	divisible := c.column.Storage == format.ByteArray || c.column.Lists > 0 && c.column.valueSize() > 0
	if p.Dictionary || p.encoding() != format.Plain || !divisible {
		p.unpacked = padded(p.unpacked, p.Size)
		_, err := scratch.ReadAt(p.unpacked, 0)
		return err
	}
	c.cutter, err = newCutter(scratch, p)
	if err != nil {
		return err
	}
	return c.nextPiece(p)
}

// unpackTo writes what a page would hold if it were not compressed.
func unpackTo(scratch Scratch, p *Page, packed *io.SectionReader) error {
	sum := crc32.NewIEEE()
	in := bufio.NewReaderSize(io.TeeReader(packed, sum), 64<<10)
	out := &limitedScratch{Scratch: scratch, most: int64(p.Size)}
	codec := p.codec
	var err error
	if h := &p.header.DataPageHeaderV2.V; p.header.Type == format.DataPageV2 {
		_, err = io.CopyN(out, in, int64(h.RepetitionLevelsByteLength)+int64(h.DefinitionLevelsByteLength))
	}
	if !p.compressed() {
		codec = format.Uncompressed
	}
	if err == nil {
		err = decompressStream(codec, out, in)
	}
	// The rest counts towards the checksum. An error of the input comes again here, and so is told from damage.
	if _, unread := in.WriteTo(io.Discard); unread != nil || out.err != nil {
		return errors.Join(unread, out.err)
	}
	switch {
	case p.header.CRC != 0 && uint32(p.header.CRC) != sum.Sum32():
		err = errBadChecksum
	case err == nil && out.size != out.most:
		err = errWrongSize
	}
	if err != nil {
		return undecodable(err)
	}
	return nil
}

func decompressStream(codec format.CompressionCodec, out *limitedScratch, in *bufio.Reader) error {
	var plain io.Reader = in
	switch codec {
	case format.Snappy:
		return decodeSnappy(out, in)
	case format.Gzip:
		plain = inflate.NewGzipReader(in)
	case format.Zstd:
		stream, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxPageBytes))
		if err != nil {
			return err
		}
		defer stream.Close()
		plain = stream
	}
	_, err := io.Copy(out, plain)
	return err
}

// limitedScratch takes no more than a page is said to hold, and keeps the error of the disk.
type limitedScratch struct {
	Scratch
	size, most int64
	err        error
}

func (s *limitedScratch) Write(p []byte) (n int, err error) {
	if s.size+int64(len(p)) > s.most {
		return 0, errWrongSize
	}
	n, s.err = s.Scratch.Write(p)
	s.size += int64(n)
	return n, s.err
}

package pages

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/storage/inflate"
)

// A long page is unpacked into a scratch file. If it holds plain texts, as long pages mostly do, it is then handed
// out as many short ones. Any other is read back whole, which still spares the memory of its packed form.

// Scratch is a temporary file.
type Scratch interface {
	io.Writer
	io.ReaderAt
	Close()
}

func (c *Chunk) isLong(p *Page) bool {
	// The library for LZ4 cannot unpack a stream.
	return c.file.NewScratch != nil && p.Size > c.file.LongPage && c.codec != format.Lz4Raw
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
	if p.Dictionary || p.encoding() != format.Plain || c.column.Storage != format.ByteArray {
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

// cutter makes short pages of a long one of plain texts.
type cutter struct {
	scratch Scratch
	values  *bufio.Reader
	// left is the number of bytes in values, and rows that of the rows still to come.
	left, rows int
	// Row is the next of those in present.
	present Presence
	row     int
}

func newCutter(scratch Scratch, p *Page) (*cutter, error) {
	start, size := 0, 0
	switch h := &p.header; {
	case h.Type == format.DataPageV2:
		start = int(h.DataPageHeaderV2.V.RepetitionLevelsByteLength)
		size = int(h.DataPageHeaderV2.V.DefinitionLevelsByteLength)
	case p.column.depth == 0:
	case h.DataPageHeader.V.DefinitionLevelEncoding != format.RLE:
		return nil, unsupported(h.DataPageHeader.V.DefinitionLevelEncoding)
	default:
		var length [4]byte
		if _, err := scratch.ReadAt(length[:], 0); err != nil {
			return nil, err
		}
		start, size = len(length), int(binary.LittleEndian.Uint32(length[:]))
	}
	end := start + size
	if start < 0 || size < 0 || end > p.Size {
		return nil, undecodable(errShort)
	}
	levels := padded(nil, size)
	if _, err := scratch.ReadAt(levels, int64(start)); err != nil {
		return nil, err
	}
	if _, err := p.countPresent(levels); err != nil {
		return nil, undecodable(err)
	}
	values := io.NewSectionReader(scratch, int64(end), int64(p.Size-end))
	c := &cutter{scratch: scratch, values: bufio.NewReaderSize(values, 64<<10), left: p.Size - end, rows: p.Count}
	c.present, p.Present = p.Present, Presence{}
	return c, nil
}

// pieceBytes is the size at which a piece ends.
const pieceBytes = 512 << 10

// nextPiece makes a page of the next rows. It is of the second version, and each of its levels is a run of its own.
func (c *Chunk) nextPiece(p *Page) error {
	const runOfOne = 1 << 1
	cut, depth := c.cutter, c.column.depth
	p.unpacked, p.scratch, p.Count = p.unpacked[:0], p.scratch[:0], 0
	for ; cut.rows > 0 && len(p.unpacked)+len(p.scratch) < pieceBytes; cut.rows-- {
		level := depth
		if cut.present.Window(cut.row, 1) == 0 {
			level = 0
		}
		cut.row++
		p.unpacked = append(p.unpacked, runOfOne, byte(level))
		p.Count++
		if level != depth {
			continue
		}
		texts, err := cut.appendText(p.scratch)
		if err != nil {
			return err
		}
		p.scratch = texts
	}
	header := format.DataPageHeaderV2{Encoding: format.Plain, DefinitionLevelsByteLength: int32(len(p.unpacked))}
	p.header = format.PageHeader{Type: format.DataPageV2}
	p.header.DataPageHeaderV2.V = header
	p.file, p.column, p.codec = nil, c.column, format.Uncompressed
	p.Dictionary, p.Size = false, len(p.unpacked)+len(p.scratch)
	p.unpacked = append(append(p.unpacked, p.scratch...), make([]byte, padding)...)[:p.Size]
	if cut.rows == 0 {
		cut.scratch.Close()
		c.cutter = nil
	}
	return nil
}

// appendText appends the next value, with the length before it.
func (c *cutter) appendText(dst []byte) ([]byte, error) {
	if c.left < 4 {
		return dst, undecodable(errShort)
	}
	length, err := c.values.Peek(4)
	if err != nil {
		return dst, err
	}
	size := 4 + int64(binary.LittleEndian.Uint32(length))
	if size > int64(c.left) {
		return dst, undecodable(errShort)
	}
	c.left -= int(size)
	at := len(dst)
	dst = append(dst, make([]byte, size)...)
	_, err = io.ReadFull(c.values, dst[at:])
	return dst, err
}

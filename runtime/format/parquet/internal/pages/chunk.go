package pages

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/snappy"
)

// The limits of a page, which is held in memory whole.
const (
	maxPageBytes  = 512 << 20
	maxPageValues = 1 << 25
)

// Page is a stretch of one column, or the dictionary that the others of its chunk refer to. It may be used again.
type Page struct {
	// Dictionary marks a dictionary. Count is the number of its entries, or else of the page's. A column has
	// one entry for each row, unless it is in a list.
	Dictionary bool
	Count      int
	// Size is the page's length, not compressed.
	Size int
	// Wanted says what Decode is to set.
	Wanted Wanted

	// The rest is set by Decode. Each entry that is Present has the next of the Values, unless there are Codes. Those
	// index the Values or, if Reach is not 0, the dictionary, which must then have at least Reach entries.
	Present Presence
	Codes   Codes
	Reach   int
	Values
	// ASCII says that all the Texts are certain to be.
	ASCII bool
	// Repetitions and Definitions hold the levels of each entry.
	Repetitions, Definitions Codes

	column *Column
	codec  format.CompressionCodec
	header format.PageHeader
	// The page is at an offset of a file. If there is no file, it is in unpacked already.
	file     *File
	offset   int64
	unpacked []byte
	// borrowed says that Ints or Floats lie in the bytes of the page.
	borrowed bool
	// These are scratch memory.
	scratch, expanded, kept []byte
	narrow                  []int32
	offsets                 []uint32
}

// Wanted is a part of a page.
type Wanted uint8

// The parts.
const (
	OnlyValues Wanted = iota
	ValuesAndLevels
	OnlyLevels
)

// TakeBetterMemory swaps the memory for a page's bytes with that of a spare page, if that fits it better. Otherwise
// every page would in time grow to the size of the largest. It must come between Next and Decode.
func (p *Page) TakeBetterMemory(spare *Page) {
	needed, own, offered := p.Size+padding, cap(p.unpacked), cap(spare.unpacked)
	if p.file != nil && (own < needed && own < offered || needed <= offered && offered < own) {
		p.unpacked, spare.unpacked = spare.unpacked, p.unpacked
	}
}

// SetNulls makes the page one of so many nulls, which needs no decoding.
func (p *Page) SetNulls(rows int) {
	*p = Page{Count: rows}
	p.Present.Reset(rows)
	for ; rows > 0; rows -= 64 {
		p.Present.Append(0, min(rows, 64))
	}
	p.Present.Finish()
}

// Values holds values, none null, in the slice that their column's [Meaning] names.
type Values struct {
	Ints   []int64
	Floats []float64
	Texts  []string
}

// Len returns the number of values.
func (v *Values) Len() int { return len(v.Ints) + len(v.Floats) + len(v.Texts) }

// Chunk reads the pages of one column in one row group.
type Chunk struct {
	file   *File
	column *Column
	codec  format.CompressionCodec
	offset int64
	// entries is the number that the pages still to come must hold.
	entries int64
	begun   bool
	// cutter is set while a long page is being handed out in pieces.
	cutter *cutter

	// dataPages counts those that have been read, and the header of the last has the extremes low and high, or none.
	dataPages int
	low, high []byte
	stored    *columnChunk
	index     *pageIndex
}

// Chunk starts on a column. If that is unreadable, only its levels may be wanted.
func (f *File) Chunk(group, column int) (Chunk, error) {
	stored := &f.groups[group].Columns[column]
	meta := &stored.MetaData
	c := Chunk{
		file: f, column: &f.Columns[column], codec: meta.Codec, offset: meta.DataPageOffset, entries: meta.NumValues,
		stored: stored,
	}
	if at := meta.DictionaryPageOffset; at >= int64(len(Magic)) && at < c.offset {
		c.offset = at
	}
	switch {
	case stored.CryptoMetadata.Value != nil:
		return c, errEncrypted
	case stored.FilePath != "":
		return c, errors.New("this file only describes others; read those")
	case meta.Type != c.column.Storage, c.entries < f.Rows[group], c.entries > f.Rows[group] && c.column.Lists == 0:
		return c, damaged("a column does not match its row group")
	}
	return c, checkCodec(c.codec)
}

// Left returns the number of entries in the pages that are still to come.
func (c *Chunk) Left() int64 {
	if c.cutter != nil {
		return c.entries + int64(c.cutter.entries-c.cutter.next)
	}
	return c.entries
}

// Next finds the next page, but leaves it to [Decoder.Decode] to read, for which the file must still be open. It must
// not be called once the pages hold all the entries.
func (c *Chunk) Next(p *Page) error {
	if c.cutter != nil {
		return c.nextPiece(p)
	}
	for {
		if err := c.readHeader(p); err != nil {
			return err
		}
		h := &p.header
		p.column, p.codec = c.column, c.codec
		p.Size, p.Dictionary = int(h.UncompressedPageSize), h.Type == format.DictionaryPage
		switch {
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			p.Count = int(h.DataPageHeader.V.NumValues)
			c.noteDataPage(&h.DataPageHeader.V.Statistics)
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			p.Count = int(h.DataPageHeaderV2.V.NumValues)
			c.noteDataPage(&h.DataPageHeaderV2.V.Statistics)
		case p.Dictionary && h.DictionaryPageHeader.Valid && !c.begun:
			p.Count = int(h.DictionaryPageHeader.V.NumValues)
		default:
			return damaged("a page is of the wrong kind")
		}
		start, size := c.offset, int(h.CompressedPageSize)
		c.offset, c.begun = start+int64(size), true
		switch {
		case size < 0 || p.Size < 0 || p.Count < 0 || c.offset > c.file.size,
			!p.Dictionary && int64(p.Count) > c.entries:
			return damaged("a page does not fit its column")
		case max(size, p.Size) > maxPageBytes || p.Count > maxPageValues:
			return fmt.Errorf("a page holds over %d MiB or %d values; write the file with smaller row groups",
				maxPageBytes>>20, maxPageValues)
		case p.Dictionary:
		case p.Count == 0:
			continue
		default:
			c.entries -= int64(p.Count)
		}
		if c.isLong(p) {
			return c.readLong(p, io.NewSectionReader(c.file.content, start, int64(size)))
		}
		p.file, p.offset = c.file, start
		return nil
	}
}

// noteDataPage copies the statistics, which lie in memory of the page's.
func (c *Chunk) noteDataPage(stats *format.Statistics) {
	c.dataPages++
	c.low, c.high = append(c.low[:0], stats.MinValue...), append(c.high[:0], stats.MaxValue...)
}

// readHeader tries ever longer stretches, since nothing says where a header ends.
func (c *Chunk) readHeader(p *Page) error {
	left := c.file.size - c.offset
	if c.offset < 0 || left <= 0 {
		return damaged("a column lies outside the file")
	}
	for size := int64(512); ; size *= 16 {
		p.scratch = resize(p.scratch, int(min(size, left)))
		if err := c.file.read(p.scratch, c.offset); err != nil {
			return err
		}
		p.header = format.PageHeader{}
		used, err := unmarshal(p.scratch, &p.header)
		if err == nil {
			c.offset += int64(used)
			return nil
		}
		ended := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		if !ended || size >= min(left, maxPageBytes/16) {
			return damaged("the header of a page: %v", err)
		}
	}
}

func (f *File) read(into []byte, offset int64) error {
	_, err := f.content.ReadAt(into, offset)
	if errors.Is(err, io.EOF) {
		return errors.New("the file was cut short while it was being read")
	}
	return err
}

// resize returns a slice of n elements, whose contents are arbitrary.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// padding is how far past a page's end the kernels may go.
const padding = snappy.Slack

func padded(s []byte, n int) []byte { return resize(s, n+padding)[:n] }

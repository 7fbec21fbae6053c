package pages

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"
)

var (
	errShort       = errors.New("it ends before its last value")
	errBadChecksum = errors.New("its checksum is wrong")
)

func undecodable(err error) error { return damaged("a page cannot be decoded: %v", err) }

// unsupported is the error for an encoding that is not read.
type unsupported format.Encoding

func (e unsupported) Error() string {
	return fmt.Sprintf("it has the encoding %s, which is not supported for its type", format.Encoding(e))
}

// Decode reads a page that [Chunk.Next] has found, and gives it its values.
func (d *Decoder) Decode(p *Page) error {
	stored, err := d.fetch(p)
	if err != nil {
		return err
	}
	err = d.decode(p, stored)
	if _, known := errors.AsType[unsupported](err); err != nil && !known {
		return undecodable(err)
	}
	return err
}

// fetch returns a page as the file has it. One that is compressed needs no memory of its own for that.
func (d *Decoder) fetch(p *Page) (stored []byte, err error) {
	switch size := int(p.header.CompressedPageSize); {
	case p.file == nil:
		return p.unpacked, nil
	case !p.compressed():
		p.unpacked = padded(p.unpacked, size)
		stored = p.unpacked
	case size > p.file.LongPage:
		stored = padded(nil, size)
	default:
		d.packed = padded(d.packed, size)
		stored = d.packed
	}
	return stored, p.file.read(stored, p.offset)
}

func (p *Page) encoding() format.Encoding {
	if p.header.Type == format.DataPageV2 {
		return p.header.DataPageHeaderV2.V.Encoding
	}
	return p.header.DataPageHeader.V.Encoding
}

// Coded reports whether a page refers to a dictionary. It need not be decoded.
func (p *Page) Coded() bool {
	encoding := p.encoding()
	return encoding == format.RLEDictionary ||
		encoding == format.PlainDictionary //nolint:staticcheck // DuckDB still writes it
}

func (p *Page) compressed() bool {
	flag := p.header.DataPageHeaderV2.V.IsCompressed
	return p.codec != format.Uncompressed && (p.header.Type != format.DataPageV2 || flag.V || !flag.Valid)
}

func (d *Decoder) decode(p *Page, stored []byte) (err error) {
	if sum := uint32(p.header.CRC); sum != 0 && sum != crc32.ChecksumIEEE(stored) {
		return errBadChecksum
	}
	if p.borrowed {
		p.Ints, p.Floats, p.borrowed = nil, nil, false
	}
	p.Values, p.Reach, p.ASCII = Values{p.Ints[:0], p.Floats[:0], p.Texts[:0]}, 0, false
	levels, data, err := d.unpack(p, stored)
	if err != nil {
		return err
	}
	if p.Wanted != OnlyValues && !p.Dictionary {
		err = p.findLevels(levels)
	}
	switch {
	case err != nil, p.Wanted == OnlyLevels:
		return err
	case p.Dictionary:
		return p.decodeValues(format.Plain, data, p.Count)
	}
	present, err := p.countPresent(levels.definitions)
	p.Codes.runs = p.Codes.runs[:0]
	switch {
	case err != nil, present == 0:
	case p.Coded():
		if len(data) == 0 || data[0] >= 32 {
			return errShort
		}
		p.Reach, err = p.Codes.find(data[1:], uint(data[0]), present)
	case p.column.Storage == format.Boolean:
		err = p.decodeBools(p.encoding(), data, present)
	default:
		err = p.decodeValues(p.encoding(), data, present)
	}
	return err
}

// unpack decompresses a page, and separates its levels from its values.
func (d *Decoder) unpack(p *Page, stored []byte) (l levels, data []byte, err error) {
	data, size := stored, p.Size
	if p.header.Type == format.DataPageV2 {
		h := &p.header.DataPageHeaderV2.V
		start := int(h.RepetitionLevelsByteLength)
		end := start + int(h.DefinitionLevelsByteLength)
		if start < 0 || end < start || end > min(len(data), size) {
			return l, nil, errShort
		}
		l, data, size = levels{data[:start], data[start:end]}, data[end:], size-end
	}
	if p.compressed() {
		p.unpacked = padded(p.unpacked, size)
		if size > 0 {
			err = d.decompress(p.codec, p.unpacked, data)
		}
		data = p.unpacked
	}
	if err != nil || p.header.Type != format.DataPage {
		return l, data, err
	}
	l, err = p.sizedLevels(func() (sized []byte, err error) {
		sized, data, err = cutSized(data)
		return sized, err
	})
	return l, data, err
}

// cutSized cuts off a stretch that starts with its own length.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

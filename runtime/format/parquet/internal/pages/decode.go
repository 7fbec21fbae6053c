package pages

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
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
	p.Values, p.Reach, p.backing = Values{p.Ints[:0], p.Floats[:0], p.Texts[:0]}, 0, nil
	levels, data, encoding, err := d.unpack(p, stored)
	if err != nil {
		return err
	}
	if p.Dictionary {
		return p.decodeValues(format.Plain, data, p.Count)
	}
	present, err := p.countPresent(levels)
	p.Codes = p.Codes[:0]
	switch {
	case err != nil, present == 0:
	case encoding == format.RLEDictionary,
		encoding == format.PlainDictionary: //nolint:staticcheck // DuckDB still writes it
		if len(data) == 0 || data[0] >= 32 {
			return errShort
		}
		p.Codes = ResizeCodes(p.Codes, present)
		err = decodeRuns(p.Codes, data[1:], uint(data[0]))
		p.Reach = int(vector.Highest(p.Codes)) + 1
	case p.column.Storage == format.Boolean:
		err = p.decodeBools(encoding, data, present)
	default:
		err = p.decodeValues(encoding, data, present)
	}
	return err
}

// unpack decompresses a page, and separates its definition levels from its values.
func (d *Decoder) unpack(p *Page, stored []byte) (levels, data []byte, encoding format.Encoding, err error) {
	data, size := stored, p.Size
	if p.header.Type == format.DataPageV2 {
		h := &p.header.DataPageHeaderV2.V
		start := int(h.RepetitionLevelsByteLength)
		end := start + int(h.DefinitionLevelsByteLength)
		if start < 0 || end < start || end > min(len(data), size) {
			return nil, nil, 0, errShort
		}
		levels, data, size, encoding = data[start:end], data[end:], size-end, h.Encoding
	}
	if p.compressed() {
		p.unpacked = padded(p.unpacked, size)
		if size > 0 {
			err = d.decompress(p.codec, p.unpacked, data)
		}
		data = p.unpacked
	}
	if err != nil || p.header.Type != format.DataPage {
		return levels, data, encoding, err
	}
	h := &p.header.DataPageHeader.V
	switch {
	case p.column.depth == 0:
	case h.DefinitionLevelEncoding != format.RLE:
		err = unsupported(h.DefinitionLevelEncoding)
	default:
		levels, data, err = cutSized(data)
	}
	return levels, data, h.Encoding, err
}

// cutSized cuts off a stretch that starts with its own length.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// decodeRuns fills dst from the hybrid of repeated and bit-packed runs. Unlike parquet-go's decoder, it does not
// allocate what a run claims to need. Src must be followed by padding, and dst come from ResizeCodes.
func decodeRuns(dst []int32, src []byte, width uint) error {
	for len(dst) > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 {
			return errShort
		}
		count, packed := int(min(header>>1, uint64(len(dst)))), header&1 == 1
		size := int(width+7) / 8
		if packed {
			count = min(8*count, len(dst))
			size = (count*int(width) + 7) / 8
		}
		src = src[n:]
		if size > len(src) {
			return errShort
		}
		run := dst[:count]
		if packed && width > 0 && count > 0 {
			vector.Unpack(run, src, width)
		} else {
			v := int32(binary.LittleEndian.Uint32(src[:4]) & (1<<width - 1))
			for at := 0; at < count; at += vector.Lanes {
				lanes := run[at : at+vector.Lanes]
				lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6], lanes[7] = v, v, v, v, v, v, v, v
			}
		}
		dst, src = dst[count:], src[size:]
	}
	return nil
}

package pages

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/bitpack"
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

// Decode gives a page that [Chunk.Next] has read its slots and values.
func (d *Decoder) Decode(p *Page) error {
	err := d.decode(p)
	if _, known := errors.AsType[unsupported](err); err != nil && !known {
		return undecodable(err)
	}
	return err
}

func (d *Decoder) decode(p *Page) (err error) {
	h := &p.header
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(p.packed) {
		return errBadChecksum
	}
	if p.borrowed {
		p.Ints, p.Floats, p.borrowed = nil, nil, false
	}
	p.Values, p.Reach, p.backing = Values{p.Ints[:0], p.Floats[:0], p.Texts[:0]}, 0, nil
	levels, data, encoding, err := d.unpack(p)
	if err != nil {
		return err
	}
	if p.Dictionary {
		return p.decodeValues(format.Plain, data, p.Count)
	}
	present, err := p.countPresent(levels)
	if err != nil {
		return err
	}

	counted := p.counted
	if cap(p.Slots) < p.Count {
		counted = 0
	}
	p.Slots, p.Full, p.counted = resize(p.Slots, p.Count), present == p.Count, 0
	slots := p.Slots[:present]
	switch {
	case present == 0:
	case encoding == format.RLEDictionary,
		encoding == format.PlainDictionary: //nolint:staticcheck // DuckDB still writes it
		if len(data) == 0 || data[0] >= 32 {
			return errShort
		}
		err = decodeRuns(slots, data[1:], uint(data[0]))
		p.Reach = int(highest(slots)) + 1
	default:
		err = p.decodeValues(encoding, data, present)
		for i := counted; i < len(slots); i++ {
			slots[i] = int32(i)
		}
		if p.Full {
			p.counted = max(counted, present)
		}
	}
	p.spreadNulls(present)
	return err
}

// highest is [slices.Max] for slots, which are not negative. It is unrolled.
func highest(slots []int32) (high int32) {
	for ; len(slots) >= 8; slots = slots[8:] {
		high = max(high, max(slots[0], slots[1], slots[2], slots[3]), max(slots[4], slots[5], slots[6], slots[7]))
	}
	for _, slot := range slots {
		high = max(high, slot)
	}
	return high
}

// unpack decompresses a page, and separates its definition levels from its values.
func (d *Decoder) unpack(p *Page) (levels, data []byte, encoding format.Encoding, err error) {
	data, size, compressed := p.packed, p.Size, p.codec != format.Uncompressed
	if p.header.Type == format.DataPageV2 {
		h := &p.header.DataPageHeaderV2.V
		start := int(h.RepetitionLevelsByteLength)
		end := start + int(h.DefinitionLevelsByteLength)
		if start < 0 || end < start || end > min(len(data), size) {
			return nil, nil, 0, errShort
		}
		levels, data, size, encoding = data[start:end], data[end:], size-end, h.Encoding
		compressed = compressed && (h.IsCompressed.V || !h.IsCompressed.Valid)
	}
	if compressed {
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
// allocate what a run claims to need. Src must be followed by padding.
func decodeRuns(dst []int32, src []byte, width uint) error {
	for len(dst) > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 {
			return errShort
		}
		count, packed := int(min(header>>1, uint64(len(dst)))), header&1 == 1
		size := bitpack.ByteCount(width)
		if packed {
			count = min(8*count, len(dst))
			size = bitpack.ByteCount(uint(count) * width)
		}
		src = src[n:]
		if size > len(src) {
			return errShort
		}
		run := dst[:count]
		if packed && width > 0 && count > 0 {
			bitpack.Unpack(run, src[:size+bitpack.PaddingInt32], width)
		} else {
			v := binary.LittleEndian.Uint32(src[:4]) & (1<<width - 1)
			for i := range run {
				run[i] = int32(v)
			}
		}
		dst, src = dst[count:], src[size:]
	}
	return nil
}

package pages

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/value"
)

// decodeValues reads exactly n values.
func (p *Page) decodeValues(encoding format.Encoding, data []byte, n int) (err error) {
	switch storage := p.column.Storage; {
	case storage == format.Boolean && encoding == format.Plain:
		err = p.plainBools(data, n)
	case storage == format.ByteArray && encoding == format.Plain:
		err = p.plainTexts(data, n)
	case encoding == format.Plain:
		err = p.fixedWidth(data, n)
	case encoding == format.ByteStreamSplit && p.column.valueSize() > 0:
		err = p.fixedWidth(p.joinStreams(data), n)
	case encoding == format.DeltaBinaryPacked && (storage == format.Int32 || storage == format.Int64),
		(encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray) && p.column.Binary():
		err = p.deltas(encoding, data, n)
	default:
		return unsupported(encoding)
	}
	if err == nil && p.Len() != n {
		return errShort
	}
	if p.column.Meaning == Unsigned && p.column.Storage == format.Int32 {
		for i, v := range p.Ints {
			p.Ints[i] = int64(uint32(v))
		}
	}
	return err
}

// valueSize returns the bytes that each value takes, or 0 if that is not a fixed, whole number.
func (c *Column) valueSize() int {
	switch c.Storage {
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96, format.FixedLenByteArray:
		return c.width
	}
	return 0
}

func (p *Page) fixedWidth(data []byte, n int) error {
	size := p.column.valueSize()
	if len(data)/size < n {
		return errShort
	}
	switch p.column.Storage {
	case format.Int32:
		p.Ints = resize(p.Ints, n)
		widenInt32s(p.Ints, data)
	case format.Int64:
		p.Ints, p.borrowed = wordsIn[int64](data, n), true
	case format.Float:
		p.Floats = resize(p.Floats, n)
		for i := range p.Floats {
			p.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
	case format.Double:
		p.Floats, p.borrowed = wordsIn[float64](data, n), true
	default:
		p.Texts = resize(p.Texts, n)
		for i := range p.Texts {
			p.Texts[i] = value.View(data[size*i:][:size])
		}
	}
	return nil
}

// wordsIn returns n little-endian numbers, in the memory of their bytes where the processor can read them there.
func wordsIn[T int64 | float64](data []byte, n int) []T {
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" {
		return unalignedIn[T](data[:8*n])
	}
	words := make([]T, n)
	memory := memoryOf(words)
	copy(memory, data)
	for i := 0; cpu.IsBigEndian && i < len(memory); i += 8 {
		slices.Reverse(memory[i : i+8])
	}
	return words
}

func widenInt32s(into []int64, data []byte) {
	word := func(b []byte) int64 { return int64(int32(binary.LittleEndian.Uint32(b))) }
	for ; len(into) >= 4 && len(data) >= 16; into, data = into[4:], data[16:] {
		into[0], into[1], into[2], into[3] = word(data[:4]), word(data[4:8]), word(data[8:12]), word(data[12:16])
	}
	for i := range into {
		into[i] = word(data[4*i:])
	}
}

// joinStreams undoes BYTE_STREAM_SPLIT, which stores the first bytes of all values, then the second, and so on.
func (p *Page) joinStreams(data []byte) []byte {
	size := p.column.valueSize()
	n := len(data) / size
	p.expanded = resize(p.expanded, n*size)
	for stream := 0; stream < size && n > 0; stream++ {
		for i, b := range data[stream*n:][:n] {
			p.expanded[i*size+stream] = b
		}
	}
	return p.expanded
}

func (p *Page) plainBools(data []byte, n int) error {
	if 8*len(data) < n {
		return errShort
	}
	p.Ints = resize(p.Ints, n)
	for i := range p.Ints {
		p.Ints[i] = int64(data[i/8] >> (i % 8) & 1)
	}
	return nil
}

// decodeBools takes the bits of a data page as codes for the two values.
func (p *Page) decodeBools(encoding format.Encoding, data []byte, n int) error {
	p.Ints = append(p.Ints, 0, 1)
	switch {
	case encoding == format.RLE:
		runs, _, err := cutSized(data)
		if err == nil {
			_, err = p.Codes.find(runs, 1, n)
		}
		return err
	case encoding != format.Plain:
		return unsupported(encoding)
	case 8*len(data) < n:
		return errShort
	}
	p.Codes = Codes{data: data, width: 1, runs: append(p.Codes.runs[:0], codeRun{end: int32(n)})}
	return nil
}

func (p *Page) widen() {
	p.Ints = resize(p.Ints, len(p.narrow))
	for i, v := range p.narrow {
		p.Ints[i] = int64(v)
	}
}

func (p *Page) plainTexts(data []byte, n int) error {
	if len(data)/4 < n {
		return errShort
	}
	var whole bool
	p.Texts = resize(p.Texts, n)
	if whole, p.ASCII = vector.Split(p.Texts, data); !whole {
		return errShort
	}
	return nil
}

// deltas leaves the three delta encodings to parquet-go, which trusts its input more than a reader can.
func (p *Page) deltas(encoding format.Encoding, data []byte, n int) (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("%v", thrown)
		}
	}()
	// The header is the size of a block, the number of its miniblocks, and the number of values.
	count, header := uint64(0), data
	for range 3 {
		var size int
		count, size = binary.Uvarint(header)
		header = header[max(size, 0):]
	}
	if count != uint64(n) {
		return errShort
	}

	switch {
	case p.column.Storage == format.Int64:
		p.Ints, err = new(delta.BinaryPackedEncoding).DecodeInt64(p.Ints, data)
		return err
	case p.column.Storage == format.Int32:
		p.narrow, err = new(delta.BinaryPackedEncoding).DecodeInt32(p.narrow, data)
		p.widen()
		return err
	case encoding == format.DeltaByteArray:
		p.expanded, p.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(p.expanded, data, p.offsets)
	default:
		p.expanded, p.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(p.expanded, data, p.offsets)
	}
	p.ASCII = p.column.Meaning == Text && vector.ASCII(p.expanded)
	for i := 1; i < len(p.offsets) && err == nil; i++ {
		text := p.expanded[p.offsets[i-1]:p.offsets[i]]
		if size := p.column.valueSize(); size != 0 && size != len(text) {
			return errWrongSize
		}
		p.Texts = append(p.Texts, value.View(text))
	}
	return err
}

// Finite reports whether none of the Floats is infinite or NaN.
func (v *Values) Finite() bool {
	low, high := vector.FloatExtremes(unalignedIn[int64](memoryOf(v.Floats)))
	return len(v.Floats) == 0 || -math.MaxFloat64 <= low && high <= math.MaxFloat64
}

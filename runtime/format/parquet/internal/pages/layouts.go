package pages

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/value"
)

// layout says how values of one storage type are written.
type layout[T any] struct {
	appendPlain func(dst []byte, values []T) []byte
	// bounds returns the statistics by which readers skip row groups; nil for none.
	bounds func(values []T) (least, most []byte)
	// build is nil for values that gain nothing from a dictionary, and size is nil for those of a fixed size.
	build func(*dictionary, []T) (entries []T, pays bool)
	size  func(T) int
}

func (l layout[T]) distinct(d *dictionary, values []T) (entries []T, pays bool) {
	if l.build == nil || mostEntries(len(values)) == 0 {
		return nil, false
	}
	return l.build(d, values)
}

// fit returns how many rows the next page takes, and how many values they have.
func (l layout[T]) fit(present []uint8, values []T, encoding format.Encoding) (rows, count int) {
	present = present[:min(len(present), pageRows)]
	if l.size == nil || encoding != format.Plain {
		return len(present), bytes.Count(present, []byte{1})
	}
	for size := 0; rows < len(present) && size < pageBytes; rows++ {
		if present[rows] == 1 {
			size += l.size(values[count])
			count++
		}
	}
	return rows, count
}

var numberLayouts = map[format.Type]layout[int64]{
	format.Boolean: {appendPlain: appendBools, bounds: intBounds(appendBools)},
	format.Int32:   {appendPlain: appendInt32s, bounds: intBounds(appendInt32s), build: (*dictionary).buildInts},
	format.Int64:   {appendPlain: appendInt64s, bounds: intBounds(appendInt64s), build: (*dictionary).buildInts},
	format.Double:  {appendPlain: appendInt64s, bounds: floatBounds, build: (*dictionary).buildInts},
}

func appendBools(dst []byte, values []int64) []byte {
	for i, v := range values {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= byte(v) << (i % 8)
	}
	return dst
}

func appendInt32s(dst []byte, values []int64) []byte {
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(v))
	}
	return dst
}

func appendInt64s(dst []byte, values []int64) []byte {
	if !cpu.IsBigEndian {
		return append(dst, memoryOf(values)...)
	}
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(v))
	}
	return dst
}

func intBounds(appendPlain func([]byte, []int64) []byte) func([]int64) (least, most []byte) {
	return func(values []int64) (least, most []byte) {
		low, high := extremes(values)
		return appendPlain(nil, []int64{low}), appendPlain(nil, []int64{high})
	}
}

func floatBounds(values []int64) (least, most []byte) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, bits := range values {
		v := math.Float64frombits(uint64(bits))
		low, high = min(low, v), max(high, v)
	}
	// The format wants a bound of zero to cover both of its signs.
	if low == 0 {
		low = math.Copysign(0, -1)
	}
	if high == 0 {
		high = 0
	}
	return binary.LittleEndian.AppendUint64(nil, math.Float64bits(low)),
		binary.LittleEndian.AppendUint64(nil, math.Float64bits(high))
}

// maxBound is the longest text that goes into the footer as a bound.
const maxBound = 256

var textLayout = layout[string]{
	appendPlain: func(dst []byte, values []string) []byte {
		for _, v := range values {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(v))), v...)
		}
		return dst
	},
	bounds: func(values []string) (least, most []byte) {
		low, high := values[0], values[0]
		for _, v := range values {
			// Most texts lie between the bounds by their first byte alone.
			if v == "" || low == "" || v[0] <= low[0] || v[0] >= high[0] {
				low, high = min(low, v), max(high, v)
			}
		}
		if max(len(low), len(high)) <= maxBound {
			return []byte(low), []byte(high)
		}
		return nil, nil
	},
	build: (*dictionary).buildTexts,
	size:  textSize,
}

func textSize(v string) int { return 4 + len(v) }

const wideSize = 16

func appendWides(dst []byte, values []value.Int128) []byte {
	for _, v := range values {
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Hi)), v.Lo)
	}
	return dst
}

var wideLayout = layout[value.Int128]{
	appendPlain: appendWides,
	bounds: func(values []value.Int128) (least, most []byte) {
		compare := func(a, b value.Int128) int { return int(value.Compare128(a, b)) }
		both := appendWides(nil, []value.Int128{slices.MinFunc(values, compare), slices.MaxFunc(values, compare)})
		return both[:wideSize], both[wideSize:]
	},
	build: (*dictionary).buildWides,
}

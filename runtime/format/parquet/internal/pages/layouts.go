package pages

import (
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/value"
)

// layout says how numbers of one storage type are written.
type layout[T number] struct {
	appendPlain func(dst []byte, values []T) []byte
	bounds      func(values []T) (least, most []byte)
	// build is nil for values that gain nothing from a dictionary.
	build func(*dictionary, []T) (entries []T, pays bool)
}

func (l layout[T]) column(values []T) *numberColumn[T] {
	return &numberColumn[T]{layout: l, values: values, distinct: values}
}

// numberColumn implements [columnValues].
type numberColumn[T number] struct {
	layout layout[T]
	// distinct has each of the values at least once.
	values, distinct []T
	next             int
}

func (c *numberColumn[T]) len() int { return len(c.values) }

func (c *numberColumn[T]) appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int) {
	if c.layout.build != nil {
		if distinct, pays := c.layout.build(d, c.values); pays {
			c.distinct = distinct
			return c.layout.appendPlain(dst, distinct), len(distinct)
		}
	}
	return dst, 0
}

func (c *numberColumn[T]) fit(present []uint8) (rows int) { return len(present) }

func (c *numberColumn[T]) appendNext(dst []byte, count int) []byte {
	c.next += count
	return c.layout.appendPlain(dst, c.values[c.next-count:c.next])
}

func (c *numberColumn[T]) bounds() (least, most []byte) { return c.layout.bounds(c.distinct) }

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
		if v < low { // which is far quicker than min, and no value is NaN
			low = v
		}
		if v > high {
			high = v
		}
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

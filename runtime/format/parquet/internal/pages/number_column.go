package pages

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sys/cpu"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/value"
)

// numberColumn implements [columnValues] for what is held in an int64.
type numberColumn struct {
	storage format.Type
	values  []int64
	next    int
	// low and high are the extremes, once measured is set.
	low, high int64
	measured  bool
}

func (c *numberColumn) len() int { return len(c.values) }

func (c *numberColumn) extremes() (low, high int64) {
	if !c.measured {
		c.low, c.high = vector.Extremes(c.values)
		c.measured = true
	}
	return c.low, c.high
}

func (c *numberColumn) appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int) {
	if c.storage == format.Boolean || !numbersRepeat(d, c.values) {
		return dst, 0
	}
	var distinct []int64
	if c.storage == format.Double {
		distinct = buildHashed(d, c.values, &d.ints)
	} else {
		low, high := c.extremes()
		distinct = d.buildInts(c.values, low, high)
	}
	return c.appendPlain(dst, distinct), len(distinct)
}

func (c *numberColumn) fit(_ *vector.Mask, _, rows int) int { return rows }

func (c *numberColumn) appendNext(dst []byte, count int) []byte {
	c.next += count
	return c.appendPlain(dst, c.values[c.next-count:c.next])
}

func (c *numberColumn) appendPlain(dst []byte, values []int64) []byte {
	switch {
	case c.storage == format.Boolean:
		dst = appendPadded(dst, values, 1)
	case c.storage == format.Int32:
		for _, v := range values {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(v))
		}
	case !cpu.IsBigEndian:
		dst = append(dst, memoryOf(values)...)
	default:
		for _, v := range values {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(v))
		}
	}
	return dst
}

func (c *numberColumn) bounds() (least, most []byte) {
	if c.storage != format.Double {
		low, high := c.extremes()
		return c.appendPlain(nil, []int64{low}), c.appendPlain(nil, []int64{high})
	}
	low, high := vector.FloatExtremes(c.values)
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

// wideColumn implements [columnValues] for decimals of over 18 digits.
type wideColumn struct {
	values []value.Int128
	next   int
}

const wideSize = 16

func (c *wideColumn) len() int { return len(c.values) }

func (c *wideColumn) appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int) {
	if !numbersRepeat(d, c.values) {
		return dst, 0
	}
	distinct := buildHashed(d, c.values, &d.wides)
	return appendWides(dst, distinct...), len(distinct)
}

func (c *wideColumn) fit(_ *vector.Mask, _, rows int) int { return rows }

func (c *wideColumn) appendNext(dst []byte, count int) []byte {
	c.next += count
	return appendWides(dst, c.values[c.next-count:c.next]...)
}

func (c *wideColumn) bounds() (least, most []byte) {
	compare := func(a, b value.Int128) int { return int(value.Compare128(a, b)) }
	return appendWides(nil, slices.MinFunc(c.values, compare)), appendWides(nil, slices.MaxFunc(c.values, compare))
}

func appendWides(dst []byte, values ...value.Int128) []byte {
	for _, v := range values {
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Hi)), v.Lo)
	}
	return dst
}

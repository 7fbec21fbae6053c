package stats

import (
	"encoding/binary"
	"math"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Ranked holds an argument of percentiles for each row of a block, as words that compare as the values do.
type Ranked struct {
	words []int64
	// nulls lists the rows without a value, and wides those whose value needs more than a word, and so a sort.
	nulls []int
	wides []wide
}

type wide struct {
	row   int
	value value.Int128
}

// Int adds an integer or a narrow decimal.
func (r *Ranked) Int(v int64, null bool) {
	if null {
		r.nulls = append(r.nulls, len(r.words))
	}
	r.words = append(r.words, v)
}

// Float adds a float. Minus zero ranks below zero.
func (r *Ranked) Float(v float64, null bool) { r.Int(flipNegative(int64(math.Float64bits(v))), null) }

// flipNegative turns the bits of a float into its word, and back.
func flipNegative(v int64) int64 { return v ^ v>>63&math.MaxInt64 }

// Wide adds a wide decimal.
func (r *Ranked) Wide(v value.Int128, null bool) {
	if !null && v != value.Widen(int64(v.Lo)) {
		r.wides = append(r.wides, wide{len(r.words), v})
	}
	r.Int(int64(v.Lo), null)
}

func (r *Ranked) reset() { r.words, r.nulls, r.wides = r.words[:0], r.nulls[:0], r.wides[:0] }

// Distinct holds an argument of a distinct count for each row of a block.
type Distinct struct{ entries []int64 }

// Int adds an integer, a date, a timestamp or a narrow decimal.
func (d *Distinct) Int(v int64, null bool) {
	size := int64(wordBytes)
	if null {
		size = nullSize
	}
	d.entries = append(d.entries, size, v)
}

// String adds a string.
func (d *Distinct) String(v string, null bool) {
	if null {
		d.Int(0, true)
		return
	}
	d.entries = append(d.entries, int64(len(v)))
	for ; len(v) > wordBytes; v = v[wordBytes:] {
		d.entries = append(d.entries, int64(binary.LittleEndian.Uint64([]byte(v[:wordBytes]))))
	}
	var last int64
	for i := range len(v) {
		last |= int64(v[i]) << (8 * i & 63)
	}
	d.entries = append(d.entries, last)
}

// Float adds a float. The two zeros are one value.
func (d *Distinct) Float(v float64, null bool) {
	if v == 0 {
		v = 0
	}
	d.Int(int64(math.Float64bits(v)), null)
}

// Bool adds a bool.
func (d *Distinct) Bool(v, null bool) {
	var n int64
	if v {
		n = 1
	}
	d.Int(n, null)
}

// Wide adds a wide decimal.
func (d *Distinct) Wide(v value.Int128, null bool) {
	if null || v == value.Widen(int64(v.Lo)) {
		d.Int(int64(v.Lo), null)
		return
	}
	d.entries = append(d.entries, 2*wordBytes, int64(v.Lo), v.Hi)
}

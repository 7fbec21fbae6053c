package stats

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Ranked holds an argument of percentiles for each row of a block, as words that compare as the values do.
type Ranked struct {
	words []int64
	// nulls lists the rows without a value, and wides those whose value does not fit in a word. Only a sort ranks those.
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
type Distinct struct{ values hashed.Keys }

// Int adds an integer, a date, a timestamp or a narrow decimal.
func (d *Distinct) Int(v int64, null bool) { d.values.Int(v, null) }

// String adds a string.
func (d *Distinct) String(v string, null bool) { d.values.String(v, null) }

// Float adds a float. The two zeros are one value.
func (d *Distinct) Float(v float64, null bool) {
	if v == 0 {
		v = 0
	}
	d.values.Int(int64(math.Float64bits(v)), null)
}

// Bool adds a bool.
func (d *Distinct) Bool(v, null bool) {
	var n int64
	if v {
		n = 1
	}
	d.values.Int(n, null)
}

// Wide adds a wide decimal.
func (d *Distinct) Wide(v value.Int128, null bool) {
	if null {
		d.values.Int(0, true)
		return
	}
	d.values.Fields.Wide(v, false)
	d.values.End()
}

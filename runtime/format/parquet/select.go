package parquet

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// restingBlocks is how long a worker does without selecting, once that has left out few rows.
const restingBlocks = 16

// Select implements [format.Selector]. The values of a dictionary are tested once, however many rows have them.
func (c *cursor) Select(tests []format.Test) (rows []int, selected bool) {
	if c.resting > 0 {
		c.resting--
		return nil, false
	}
	if slices.ContainsFunc(c.columns, func(col column) bool { return col.slow }) {
		return nil, false
	}
	c.selection = slices.Grow(c.selection[:0], c.rows)[:c.rows]
	rows = c.block.AllRows()
	for _, test := range tests {
		col := &c.columns[test.Field]
		if len(rows) > 0 && col.holder != nil && (col.holder.Dictionary || !test.Slow) {
			rows = keepPassing(c.selection, rows, col.slots, col.holder.passing(test))
		}
	}
	if len(rows) > c.rows-c.rows/4 {
		c.resting = restingBlocks
		return nil, false
	}
	for k := range c.columns {
		if col := &c.columns[k]; col.holder != nil && !c.batch[k].Unused {
			col.keep(rows)
		}
	}
	return rows, true
}

// keepPassing has no branch on the result, which comes at random. Into may be the memory of rows.
func keepPassing(into, rows []int, slots []int32, passes []bool) []int {
	kept := 0
	for _, row := range rows {
		into[kept] = row
		var step int
		if passes[slots[row]+1] {
			step = 1
		}
		kept += step
	}
	return into[:kept]
}

// passing returns whether each value of the page passes its field's test, after a true for nulls, which are left to
// the loop.
func (p *page) passing(test format.Test) []bool {
	p.tested.Do(func() {
		p.passes = slices.Grow(p.passes[:0], p.direct.len()+1)[:p.direct.len()+1]
		p.passes[0] = true
		switch {
		case test.Ints != nil:
			test.Ints(p.direct.ints, p.passes[1:])
		case test.Floats != nil:
			test.Floats(p.direct.floats, p.passes[1:])
		default:
			test.Texts(p.direct.texts, p.passes[1:])
		}
	})
	return p.passes
}

// keep leaves the column with some of its rows.
func (col *column) keep(rows []int) {
	kept, slots := slices.Grow(col.kept[:0], len(rows))[:len(rows)], col.slots
	for i, row := range rows {
		kept[i] = slots[row]
	}
	col.slots, col.kept, col.layout = kept, kept, min(col.layout, full)
}

// Code implements [format.Coder]. A code has a digit for each field: 0 for a null, or else one more than its slot in a
// dictionary.
func (c *cursor) Code(into []uint16, first int, fields []int) {
	var codes [format.BatchRows]int32
	weight, lowest := int32(1), int32(1)
	for digit, k := range fields {
		col := &c.columns[k]
		if !col.holder.Dictionary || col.slow || int(weight)*(col.holder.Count+1) >= spec.MostCodes {
			clear(into)
			return
		}
		lowest += weight
		slots := col.slots[first:][:len(into)]
		if digit == len(fields)-1 {
			for i, slot := range slots {
				into[i] = uint16(lowest + codes[i%format.BatchRows] + slot*weight)
			}
			return
		}
		for i, slot := range slots {
			codes[i%format.BatchRows] += slot * weight
		}
		weight *= int32(col.holder.Count + 1)
	}
}

package csv

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/format"
)

// batchState is what a cursor keeps for reading a column at a time. A loop over one column makes no calls and can
// use vectors, so it is several times as fast as Read.
type batchState struct {
	// first is the row of the block at which the batch starts.
	first   int
	copiers []*Copier
	months  monthCache

	peeled peeled
	// doubled, once it is known, has a bit for each row that may hold a doubled quote.
	doubled      uint64
	doubledKnown bool
}

// Fill stops before a malformed row. That has no cells to look at, and is a batch by itself.
func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	c.first, c.doubledKnown = first, false
	rows := c.rows[first:][:batch.Rows]
	if flawed := slices.IndexFunc(rows, func(r row) bool { return r.flaw != wellFormed }); flawed >= 0 {
		rows, batch.Rows = rows[:flawed], max(flawed, 1)
	}
	if len(rows) == 0 {
		return format.RowByRow{}.Fill(batch, first, fields) // the row is rejected, so no copier gets it
	}
	for _, k := range fields {
		c.fillColumn(rows, &c.columns[k], &batch.Columns[k])
		pending |= batch.Columns[k].Pending
	}
	for _, copier := range c.copiers {
		copier.examine()
	}
	return pending
}

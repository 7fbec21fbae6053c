// Package inline reads the rows that are written in a definition.
package inline

import (
	"fmt"
	"math"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Reader is the [engine.Source] of a rows step.
type Reader struct {
	run    *engine.Run
	rows   spec.Rows
	fields []cells.Field
	cells  [][]cells.Cell

	dispenser    engine.Dispenser
	total, taken int64
}

// NewReader returns the source of a step. A nil zone is UTC.
func NewReader(run *engine.Run, step int, rows spec.Rows, zone *value.Zone) *Reader {
	r := &Reader{run: run, rows: rows, fields: cells.Compile(rows.Fields, spec.Marks{}, zone, false), total: int64(len(rows.Cells))}
	if rows.Repeat != "" {
		repeat := run.Int(step, "repeat", rows.Repeat, 0)
		if repeat > math.MaxInt64/max(r.total, 1) {
			run.Refuse(step, fmt.Errorf("repeat is %d, which gives more rows than can be counted", repeat))
		}
		r.total *= repeat
	}
	return r
}

// Start expands the cells.
func (r *Reader) Start() error {
	r.cells = make([][]cells.Cell, len(r.rows.Cells))
	for i, templates := range r.rows.Cells {
		r.cells[i] = make([]cells.Cell, len(r.fields))
		for k, template := range templates {
			if template != nil {
				r.cells[i][k] = cells.Exact(r.run.Expand(*template))
			}
		}
	}
	r.run.SetInputSize(r.total)
	return nil
}

// Stop does nothing.
func (r *Reader) Stop() {}

// Cursor is a worker's handle on a [Reader]. Its getters take the index of a field, and return its value in the
// current row and whether that is null.
type Cursor struct {
	reader *Reader
	block  *engine.Block
	first  int64
	row    []cells.Cell
}

// Attach makes the reader the source of a worker's block.
func (r *Reader) Attach(b *engine.Block) *Cursor {
	c := &Cursor{reader: r, block: b}
	b.ReadFrom(func() bool { return r.dispenser.Take(b, c.take) })
	b.LocateWith(func(row int) engine.Origin { return engine.Origin{File: c.File(), Line: c.Line(row)} })
	return c
}

func (c *Cursor) take() (int, error) {
	r := c.reader
	rows := min(r.total-r.taken, int64(r.run.RowSetSize))
	c.first, c.block.Bytes = r.taken, rows
	r.taken += rows
	return int(rows), nil
}

func (c *Cursor) index(row int) int { return int((c.first + int64(row)) % int64(len(c.reader.cells))) }

// Seek moves to a row of the block.
func (c *Cursor) Seek(row int) {
	c.block.At(row)
	c.row = c.reader.cells[c.index(row)]
}

// String returns a string, which is not trimmed unless the field says so.
func (c *Cursor) String(k int) (string, bool) { return c.reader.fields[k].String(c.block, c.row[k]) }

// Int returns an int.
func (c *Cursor) Int(k int) (int64, bool) { return c.reader.fields[k].Int(c.block, c.row[k]) }

// Float returns a float.
func (c *Cursor) Float(k int) (float64, bool) { return c.reader.fields[k].Float(c.block, c.row[k]) }

// Decimal returns a decimal of up to 18 digits.
func (c *Cursor) Decimal(k int) (int64, bool) { return c.reader.fields[k].Decimal(c.block, c.row[k]) }

// Wide returns a decimal of over 18 digits.
func (c *Cursor) Wide(k int) (value.Int128, bool) { return c.reader.fields[k].Wide(c.block, c.row[k]) }

// Bool returns a bool.
func (c *Cursor) Bool(k int) (v, null bool) { return c.reader.fields[k].Bool(c.block, c.row[k]) }

// Date returns a date.
func (c *Cursor) Date(k int) (int64, bool) { return c.reader.fields[k].Date(c.block, c.row[k]) }

// Timestamp returns a timestamp.
func (c *Cursor) Timestamp(k int) (int64, bool) {
	return c.reader.fields[k].Timestamp(c.block, c.row[k])
}

// Bytes returns bytes.
func (c *Cursor) Bytes(k int) (string, bool) { return c.reader.fields[k].Bytes(c.block, c.row[k]) }

// Check notes the fault of a field whose value is not needed.
func (c *Cursor) Check(k int) { c.reader.fields[k].Check(c.block, c.row[k]) }

// Text returns a cell as it was written.
func (c *Cursor) Text(k int) (string, bool) { return c.row[k].Text, c.row[k] == cells.Cell{} }

// File returns the name of the definition.
func (c *Cursor) File() string { return c.reader.rows.File }

// Line returns the line of a row in the definition, or 0 if that is not known.
func (c *Cursor) Line(row int) int64 {
	if lines := c.reader.rows.Lines; row >= 0 && c.index(row) < len(lines) {
		return int64(lines[c.index(row)])
	}
	return 0
}

// Record returns "": the rows have no raw text.
func (c *Cursor) Record(int) string { return "" }

// Header returns "".
func (c *Cursor) Header() string { return "" }

// Package inline reads the rows that are written in a definition.
package inline

import (
	"fmt"
	"math"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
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
	fields := cells.Compile(rows.Fields, spec.Marks{}, zone, false)
	r := &Reader{run: run, rows: rows, fields: fields, total: int64(len(rows.Cells))}
	if rows.Repeat != "" {
		repeat := run.IntSetting(step, "repeat", rows.Repeat, 0)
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
				r.cells[i][k] = cells.Exact(r.run.Params.Expand(*template))
			}
		}
	}
	r.run.SetInputSize(r.total)
	return nil
}

// Keep drops the rows that a function does not take. It follows Start, of a reader whose rows are not repeated.
func (r *Reader) Keep(takes func(fields []cells.Field, row []cells.Cell) (bool, error)) error {
	var kept [][]cells.Cell
	var lines []int
	for i, row := range r.cells {
		taken, err := takes(r.fields, row)
		if err != nil {
			return err
		}
		if taken {
			kept, lines = append(kept, row), append(lines, r.rows.Lines[i])
		}
	}
	r.cells, r.rows.Lines, r.total = kept, lines, int64(len(kept))
	return nil
}

// Stop does nothing.
func (r *Reader) Stop() {}

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	format.RowByRow
	format.NoRecords
	reader *Reader
	block  *engine.Block
	first  int64
	row    []cells.Cell
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b}
	b.ReadFrom(func() bool { return r.dispenser.Take(b, c.take) })
	return format.NewInput(b, r.rows.Fields, c)
}

func (c *cursor) take() (int, error) {
	r := c.reader
	rows := min(r.total-r.taken, int64(r.run.RowSetSize))
	c.first, c.block.Bytes = r.taken, rows
	r.taken += rows
	return int(rows), nil
}

func (c *cursor) index(row int) int { return int((c.first + int64(row)) % int64(len(c.reader.cells))) }

func (c *cursor) MoveTo(row int) { c.row = c.reader.cells[c.index(row)] }

func (c *cursor) Read(k int, into *format.Column, at int) {
	c.reader.fields[k].Read(c.block, c.row[k], into, at)
}

// Text returns a cell as it was written.
func (c *cursor) Text(k int) (string, bool) { return c.row[k].Text, c.row[k] == cells.Cell{} }

// File returns the name of the definition.
func (c *cursor) File() string { return c.reader.rows.File }

// Line returns the line of a row in the definition, or 0 if that is not known.
func (c *cursor) Line(row int) int64 {
	if lines := c.reader.rows.Lines; c.index(row) < len(lines) {
		return int64(lines[c.index(row)])
	}
	return 0
}

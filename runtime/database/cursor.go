package database

import (
	"context"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// cursor is the [format.Cursor] of a [Reader]. What a cell means is what its text would: Fill only takes short cuts.
type cursor struct {
	format.NoRecords
	reader *Reader
	block  *engine.Block
	fields []binding

	cells driver.Cells
	// suspects lists the fields that may have a stray in the block.
	suspects []*binding
	// first is the number of rows before the block.
	first int64
	row   []driver.Cell
	// spelled is room for the text of a cell.
	spelled []byte
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b, fields: r.fields}
	halted, stop := untilHalted(b)
	context.AfterFunc(halted, r.cancel)
	b.OnEnd(stop)
	b.ReadFrom(c.next)
	return format.NewInput(b, r.options.Fields, c)
}

func (c *cursor) next() bool {
	if !c.reader.dispenser.Take(c.block, c.take) {
		return false
	}
	if c.reader.spool != nil {
		c.reader.unpack(&c.cells, c.block.Rows)
	}
	if c.reader.driver.Local {
		c.findSuspects()
	}
	return true
}

func (c *cursor) take() (rows int, err error) {
	r := c.reader
	if r.spool != nil {
		rows, c.cells.Text, err = r.spool.Pop(c.cells.Text)
	} else {
		rows, err = r.fetch(&c.cells)
	}
	c.first, c.block.Bytes = r.taken, int64(rows)
	r.taken += int64(rows)
	return rows, err
}

func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	for _, k := range fields {
		c.fill(&c.fields[k], &batch.Columns[k], first, batch.Rows)
		pending |= batch.Columns[k].Pending
	}
	return pending | c.rowsWithStrays(first, batch.Rows)
}

func (c *cursor) fill(f *binding, into *format.Column, first, rows int) {
	into.Nulls, into.Pending = 0, 0
	width := c.reader.width
	column := c.cells.All[first*width+f.place:]
	others := c.takeSame(f.same, column, into, rows)
	if others == 0 {
		return
	}
	point, unseen := f.Point(), f.Unseen(c.block)
	for ; others != 0; others &= others - 1 {
		at := bits.TrailingZeros64(others)
		var done bool
		switch cell := column[at*width]; {
		case cell.Kind == driver.Null:
			into.Clear(at)
			done = !f.Required && f.Default == nil
		case into.Kind == format.String || into.Kind == format.Bytes:
		case cell.Kind != driver.String && f.typed && f.convert(cell, into, at):
			done = true
		default:
			done = f.ReadUsual(c.textOf(f, cell), point, unseen, into, at)
		}
		if !done {
			into.Pending |= 1 << at
		}
	}
}

// takeSame takes the cells of a kind that are values as they stand, and returns a bit for each of the others.
func (c *cursor) takeSame(same driver.Kind, column []driver.Cell, into *format.Column, rows int) (others uint64) {
	width := c.reader.width
	switch same {
	case driver.Null:
		return 1<<rows - 1
	case driver.String, driver.Bytes:
		for at := range into.Texts[:rows] {
			cell := column[at*width]
			if cell.Kind == same {
				into.Texts[at] = c.cells.TextOf(cell)
			}
			if cell.Kind != same || same == driver.String && !utf8.ValidString(into.Texts[at]) {
				others |= 1 << at
			}
		}
	default:
		for at := range into.Ints[:rows] {
			cell := column[at*width]
			into.Ints[at] = cell.Number
			if cell.Kind != same {
				others |= 1 << at
			}
		}
	}
	return others
}

// textOf returns the text of a cell that is not null. It lasts as long as the block's other strings.
func (c *cursor) textOf(f *binding, cell driver.Cell) string {
	switch {
	case !cell.HasText():
		c.spelled = cell.AppendText(c.spelled[:0], f.Zone)
	case cell.Kind == driver.Bytes && f.Type.Kind == spec.Bytes:
		c.spelled = value.AppendBytes(c.spelled[:0], c.cells.TextOf(cell))
	case f.padded:
		return strings.TrimRight(c.cells.TextOf(cell), " ")
	default:
		return c.cells.TextOf(cell)
	}
	return c.block.Text.Copy(c.spelled)
}

func (c *cursor) MoveTo(row int) {
	c.row = c.cells.All[row*c.reader.width:][:c.reader.width]
	c.refuseStray()
}

func (c *cursor) Read(k int, into *format.Column, at int) {
	f := &c.fields[k]
	switch text, null := c.Text(k); {
	case null:
		f.Read(c.block, cells.Cell{}, into, at)
	case into.Kind == format.String && !utf8.ValidString(text):
		c.block.Fault(f.Name, "BAD_ENCODING", text,
			"is not UTF-8 text; if it is not meant to be, declare the field as bytes")
		into.Clear(at)
	default:
		f.Read(c.block, cells.Exact(text), into, at)
	}
}

// Text returns a cell as the database gave it, or in its default spelling if it came as a value.
func (c *cursor) Text(k int) (text string, null bool) {
	f := &c.fields[k]
	if cell := c.row[f.place]; cell.Kind != driver.Null {
		return c.textOf(f, cell), false
	}
	return "", true
}

// File returns "query", or "table" and its name.
func (c *cursor) File() string { return c.reader.source }

// Line returns the place of a row of the block in the result. The first is 1.
func (c *cursor) Line(row int) int64 {
	return c.first + int64(row) + 1
}

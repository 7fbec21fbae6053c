package parquet

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/value"
)

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	format.NoRecords
	columns []column
	row     int

	reader  *Reader
	block   *engine.Block
	decoder pages.Decoder
	scratch []byte
	// The block is some rows of a span, from the first on.
	span        *span
	first, rows int

	// batch has the columns of the worker's input.
	batch []format.Column
	selector
	unnester
}

// bind prepares for a new block.
func (c *cursor) bind() error {
	for k, at := range c.span.places {
		if at.page == nil { // nothing reads it, and it has no fault
			c.columns[k] = column{}
			continue
		}
		holder, err := c.holderOf(at.page, at.dictionary)
		if err != nil {
			return c.span.source.failure(at.page.binding, err)
		}
		c.columns[k].point(at.page, holder, at.row+c.first, c.rows)
		c.columns[k].setPace(c.rows)
	}
	return nil
}

// holderOf returns the page that has the values of another, once both are decoded.
func (c *cursor) holderOf(p, dictionary *page) (*page, error) {
	err := c.await(p)
	if err == nil && dictionary != nil {
		err = c.await(dictionary)
	}
	switch {
	case err != nil || p.Reach == 0:
		return p, err
	case dictionary == nil || dictionary.Count < p.Reach:
		return nil, errBadCode
	}
	return dictionary, nil
}

func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	for _, k := range fields {
		col, into := &c.columns[k], &batch.Columns[k]
		switch {
		case col.slow:
			into.Pending, pending = math.MaxUint64, math.MaxUint64
		case into.Unused:
			into.Pending = 0
		default:
			present, rank := col.window(first, batch.Rows)
			into.Nulls, into.Pending = ^present&vector.Low(batch.Rows), 0
			if !col.coded {
				col.holder.direct.gather(into, batch.Rows, present, rank, nil)
			} else {
				col.holder.direct.gather(into, batch.Rows, present, col.base, col.codesFrom(rank))
			}
		}
	}
	return pending
}

func (c *cursor) MoveTo(row int) { c.row = row }

// Read takes a value that is not direct as a reader of text would.
func (c *cursor) Read(k int, into *format.Column, at int) {
	col := &c.columns[k]
	index, present := col.index(c.row)
	switch {
	case !present:
		col.field.Read(c.block, cells.Cell{}, into, at)
		return
	case index < col.holder.direct.len():
		col.holder.direct.put(into, at, index)
		return
	}
	switch text, flaws := c.text(col, index), col.holder.flaws; {
	case index < len(flaws) && flaws[index].code != "":
		c.block.FaultIn(col.field.Name, flaws[index].code, flaws[index].problem)
		into.Clear(at)
	case col.assembly != nil && col.assembly.json && !utf8.ValidString(text):
		c.block.Fault(col.field.Name, "BAD_ENCODING", text, "holds a string that is not UTF-8 text")
		into.Clear(at)
	case col.Meaning == pages.Text && !utf8.ValidString(text):
		c.block.Fault(col.field.Name, "BAD_ENCODING", text, "is not UTF-8 text; declare the field as bytes")
		into.Clear(at)
	case slices.Contains(col.field.NullIf, text):
		col.field.Read(c.block, cells.Cell{}, into, at)
	default:
		col.formatted.Read(c.block, cells.Exact(text), into, at)
	}
}

// text formats a stored value.
func (c *cursor) text(col *column, index int) string {
	if col.Meaning == pages.Text && !col.holdsBytes() {
		return col.holder.Texts[index]
	}
	c.scratch = col.appendText(c.scratch[:0], &col.holder.Values, uint(index))
	return c.block.Text.Copy(c.scratch)
}

// Text returns a value as text, whatever the field's type. Bytes that are not UTF-8 are given as \xE9.
func (c *cursor) Text(k int) (string, bool) {
	col := &c.columns[k]
	index, present := col.index(c.row)
	if !present {
		return "", true
	}
	return value.EscapeInvalid(c.text(col, index)), false
}

// File returns the name of the block's file.
func (c *cursor) File() string {
	if c.span == nil {
		return ""
	}
	return c.span.source.name
}

func (c *cursor) constants() []format.Constant {
	if c.span == nil {
		return nil
	}
	return c.span.source.constants
}

// Line returns the number in its file of the record that a row of the block comes from. The first is 1.
func (c *cursor) Line(row int) int64 {
	if c.span.group != nil {
		return c.lineOf(c.slotsUpTo(row) - 1)
	}
	return c.span.firstRow + int64(c.first+row) + 1
}

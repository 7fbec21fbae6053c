package parquet

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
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
	// selection is the memory of Select, and resting the number of blocks for which it does nothing.
	selection []int
	resting   int
}

// column holds a field's values in a block.
type column struct {
	*binding
	// The slot of each row is an index into the values of holder, or [pages.Null].
	slots  []int32
	holder *page
	layout layout
	// slow is set if the values must be converted or checked one by one, which Read does.
	slow bool
	// kept is the memory of the slots of a selection.
	kept []int32
}

// bind prepares for a new block.
func (c *cursor) bind() error {
	for k, at := range c.span.places {
		if at.page == nil { // nothing reads it, and it has no fault
			c.columns[k] = column{}
			continue
		}
		holder, err := at.page, c.await(at.page)
		if err == nil && at.dictionary != nil {
			err = c.await(at.dictionary)
		}
		if err == nil && at.page.Reach > 0 {
			holder = at.dictionary
			if holder == nil || holder.Count < at.page.Reach {
				err = errBadSlot
			}
		}
		if err != nil {
			return c.span.source.failure(k, err)
		}
		col := &c.columns[k]
		col.binding, col.holder, col.slots = holder.binding, holder, at.page.Slots[at.row+c.first:][:c.rows]
		switch {
		case at.page.Full && holder == at.page:
			col.layout = inOrder
		case at.page.Full:
			col.layout = full
		default:
			col.layout = sparse
		}
		nullsMatter := col.field.Required || col.field.Default != nil
		col.slow = holder.direct.len() < holder.Len() || nullsMatter && slices.Contains(col.slots, pages.Null)
	}
	return nil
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
			slots := col.slots[first:][:batch.Rows]
			into.Nulls, into.Pending = col.holder.direct.gather(into, 0, slots, col.layout), 0
		}
	}
	return pending
}

func (c *cursor) MoveTo(row int) { c.row = row }

// Read takes a value that is not direct as a reader of text would.
func (c *cursor) Read(k int, into *format.Column, at int) {
	col := &c.columns[k]
	switch slot := col.slots[c.row]; {
	case slot == pages.Null:
		col.field.Read(c.block, cells.Cell{}, into, at)
		return
	case int(slot) < col.holder.direct.len():
		col.holder.direct.gather(into, at, col.slots[c.row:][:1], sparse)
		into.SetNull(at, false)
		return
	}
	switch text := c.text(col); {
	case col.Meaning == pages.Text && !utf8.ValidString(text):
		c.block.Fault(col.field.Name, "BAD_ENCODING", text, "is not UTF-8 text; declare the field as bytes")
		into.Clear(at)
	case slices.Contains(col.field.NullIf, text):
		col.field.Read(c.block, cells.Cell{}, into, at)
	default:
		col.formatted.Read(c.block, cells.Exact(text), into, at)
	}
}

// text formats the stored value of the current row, which is not null.
func (c *cursor) text(col *column) string {
	slot := uint(col.slots[c.row])
	if col.Meaning == pages.Text && !col.holdsBytes() {
		return col.holder.Texts[slot]
	}
	c.scratch = col.appendText(c.scratch[:0], &col.holder.Values, slot)
	return c.block.Text.Copy(c.scratch)
}

// Text returns a value as text, whatever the field's type. Bytes that are not UTF-8 are given as \xE9.
func (c *cursor) Text(k int) (string, bool) {
	col := &c.columns[k]
	if col.slots[c.row] == pages.Null {
		return "", true
	}
	return value.EscapeInvalid(c.text(col)), false
}

// File returns the name of the block's file.
func (c *cursor) File() string {
	if c.span == nil {
		return ""
	}
	return c.span.source.name
}

// Line returns the number in its file of a row of the block. The first is 1.
func (c *cursor) Line(row int) int64 { return c.span.firstRow + int64(c.first+row) + 1 }

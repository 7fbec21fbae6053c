package parquet

import (
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Cursor is a worker's handle on a [Reader]. Its getters take the index of a field, and return its value in the
// current row and whether that is null. Strings last until the block is committed.
//
// Whatever can fail is done by Seek, which leaves the getters small enough to be inlined.
type Cursor struct {
	columns []column
	row     int
	// careful lists the columns of the block whose values Seek must work out.
	careful []*column

	reader  *Reader
	block   *engine.Block
	decoder pages.Decoder
	scratch []byte
	// The block is some rows of a span, from the first on.
	span        *span
	first, rows int
}

// column is a field's part of a block.
type column struct {
	// The slot of each row is an index into the values, or [pages.Null].
	slots []int32
	direct

	*binding
	// storedSlots and holder give the values as the file has them.
	storedSlots []int32
	holder      *page
	// A careful column has slots of its own, which lead to the one value of the current row.
	ownSlots []int32
	own      direct
}

// bind prepares for a new block.
func (c *Cursor) bind() error {
	c.careful = c.careful[:0]
	for k, at := range c.span.places {
		holder, err := at.page, c.await(at.page)
		if err == nil && at.dictionary != nil {
			err = c.await(at.dictionary)
		}
		if err == nil && at.page.Reach > 0 {
			if holder = at.dictionary; holder == nil || holder.Count < at.page.Reach {
				err = errBadSlot
			}
		}
		if err != nil {
			return c.span.source.failure(k, err)
		}
		col := &c.columns[k]
		col.binding, col.holder, col.storedSlots = holder.binding, holder, at.page.Slots[at.row+c.first:][:c.rows]
		col.slots, col.direct = col.storedSlots, holder.direct
		nullsMatter := col.field.Required || col.field.Default != nil
		if col.len() < holder.Len() || nullsMatter && slices.Contains(col.slots, pages.Null) {
			c.careful = append(c.careful, col)
			col.takeCare()
		}
	}
	return nil
}

// Seek moves to a row of the block, and notes the faults of its values. Each of those is then a null.
func (c *Cursor) Seek(row int) {
	if c.row = row; len(c.careful) > 0 {
		c.settleRow()
	}
}

// String returns a string, which is not trimmed unless the field says so.
func (c *Cursor) String(k int) (string, bool) {
	col := &c.columns[k]
	if i := uint(col.slots[c.row]); i < uint(len(col.texts)) {
		return col.texts[i], false
	}
	return "", true
}

// Bytes returns bytes.
func (c *Cursor) Bytes(k int) (string, bool) { return c.String(k) }

// Int returns an int.
func (c *Cursor) Int(k int) (int64, bool) {
	col := &c.columns[k]
	if i := uint(col.slots[c.row]); i < uint(len(col.ints)) {
		return col.ints[i], false
	}
	return 0, true
}

// Float returns a float.
func (c *Cursor) Float(k int) (float64, bool) {
	col := &c.columns[k]
	if i := uint(col.slots[c.row]); i < uint(len(col.floats)) {
		return col.floats[i], false
	}
	return 0, true
}

// Wide returns a decimal of over 18 digits.
func (c *Cursor) Wide(k int) (value.Int128, bool) {
	col := &c.columns[k]
	if i := uint(col.slots[c.row]); i < uint(len(col.wides)) {
		return col.wides[i], false
	}
	return value.Int128{}, true
}

// Decimal returns a decimal of up to 18 digits.
func (c *Cursor) Decimal(k int) (int64, bool) { return c.Int(k) }

// Bool returns a bool.
func (c *Cursor) Bool(k int) (v, null bool) {
	n, null := c.Int(k)
	return n != 0, null
}

// Date returns a date.
func (c *Cursor) Date(k int) (int64, bool) { return c.Int(k) }

// Timestamp returns a timestamp.
func (c *Cursor) Timestamp(k int) (int64, bool) { return c.Int(k) }

// Check has nothing to add: Seek has noted the faults of every field.
func (c *Cursor) Check(int) {}

// Text returns a value as text, whatever the field's type. Bytes that are not UTF-8 are given as \xE9.
func (c *Cursor) Text(k int) (string, bool) {
	col := &c.columns[k]
	if col.storedSlots[c.row] == pages.Null {
		return "", true
	}
	text := c.text(col)
	if !utf8.ValidString(text) {
		c.scratch = appendEscaped(c.scratch[:0], text)
		text = c.block.Text.Copy(c.scratch)
	}
	return text, false
}

// File returns the name of the block's file.
func (c *Cursor) File() string {
	if c.span == nil {
		return ""
	}
	return c.span.source.name
}

// Line returns the number in its file of a row of the block. The first is 1.
func (c *Cursor) Line(row int) int64 {
	if row < 0 {
		return 0
	}
	return c.span.firstRow + int64(c.first+row) + 1
}

// Record returns "": the rows have no raw text.
func (c *Cursor) Record(int) string { return "" }

// Header returns "".
func (c *Cursor) Header() string { return "" }

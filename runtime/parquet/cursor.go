package parquet

import (
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Cursor is a worker's handle on a [Reader]. Its getters take the index of a field, and return its value in the
// current row and whether that is null. Strings last until the block is committed.
type Cursor struct {
	columns []column
	row     int

	reader  *Reader
	block   *engine.Block
	decoder pages.Decoder
	scratch []byte
	// The block is some rows of a span, from the first on.
	span        *span
	first, rows int
}

// column is a field's part of a block. The slot of each row is an index into the values, or [pages.Null].
type column struct {
	slots []int32
	direct
	stored *pages.Values
	*binding
}

// bind prepares for a new block.
func (c *Cursor) bind() error {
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
		c.columns[k] = column{at.page.Slots[at.row+c.first:][:c.rows], holder.direct, &holder.Values, holder.binding}
	}
	return nil
}

// Seek moves to a row of the block.
func (c *Cursor) Seek(row int) { c.row = row }

// slot returns an index that is past the end of any slice if the row is null.
func (col *column) slot(row int) uint { return uint(col.slots[row]) }

// slowly reads a null, or a value that is not direct, as a reader of text would.
func slowly[T any](c *Cursor, col *column, read func(*cells.Field, *engine.Block, cells.Cell) (T, bool)) (v T, null bool) {
	field := col.field
	if col.slots[c.row] == pages.Null {
		if !field.Required && field.Default == nil {
			return v, true
		}
		return read(field, c.block, cells.Cell{})
	}
	switch text := c.text(col); {
	case col.Meaning == pages.Text && !utf8.ValidString(text):
		c.block.Fault(field.Name, "BAD_ENCODING", text, "is not UTF-8 text")
		return v, true
	case slices.Contains(field.NullIf, text):
		return read(field, c.block, cells.Cell{})
	default:
		return read(&col.spelled, c.block, cells.Exact(text))
	}
}

// text spells the value of the current row, which is not null.
func (c *Cursor) text(col *column) string {
	slot := col.slot(c.row)
	if col.Meaning == pages.Text {
		return col.stored.Texts[slot]
	}
	c.scratch = col.spell(c.scratch[:0], col.stored, slot)
	return c.block.Text.Copy(c.scratch)
}

// String returns a string, which is not trimmed unless the field says so.
func (c *Cursor) String(k int) (string, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.texts)) {
		return col.texts[i], false
	}
	return slowly(c, col, (*cells.Field).String)
}

// Int returns an int.
func (c *Cursor) Int(k int) (int64, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.ints)) {
		return col.ints[i], false
	}
	return slowly(c, col, (*cells.Field).Int)
}

// Float returns a float.
func (c *Cursor) Float(k int) (float64, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.floats)) {
		return col.floats[i], false
	}
	return slowly(c, col, (*cells.Field).Float)
}

// Decimal returns a decimal of up to 18 digits.
func (c *Cursor) Decimal(k int) (int64, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.ints)) {
		return col.ints[i], false
	}
	return slowly(c, col, (*cells.Field).Decimal)
}

// Wide returns a decimal of over 18 digits.
func (c *Cursor) Wide(k int) (value.Int128, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.wides)) {
		return col.wides[i], false
	}
	return slowly(c, col, (*cells.Field).Wide)
}

// Bool returns a bool.
func (c *Cursor) Bool(k int) (v, null bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.ints)) {
		return col.ints[i] != 0, false
	}
	return slowly(c, col, (*cells.Field).Bool)
}

// Date returns a date.
func (c *Cursor) Date(k int) (int64, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.ints)) {
		return col.ints[i], false
	}
	return slowly(c, col, (*cells.Field).Date)
}

// Timestamp returns a timestamp.
func (c *Cursor) Timestamp(k int) (int64, bool) {
	col := &c.columns[k]
	if i := col.slot(c.row); i < uint(len(col.ints)) {
		return col.ints[i], false
	}
	return slowly(c, col, (*cells.Field).Timestamp)
}

// Check notes the fault of a field whose value is not needed.
func (c *Cursor) Check(k int) {
	col := &c.columns[k]
	if col.slot(c.row) >= uint(col.direct.len()) {
		slowly(c, col, func(f *cells.Field, b *engine.Block, cell cells.Cell) (struct{}, bool) {
			f.Check(b, cell)
			return struct{}{}, false
		})
	}
}

// Text returns a value as text, whatever the field's type. Bytes that are not UTF-8 are given as \xE9.
func (c *Cursor) Text(k int) (string, bool) {
	col := &c.columns[k]
	if col.slots[c.row] == pages.Null {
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

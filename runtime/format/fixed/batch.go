package fixed

import (
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/format/internal/strips"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// outline is what all the columns of a batch have in common.
type outline struct {
	rows []row
	// These have a bit for each row, for each that is not plain, and for each that is malformed.
	all, examined, flawed uint64
	// shortest is the size of the shortest plain row.
	shortest uint32
}

// Fill implements [format.Cursor].
func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	c.first = first
	o := outline{rows: c.rows[first:][:batch.Rows], all: 1<<batch.Rows - 1, shortest: math.MaxUint32}
	for at, r := range o.rows {
		if c.plain[at&63] = (scan.Record{Start: r.start, Size: r.plain}); r.plain != 0 {
			o.shortest = min(o.shortest, r.plain)
			continue
		}
		o.examined |= 1 << at
		if c.examine(r, &c.examined[at]); c.isFlawed(at) {
			o.flawed |= 1 << at
		}
	}
	for _, k := range fields {
		c.fillColumn(&o, &c.columns[k], &batch.Columns[k])
		pending |= batch.Columns[k].Pending
	}
	if c.gaps != nil {
		return o.all
	}
	return pending | o.flawed
}

// fillColumn reads one field of every row of the batch.
func (c *cursor) fillColumn(o *outline, col *column, into *format.Column) {
	isString := into.Kind == format.String
	if isString && !col.asItIs || into.Kind == format.Bytes {
		into.Pending = o.all
		return
	}
	empty := c.trim(o.rows, col) &^ o.examined
	into.Nulls, into.Pending = 0, o.flawed
	s := strips.New(c.chunk.buffer, c.pairs[:])
	if isString {
		for i := range o.rows {
			into.Texts[i&63] = s.Text(uint32(2 * i))
		}
		into.Nulls = empty
	} else {
		if int64(o.shortest) < int64(col.End()) {
			into.Pending |= endInside(o.rows, col)
		}
		c.fillValues(s, len(o.rows), o.all&^(empty|o.examined|into.Pending), col, into)
		strips.Clear(into, empty)
	}
	for left := o.examined &^ o.flawed; left != 0; left &= left - 1 {
		if at := bits.TrailingZeros64(left); !c.fillExamined(col, into, at) {
			into.Pending |= 1 << at
		}
	}
	if col.readsEmpty {
		into.Pending |= into.Nulls
	}
}

// fillValues reads the plain cells that are wanted, of any type but a string.
func (c *cursor) fillValues(s strips.Strip, rows int, wanted uint64, col *column, into *format.Column) {
	odd := wanted
	switch n := col.respelled; {
	case n != nil && n.limit > 0 && col.Direct && n.sign != spec.LeadingOverpunch:
		odd &^= n.fill(c.chunk.buffer, &c.pairs, rows, into)
	case n != nil:
	case into.Kind == format.Int && col.Direct:
		odd &^= c.pairs.ReadDigits(c.chunk.buffer, rows, 0, &into.Ints)
	default:
		odd = c.parser.Read(s, strips.PairRows[:rows], wanted, &col.Column, into)
	}
	for ; odd != 0; odd &= odd - 1 {
		if at := bits.TrailingZeros64(odd); !col.readUsual(s.Text(uint32(2*at)), into, at) {
			into.Pending |= 1 << at
		}
	}
}

// readUsual is [cells.Field.ReadUsual] for a trimmed cell that is not empty.
func (col *column) readUsual(text string, into *format.Column, at int) bool {
	if col.respelled != nil {
		return col.respelled.readUsual(text, &col.Column, into, at)
	}
	return col.ReadUsual(text, col.Point, col.Unseen, into, at)
}

// fillExamined reports whether it has read the cell of a row that is not plain.
func (c *cursor) fillExamined(col *column, into *format.Column, at int) bool {
	text, filled := c.cell(&col.Slot, col.index, at)
	if text = value.Trim(trimNULs(text)); into.Kind != format.String {
		return filled == col.Width && text != "" && col.readUsual(text, into, at)
	}
	into.Texts[at] = text
	into.SetNull(at, text == "")
	return true
}

// trim sets the pairs to a column's cells without their blanks, and returns a bit for each that is empty. A row that
// is not plain seems to have nothing.
func (c *cursor) trim(rows []row, col *column) (empty uint64) {
	if col.Width > scan.BlankWindow {
		return c.trimWide(rows, col)
	}
	pairs := (*[len(c.pairs)]uint32)(&c.pairs)
	return c.chunk.blanks.Trim(pairs, c.plain[:len(rows)], uint32(col.Start-1), uint32(col.Width))
}

func (c *cursor) trimWide(rows []row, col *column) (empty uint64) {
	for i, r := range rows {
		start, end := r.start+min(uint32(col.Start-1), r.plain), r.start+min(uint32(col.End()), r.plain)
		for end > start {
			step := min(end-start, scan.BlankWindow)
			filled := c.chunk.blanks.Filled(end-step) & (1<<step - 1)
			if end -= step - uint32(bits.Len64(filled)); filled != 0 {
				break
			}
		}
		for start < end && c.chunk.buffer[start] == ' ' {
			start++
		}
		if c.pairs.Set(i, start, end); start == end {
			empty |= 1 << i
		}
	}
	return empty
}

// endInside returns a bit for each plain row that has only part of a column.
func endInside(rows []row, col *column) (found uint64) {
	for i, r := range rows {
		if r.plain-uint32(col.Start) < uint32(col.Width-1) {
			found |= 1 << i
		}
	}
	return found
}

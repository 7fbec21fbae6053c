package database

import (
	"context"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Cursor is a worker's handle on a [Reader]. Its getters take the index of a field, and return its value in the
// current row and whether that is null. Strings last until the block is committed.
type Cursor struct {
	reader *Reader
	block  *engine.Block
	fields []cells.Field
	// direct is set for each field whose value is whatever a fast parser reads.
	direct []bool

	chunk record.Encoder
	data  []byte
	// first is the number of rows before the block.
	first    int64
	all, row []cells.Cell
	// strays has an entry for each row, if the reader looks for any.
	strays []stray
}

// Attach makes the reader the source of a worker's block.
func (r *Reader) Attach(b *engine.Block) *Cursor {
	c := &Cursor{reader: r, block: b, fields: r.fields}
	for _, f := range r.fields {
		c.direct = append(c.direct, f.Direct() && f.Format == "")
	}
	halted, stop := untilHalted(b)
	context.AfterFunc(halted, r.cancel)
	b.OnEnd(stop)
	b.ReadFrom(c.next)
	b.LocateWith(func(row int) engine.Origin { return engine.Origin{File: c.File(), Line: c.Line(row)} })
	return c
}

func (c *Cursor) next() bool {
	if !c.reader.dispenser.Take(c.block, c.take) {
		return false
	}
	var chunk record.Decoder
	chunk.Reset(c.data)
	c.all, c.strays = c.all[:0], c.strays[:0]
	for range c.block.Rows {
		for range c.fields {
			text, null := chunk.String()
			c.all = append(c.all, cells.Cell{Text: text, Quoted: !null, KeepEmpty: !null})
		}
		if c.reader.strays != nil {
			c.strays = append(c.strays, takeStray(&chunk))
		}
	}
	return true
}

func (c *Cursor) take() (rows int, err error) {
	r := c.reader
	if r.spool != nil {
		rows, c.data, err = r.spool.Pop(c.data)
	} else {
		rows, err = r.fetch(&c.chunk)
		c.data = c.chunk.Bytes()
	}
	c.first, c.block.Bytes = r.taken, int64(rows)
	r.taken += int64(rows)
	return rows, err
}

// Seek moves to a row of the block.
func (c *Cursor) Seek(row int) {
	c.block.At(row)
	c.row = c.all[row*len(c.fields):][:len(c.fields)]
	if row < len(c.strays) && c.strays[row].name != "" {
		c.refuseStray(c.strays[row])
	}
}

// String returns a string, which is not trimmed unless the field says so.
func (c *Cursor) String(k int) (string, bool) {
	if text := c.row[k].Text; !utf8.ValidString(text) {
		c.block.Fault(c.fields[k].Name, "BAD_ENCODING", text,
			"is not UTF-8 text; if it is not meant to be, declare the field as bytes")
		return "", true
	}
	return c.fields[k].String(c.block, c.row[k])
}

// Bytes returns bytes.
func (c *Cursor) Bytes(k int) (string, bool) { return c.fields[k].Bytes(c.block, c.row[k]) }

// Int returns an int.
func (c *Cursor) Int(k int) (int64, bool) {
	if v, ok := value.FastInt(c.row[k].Text); ok && c.direct[k] {
		return v, false
	}
	return c.fields[k].Int(c.block, c.row[k])
}

// Float returns a float.
func (c *Cursor) Float(k int) (float64, bool) {
	if v, ok := value.FastFloat(c.row[k].Text, c.fields[k].Point(c.block)); ok && c.direct[k] {
		return v, false
	}
	return c.fields[k].Float(c.block, c.row[k])
}

// Decimal returns a decimal of up to 18 digits.
func (c *Cursor) Decimal(k int) (int64, bool) {
	t := &c.fields[k].Type
	if v, ok := value.FastDecimal(c.row[k].Text, c.fields[k].Point(c.block), t.Precision, t.Scale); ok && c.direct[k] {
		return v, false
	}
	return c.fields[k].Decimal(c.block, c.row[k])
}

// Wide returns a decimal of over 18 digits.
func (c *Cursor) Wide(k int) (value.Int128, bool) { return c.fields[k].Wide(c.block, c.row[k]) }

// Bool returns a bool.
func (c *Cursor) Bool(k int) (v, null bool) { return c.fields[k].Bool(c.block, c.row[k]) }

// Date returns a date.
func (c *Cursor) Date(k int) (int64, bool) {
	if v, ok := value.FastDate(c.row[k].Text); ok && c.direct[k] {
		return v, false
	}
	return c.fields[k].Date(c.block, c.row[k])
}

// Timestamp returns a timestamp.
func (c *Cursor) Timestamp(k int) (int64, bool) { return c.fields[k].Timestamp(c.block, c.row[k]) }

// Check notes the fault of a field whose value is not needed.
func (c *Cursor) Check(k int) {
	if c.fields[k].Type.Kind == spec.String {
		c.String(k)
	} else {
		c.fields[k].Check(c.block, c.row[k])
	}
}

// Text returns a cell as the database spells it.
func (c *Cursor) Text(k int) (string, bool) { return c.row[k].Text, !c.row[k].KeepEmpty }

// File returns "query", or "table" and its name.
func (c *Cursor) File() string { return c.reader.source }

// Line returns the place of a row of the block in the result. The first is 1.
func (c *Cursor) Line(row int) int64 {
	if row < 0 {
		return 0
	}
	return c.first + int64(row) + 1
}

// Record returns "": the rows have no raw text.
func (c *Cursor) Record(int) string { return "" }

// Header returns "".
func (c *Cursor) Header() string { return "" }

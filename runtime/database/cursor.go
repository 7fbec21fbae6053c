package database

import (
	"context"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	format.RowByRow
	format.NoRecords
	reader *Reader
	block  *engine.Block
	fields []cells.Field

	records record.Encoder
	data    []byte
	// first is the number of rows before the block.
	first    int64
	all, row []cells.Cell
	// strays has an entry for each row, if the reader looks for any.
	strays []stray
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
	var records record.Decoder
	records.Reset(c.data)
	c.all, c.strays = c.all[:0], c.strays[:0]
	for range c.block.Rows {
		for range c.fields {
			text, null := records.String()
			c.all = append(c.all, cells.Cell{Text: text, Quoted: !null, KeepEmpty: !null})
		}
		if c.reader.strays != nil {
			c.strays = append(c.strays, takeStray(&records))
		}
	}
	return true
}

func (c *cursor) take() (rows int, err error) {
	r := c.reader
	if r.spool != nil {
		rows, c.data, err = r.spool.Pop(c.data)
	} else {
		rows, err = r.fetch(&c.records)
		c.data = c.records.Bytes()
	}
	c.first, c.block.Bytes = r.taken, int64(rows)
	r.taken += int64(rows)
	return rows, err
}

func (c *cursor) MoveTo(row int) {
	c.row = c.all[row*len(c.fields):][:len(c.fields)]
	if row < len(c.strays) && c.strays[row].name != "" {
		c.refuseStray(c.strays[row])
	}
}

func (c *cursor) Read(k int, into *format.Column, at int) {
	f, text := &c.fields[k], c.row[k].Text
	if into.Kind == format.String && !utf8.ValidString(text) {
		c.block.Fault(f.Name, "BAD_ENCODING", text,
			"is not UTF-8 text; if it is not meant to be, declare the field as bytes")
		into.Clear(at)
	} else if !f.ReadUsual(text, f.Point(), f.Unseen(c.block), into, at) {
		f.Read(c.block, c.row[k], into, at)
	}
}

// Text returns a cell as the database gave it.
func (c *cursor) Text(k int) (string, bool) { return c.row[k].Text, !c.row[k].KeepEmpty }

// File returns "query", or "table" and its name.
func (c *cursor) File() string { return c.reader.source }

// Line returns the place of a row of the block in the result. The first is 1.
func (c *cursor) Line(row int) int64 {
	return c.first + int64(row) + 1
}

package database

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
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

// SQLite keeps a type with each value, so that one column can hold 1, '1' and x'31'. A field would make the same of all
// three. So a value of another type than its field's is a row error. It is called a stray.

// strays says which types of value are strays in a column.
type strays struct{ text, number, blob, longInt bool }

// findStrays lets a field convert a column that has no value of its own type, since no two values then become one.
func (r *Reader) findStrays(ctx context.Context, session driver.Session, table *driver.Table, places []int) error {
	r.strays = make([]strays, len(places))
	for k, place := range places {
		column, kind := &table.Columns[place], r.fields[k].Type.Kind
		var own string
		var others strays
		switch kind {
		case spec.String:
			own, others = "'text'", strays{number: true, blob: true}
		case spec.Bytes:
			own, others = "'blob'", strays{text: true, number: true}
		case spec.Int, spec.Float, spec.Decimal:
			own, others = "'integer', 'real'", strays{text: true, blob: true, longInt: kind == spec.Float}
		}
		if untyped := column.TakesAll || column.Kind == "" && !column.Coerces; !untyped && kind != spec.Bytes {
			// The column itself turns text and numbers into each other.
			r.strays[k] = strays{blob: true, longInt: others.longInt && column.Kind == ""}
			continue
		}
		if own == "" {
			continue
		}
		found, err := driver.Ask(ctx, session, fmt.Sprintf("SELECT 1 FROM %s WHERE typeof(%s) IN (%s) LIMIT 1",
			table.Quoted(r.driver.Quote), r.driver.Quote(column.Name), own))
		if err != nil {
			return err
		}
		if found != nil {
			r.strays[k] = others
		}
	}
	return nil
}

// name returns what to call a cell if it is a stray, and else "".
func (s strays) name(stored spec.Kind, cell []byte) string {
	switch {
	case cell == nil:
		return ""
	case stored == spec.String && s.text:
		return "text"
	case stored == spec.Bytes && s.blob:
		return "a blob"
	case (stored == spec.Int || stored == spec.Float) && s.number:
		return "a number"
	case stored == spec.Int && s.longInt && !fitsFloat(cell):
		return "an integer that a float would round"
	}
	return ""
}

func fitsFloat(digits []byte) bool {
	const most = 1 << 53
	n, ok := value.FastInt(value.View(digits))
	return ok && -most <= n && n <= most
}

// stray is the first such cell of a row. Its name, such as "a blob", is empty if the row has none.
type stray struct {
	field int
	name  string
}

// putStray ends a row with its first stray.
func (r *Reader) putStray(records *record.Encoder, row [][]byte) {
	for k, place := range r.places {
		if name := r.strays[k].name(r.result.Stored(place), row[place]); name != "" {
			records.Int(int64(k), false)
			records.String(name, false)
			return
		}
	}
	records.Int(0, true)
}

func takeStray(records *record.Decoder) stray {
	field, none := records.Int()
	if none {
		return stray{}
	}
	name, _ := records.String()
	return stray{int(field), name}
}

func (c *cursor) refuseStray(s stray) {
	c.block.Fault(c.fields[s.field].Name, "MIXED_TYPES", c.row[s.field].Text, "is stored as "+s.name+
		", and the field has another type; to convert it, read a query with a CAST of the column")
	c.block.Seal()
}

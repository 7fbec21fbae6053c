package database

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Encoder is a worker's handle on a [Writer]. One loop gives it the rows, and after Resolve the next calls Check.
// It has a column for each field, and then one for the field that chooses the table, if there is one.
type Encoder struct {
	*format.Output
	rows  blockRows
	block *engine.Block
	// session has the block's rows, and cut says that the run ends inside the block.
	session driver.Session
	cut     bool
}

// Attach returns a worker's handle.
func (w *Writer) Attach(b *engine.Block) *Encoder {
	e := &Encoder{rows: blockRows{Writer: w}, block: b}
	columns := w.options.Fields
	if split := w.options.Split; split.Field != "" {
		columns = append(slices.Clip(columns), spec.Field{Type: split.Type})
	}
	e.Output = format.NewOutput(b, w.step, columns, 0, e)
	b.OnReset(func() { e.rows.values = e.rows.values[:0] })
	if w.spool != nil {
		b.OnCommit(w.step, e.setAside)
	} else {
		b.OnCommit(w.step, e.commit)
	}
	return e
}

// Encode implements [format.Encoder].
func (e *Encoder) Encode(rows *format.Batch) {
	for at := range rows.Rows {
		for k := range rows.Columns {
			e.rows.values = append(e.rows.values, e.valueOf(k, &rows.Columns[k], at))
		}
	}
}

func (e *Encoder) valueOf(k int, column *format.Column, at int) driver.Value {
	if column.Null(at) {
		return driver.Value{}
	}
	switch column.Kind {
	case format.String:
		if e.rows.spool != nil {
			return driver.Value{Kind: driver.String, Text: escapeBytes(column.Texts[at])}
		}
		return driver.Value{Kind: driver.String, Text: column.Texts[at]}
	case format.Bytes:
		return driver.Value{Kind: driver.Bytes, Text: column.Texts[at]}
	case format.Float:
		return driver.FloatValue(column.Floats[at])
	case format.Decimal:
		return e.decimal(k, value.Widen(column.Ints[at]))
	case format.Wide:
		return e.decimal(k, column.Wides[at])
	case format.Bool:
		return driver.Whole(driver.Bool, value.BoolToInt(column.Bools[at]))
	case format.Date:
		return driver.Whole(driver.Date, column.Ints[at])
	case format.Timestamp:
		return driver.Whole(driver.Timestamp, column.Ints[at])
	}
	return driver.Whole(driver.Int, column.Ints[at])
}

func (e *Encoder) decimal(k int, v value.Int128) driver.Value {
	return driver.Value{Kind: driver.Decimal, Number: v, Scale: uint8(e.rows.options.Fields[k].Type.Scale)}
}

// Resolve sends the block's rows, after those of the blocks before it.
func (e *Encoder) Resolve() {
	e.Flush()
	var err error
	switch b := &e.rows; {
	case b.spool != nil:
		b.start()
		_, err = b.prepare(nil)
	case e.block.Replaying():
		e.cut = true
	default:
		err = e.deliver()
	}
	if err != nil {
		e.block.Abandon(e.rows.step, err)
	}
}

// Check reports whether the table has left out the block's ith row. Unless a trigger has dropped it, or the step
// ignores such rows, it also notes the fault on the block.
func (e *Encoder) Check(i int) (refused bool) {
	f := e.rows.faults[i]
	if f != nil && f != dropped && e.rows.options.Refused != spec.RefusedIgnored {
		f.noteOn(e.block)
	}
	return f != nil
}

package database

import (
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Encoder is a worker's handle on a [Writer]. One loop gives it the rows, and after Resolve the next calls Check.
//
// A row is one call for each field, in order, and then one for the field that chooses the table, if there is one.
// Each call takes the index of the field, its value, and whether that is null.
type Encoder struct {
	batch batch
	block *engine.Block
	// session has the block's rows, and cut says that the run ends inside the block.
	session driver.Session
	cut     bool
}

// Attach returns a worker's handle.
func (w *Writer) Attach(b *engine.Block) *Encoder {
	e := &Encoder{batch: batch{Writer: w}, block: b}
	b.OnReset(func() { e.batch.values = e.batch.values[:0] })
	if w.spool != nil {
		b.OnCommit(w.step, e.setAside)
	} else {
		b.OnCommit(w.step, e.settle)
	}
	return e
}

func (e *Encoder) add(v driver.Value, null bool) {
	if null {
		v = driver.Value{}
	}
	e.batch.values = append(e.batch.values, v)
}

// String writes a string.
func (e *Encoder) String(_ int, v string, null bool) {
	if e.batch.spool != nil {
		v = escapeBytes(v)
	}
	e.add(driver.Value{Kind: driver.String, Text: v}, null)
}

// Bytes writes bytes.
func (e *Encoder) Bytes(_ int, v string, null bool) {
	e.add(driver.Value{Kind: driver.Bytes, Text: v}, null)
}

// Int writes an int.
func (e *Encoder) Int(_ int, v int64, null bool) { e.add(driver.Whole(driver.Int, v), null) }

// Float writes a float.
func (e *Encoder) Float(_ int, v float64, null bool) { e.add(driver.FloatValue(v), null) }

// Decimal writes a decimal of up to 18 digits.
func (e *Encoder) Decimal(k int, v int64, null bool) { e.Wide(k, value.Widen(v), null) }

// Wide writes a decimal of over 18 digits.
func (e *Encoder) Wide(k int, v value.Int128, null bool) {
	e.add(driver.Value{Kind: driver.Decimal, Number: v, Scale: uint8(e.batch.options.Fields[k].Type.Scale)}, null)
}

// Bool writes a bool.
func (e *Encoder) Bool(_ int, v, null bool) {
	e.add(driver.Whole(driver.Bool, value.BoolToInt(v)), null)
}

// Date writes a date.
func (e *Encoder) Date(_ int, v int64, null bool) { e.add(driver.Whole(driver.Date, v), null) }

// Timestamp writes a timestamp.
func (e *Encoder) Timestamp(_ int, v int64, null bool) {
	e.add(driver.Whole(driver.Timestamp, v), null)
}

// End finishes a row.
func (e *Encoder) End() {}

// Resolve sends the block's rows, after those of the blocks before it.
func (e *Encoder) Resolve() {
	var err error
	switch b := &e.batch; {
	case b.spool != nil:
		b.start()
		_, err = b.prepare(nil)
	case e.block.Replaying():
		e.cut = true
	default:
		err = e.deliver()
	}
	if err != nil {
		e.block.Abandon(e.batch.step, err)
	}
}

// Check reports whether the table has left out the block's ith row. Unless a trigger has dropped it, or the step
// ignores such rows, it also notes the fault on the block.
func (e *Encoder) Check(i int) (refused bool) {
	f := e.batch.faults[i]
	if f != nil && f != dropped && e.batch.options.Refused != spec.RefusedIgnored {
		f.noteOn(e.block)
	}
	return f != nil
}

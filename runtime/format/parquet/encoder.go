package parquet

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Encoder is a worker's handle on a [Writer]. A row is one call for each field, in order, and then End. Each call
// takes the index of the field, its value, and whether that is null.
type Encoder struct {
	// records holds the block's rows end to end, and ends says where each ends.
	records record.Encoder
	ends    []int

	writer    *Writer
	block     *engine.Block
	stretches []stretch
	keys      []byte
}

// stretch is a run of rows that go to one file. It ends where the next starts.
type stretch struct {
	firstRow int
	key      []byte
}

// Attach returns a worker's handle.
func (w *Writer) Attach(b *engine.Block) *Encoder {
	e := &Encoder{writer: w, block: b}
	e.reset()
	b.OnReset(e.reset)
	b.OnCommit(w.step, e.commit)
	return e
}

func (e *Encoder) reset() {
	e.records.Reset()
	e.ends, e.keys, e.stretches = e.ends[:0], e.keys[:0], append(e.stretches[:0], stretch{})
}

// Route gives the values that fill the holes of the path. It is called before a row.
func (e *Encoder) Route(values ...string) {
	at := len(e.keys)
	e.keys = outputs.AppendKey(e.keys, values...)
	if bytes.Equal(e.stretches[len(e.stretches)-1].key, e.keys[at:]) {
		e.keys = e.keys[:at]
	} else {
		e.stretches = append(e.stretches, stretch{len(e.ends), e.keys[at:]})
	}
}

// String writes a string.
func (e *Encoder) String(_ int, v string, null bool) { e.records.String(v, null) }

// Bytes writes bytes.
func (e *Encoder) Bytes(_ int, v string, null bool) { e.records.String(v, null) }

// Int writes an int.
func (e *Encoder) Int(_ int, v int64, null bool) { e.records.Int(v, null) }

// Float writes a float.
func (e *Encoder) Float(_ int, v float64, null bool) { e.records.Float(v, null) }

// Decimal writes a decimal of up to 18 digits.
func (e *Encoder) Decimal(_ int, v int64, null bool) { e.records.Int(v, null) }

// Wide writes a decimal of over 18 digits.
func (e *Encoder) Wide(_ int, v value.Int128, null bool) { e.records.Wide(v, null) }

// Bool writes a bool.
func (e *Encoder) Bool(_ int, v, null bool) { e.records.Bool(v, null) }

// Date writes a date.
func (e *Encoder) Date(_ int, v int64, null bool) { e.records.Int(v, null) }

// Timestamp writes a timestamp.
func (e *Encoder) Timestamp(_ int, v int64, null bool) { e.records.Int(v, null) }

// End finishes a row.
func (e *Encoder) End() { e.ends = append(e.ends, len(e.records.Bytes())) }

func (e *Encoder) commit() error {
	w := e.writer
	e.stretches = append(e.stretches, stretch{firstRow: len(e.ends)})
	e.block.Enter(&w.turnstile)
	start := 0
	for i, next := range e.stretches[1:] {
		s := e.stretches[i]
		if ends := e.ends[s.firstRow:next.firstRow]; len(ends) > 0 {
			if err := w.add(s.key, e.records.Bytes(), start, ends); err != nil {
				return err
			}
			start = ends[len(ends)-1]
		}
	}
	e.block.Leave(&w.turnstile)
	return nil
}

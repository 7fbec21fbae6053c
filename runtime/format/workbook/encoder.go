package workbook

import (
	"bytes"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// encoder holds the rows that one worker has made of its block.
type encoder struct {
	*Writer
	block     *engine.Block
	text      []byte
	keys      []byte
	stretches []stretch
	seen      []extent
	// garbled is the first field with a text that is not UTF-8.
	garbled *column
}

// stretch is a run of rows that go to one file.
type stretch struct {
	key  []byte
	end  int
	rows int64
}

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	e := &encoder{Writer: w, block: b, seen: make([]extent, len(w.columns))}
	out := format.NewOutput(b, w.step, w.options.Fields, len(w.options.Holes), e)
	b.OnReset(func() {
		e.text, e.keys, e.stretches, e.garbled = e.text[:0], e.keys[:0], e.stretches[:0], nil
		clear(e.seen)
	})
	w.OnCommit(b, w.step, e.commit, func() exchange.Records { return e.ship })
	return out
}

// Encode implements [format.Encoder].
func (e *encoder) Encode(batch *format.Batch) {
	text := e.text
	for at := range batch.Rows {
		text = append(text, startOfRow...)
		for k := range e.columns {
			switch c, from := &e.columns[k], &batch.Columns[k]; {
			case from.Null(at):
			case from.Kind == format.String:
				var width int
				text, width = appendText(append(text, c.start...), from.Texts[at])
				text = append(text, endOfText...)
				e.seen[k].include(float64(width))
				if width < 0 && e.garbled == nil {
					e.garbled = c
				}
			default:
				text = c.appendValue(text, from, at, e.zone, &e.seen[k])
			}
		}
		text = append(text, endOfRow...)
		s := e.route(batch.Columns[len(e.columns):], at)
		s.end, s.rows = len(text), s.rows+1
	}
	e.text = text
}

// route returns the stretch of a row, given the texts that fill the holes of the path.
func (e *encoder) route(holes []format.Column, at int) *stretch {
	start := len(e.keys)
	for k := range holes {
		e.keys = outputs.AppendKey(e.keys, holes[k].Texts[at])
	}
	if n := len(e.stretches); n > 0 && bytes.Equal(e.stretches[n-1].key, e.keys[start:]) {
		e.keys = e.keys[:start]
	} else {
		e.stretches = append(e.stretches, stretch{key: e.keys[start:]})
	}
	return &e.stretches[len(e.stretches)-1]
}

func (e *encoder) eachStretch(visit func(key, text []byte, rows int64) error) error {
	if e.garbled != nil {
		return fmt.Errorf("the field %q holds bytes that are not UTF-8 text, which a workbook cannot hold",
			e.garbled.Name)
	}
	start := 0
	for _, s := range e.stretches {
		if err := visit(s.key, e.text[start:s.end], s.rows); err != nil {
			return err
		}
		start = s.end
	}
	return nil
}

func (e *encoder) commit() error {
	e.block.Enter(&e.turnstile)
	if err := e.eachStretch(e.add); err != nil {
		return err
	}
	for k, seen := range e.seen {
		e.extents[k].include(seen.low)
		e.extents[k].include(seen.high)
	}
	for _, f := range e.full {
		e.block.Later(func() error { return f.pack(e.space) })
	}
	e.full = e.full[:0]
	e.block.Leave(&e.turnstile)
	return nil
}

// ship gives a record for each stretch, and then one of no rows that has the extents.
func (e *encoder) ship(add func(label, text []byte) error) error {
	var label record.Encoder
	err := e.eachStretch(func(key, text []byte, rows int64) error {
		label.Reset()
		label.Int(rows, false)
		label.String(string(key), false)
		return add(label.Bytes(), text)
	})
	if err != nil || len(e.stretches) == 0 {
		return err
	}
	label.Reset()
	label.Int(0, false)
	for _, seen := range e.seen {
		label.Float(seen.low, false)
		label.Float(seen.high, false)
	}
	return add(label.Bytes(), nil)
}

// receive takes a record that a shard has shipped.
func (w *Writer) receive(labelled, text []byte) error {
	var label record.Decoder
	label.Reset(labelled)
	if rows, _ := label.Int(); rows > 0 {
		key, _ := label.String()
		return w.add([]byte(key), text, rows)
	}
	for k := range 2 * len(w.extents) {
		end, _ := label.Float()
		w.extents[k/2].include(end)
	}
	return nil
}

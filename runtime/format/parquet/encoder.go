package parquet

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// encoder is the [format.Encoder] of a [Writer].
type encoder struct {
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

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	e := &encoder{writer: w, block: b}
	out := format.NewOutput(b, w.step, w.output.Fields, len(w.output.Holes), e)
	e.reset()
	b.OnReset(e.reset)
	w.OnCommit(b, w.step, e.commit, func() exchange.Records { return e.ship })
	return out
}

func (e *encoder) reset() {
	e.records.Reset()
	e.ends, e.keys, e.stretches = e.ends[:0], e.keys[:0], append(e.stretches[:0], stretch{})
}

// route sends the next row to the file that the texts in its place of some columns choose.
func (e *encoder) route(holes []format.Column, place int) {
	at := len(e.keys)
	for k := range holes {
		e.keys = outputs.AppendKey(e.keys, holes[k].Texts[place])
	}
	if bytes.Equal(e.stretches[len(e.stretches)-1].key, e.keys[at:]) {
		e.keys = e.keys[:at]
	} else {
		e.stretches = append(e.stretches, stretch{len(e.ends), e.keys[at:]})
	}
}

func (e *encoder) Encode(batch *format.Batch) {
	width := len(e.writer.output.Fields)
	fields, holes := batch.Columns[:width], batch.Columns[width:]
	for at := range batch.Rows {
		if len(holes) > 0 {
			e.route(holes, at)
		}
		for k := range fields {
			switch values := &fields[k]; values.Kind {
			case format.String, format.Bytes:
				e.records.String(values.Texts[at], values.Null(at))
			case format.Float:
				e.records.Float(values.Floats[at], values.Null(at))
			case format.Wide:
				e.records.Wide(values.Wides[at], values.Null(at))
			case format.Bool:
				e.records.Bool(values.Bools[at], values.Null(at))
			default:
				e.records.Int(values.Ints[at], values.Null(at))
			}
		}
		e.ends = append(e.ends, len(e.records.Bytes()))
	}
}

func (e *encoder) commit() error {
	e.block.Enter(&e.writer.turnstile)
	if err := e.eachStretch(e.writer.add); err != nil {
		return err
	}
	e.block.Leave(&e.writer.turnstile)
	return nil
}

func (e *encoder) ship(add func(key, value []byte) error) error {
	return e.eachStretch(func(key, records []byte, start int, ends []int) error {
		for _, end := range ends {
			if err := add(key, records[start:end]); err != nil {
				return err
			}
			start = end
		}
		return nil
	})
}

// eachStretch visits those that have rows. The rows start at an offset of the records, and each has its end.
func (e *encoder) eachStretch(visit func(key, records []byte, start int, ends []int) error) error {
	e.stretches = append(e.stretches, stretch{firstRow: len(e.ends)})
	start := 0
	for i, next := range e.stretches[1:] {
		s := e.stretches[i]
		if ends := e.ends[s.firstRow:next.firstRow]; len(ends) > 0 {
			if err := visit(s.key, e.records.Bytes(), start, ends); err != nil {
				return err
			}
			start = ends[len(ends)-1]
		}
	}
	return nil
}

package parquet

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// encoder is the [format.Encoder] of a [Writer].
type encoder struct {
	writer *Writer
	block  *engine.Block
	// strips holds those of the block end to end, and keys the key of the file of each, after its length.
	strips, keys []byte

	weights [format.BatchRows]int
	key     []byte
}

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	e := &encoder{writer: w, block: b}
	out := format.NewOutput(b, w.step, w.output.Fields, len(w.output.Holes), e)
	b.OnReset(func() { e.strips, e.keys = e.strips[:0], e.keys[:0] })
	w.OnCommit(b, w.step, e.commit, func() exchange.Records { return e.each })
	return out
}

// Encode makes strips of each run of rows that go to one file.
func (e *encoder) Encode(batch *format.Batch) {
	width := len(e.writer.output.Fields)
	fields, holes := batch.Columns[:width], batch.Columns[width:]
	pages.Weigh(&e.weights, fields, batch.Rows)
	for from, to := 0, 0; from < batch.Rows; {
		if from == to {
			to = from + 1
			for to < batch.Rows && sameFile(holes, from, to) {
				to++
			}
			e.key = e.key[:0]
			for k := range holes {
				e.key = outputs.AppendKey(e.key, holes[k].Texts[from])
			}
		}
		var rows int
		e.strips, rows = pages.AppendStrip(e.strips, fields, from, e.weights[from:to])
		e.keys = append(binary.LittleEndian.AppendUint32(e.keys, uint32(len(e.key))), e.key...)
		from += rows
	}
}

func sameFile(holes []format.Column, a, b int) bool {
	for k := range holes {
		if holes[k].Texts[a] != holes[k].Texts[b] {
			return false
		}
	}
	return true
}

func (e *encoder) commit() error {
	e.block.Enter(&e.writer.turnstile)
	if err := e.each(e.writer.add); err != nil {
		return err
	}
	e.block.Leave(&e.writer.turnstile)
	return nil
}

func (e *encoder) each(visit func(key, strip []byte) error) error {
	for strips, keys := e.strips, e.keys; len(strips) > 0; {
		size, keyEnd := pages.Strip(strips).Len(), 4+binary.LittleEndian.Uint32(keys)
		if err := visit(keys[4:keyEnd], strips[:size]); err != nil {
			return err
		}
		strips, keys = strips[size:], keys[keyEnd:]
	}
	return nil
}

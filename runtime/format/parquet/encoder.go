package parquet

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// encoder is the [format.Encoder] of a [Writer].
type encoder struct {
	writer *Writer
	block  *engine.Block
	// strips holds those of the block end to end, and keys the key of the file of each, after its length.
	strips, keys []byte

	// stripRows is the most that the next strip gets.
	stripRows int
	// routed holds the rows of a block that go to several files, until its commit.
	routed routedRows
}

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	e := &encoder{writer: w, block: b, stripRows: 1}
	out := format.NewOutput(b, w.step, w.output.Fields, len(w.output.Holes), e)
	b.OnReset(func() {
		e.strips, e.keys = e.strips[:0], e.keys[:0]
		e.routed.reset()
	})
	w.OnCommit(b, w.step, e.commit, func() exchange.Records {
		e.routed.byFile(e.addStrips)
		return e.each
	})
	return out
}

// Encode implements [format.Encoder].
func (e *encoder) Encode(batch *format.Batch) {
	width := len(e.writer.output.Fields)
	if fields, holes := batch.Columns[:width], batch.Columns[width:]; len(holes) > 0 {
		e.routed.add(fields, holes, batch.Rows)
	} else {
		e.addStrips(nil, fields, batch.Rows)
	}
}

// addStrips takes rows of the file that has a key.
func (e *encoder) addStrips(key []byte, fields []format.Column, rows int) {
	for from := 0; from < rows; {
		from += e.addStrip(key, fields, from, min(rows, from+e.stripRows))
	}
}

// stripBytes is about where a strip ends, since one that a row group ends in is kept twice.
const stripBytes = 64 << 10

// addStrip returns the number of rows that it took, which is 0 if they proved far longer than those before.
func (e *encoder) addStrip(key []byte, fields []format.Column, from, to int) int {
	start := len(e.strips)
	e.strips = pages.AppendStrip(e.strips, fields, from, to)
	size, rows := len(e.strips)-start, to-from
	e.stripRows = min(max(rows*stripBytes/size, 1), format.BatchRows)
	if size > 4*stripBytes && rows > 1 {
		e.strips = e.strips[:start]
		return 0
	}
	e.keys = append(binary.LittleEndian.AppendUint32(e.keys, uint32(len(key))), key...)
	return rows
}

func (e *encoder) commit() error {
	e.routed.byFile(e.addStrips)
	e.block.Enter(&e.writer.turnstile)
	if dataset := e.writer.dataset; dataset != nil && len(e.strips) > 0 {
		if err := dataset.Enter(e.block); err != nil {
			return err
		}
	}
	if err := e.each(e.writer.add); err != nil {
		return err
	}
	e.writer.reuseBuffer()
	e.block.Leave(&e.writer.turnstile)
	e.block.Later(e.writer.jobs.help)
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

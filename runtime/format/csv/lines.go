package csv

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A writer may be given whole lines in place of fields: the raw records of a source, or rows that were formatted
// before they were sorted.

// recordEncoder takes two strings: a raw record, after the raw header of its source. The header is written before the
// first record, and again whenever it changes.
type recordEncoder struct {
	out outputs.Buffer
	*style
	// lacksRecord says that a row of the block had no raw record to write.
	lacksRecord bool
}

func (w *Writer) attachRecords(b *engine.Block) *format.Output {
	e := &recordEncoder{style: &w.style}
	out := format.NewOutput(b, w.step, nil, 2+len(w.output.Holes), e)
	e.out.Attach(w.Sink, b)
	b.OnReset(func() { e.lacksRecord = false })
	b.OnCommit(w.step, e.checkRecords)
	return out
}

func (e *recordEncoder) Encode(batch *format.Batch) {
	headers, records, holes := &batch.Columns[0], &batch.Columns[1], batch.Columns[2:]
	for at, record := range records.Texts[:batch.Rows] {
		e.out.Route(holes, at)
		e.lacksRecord = e.lacksRecord || record == ""
		if !e.noHeader {
			e.out.SetHeader(headers.Texts[at])
		}
		e.out.Bytes = append(append(e.out.Bytes, record...), e.lineEnd...)
		e.out.Rows++
	}
}

func (e *recordEncoder) checkRecords() error {
	if !e.lacksRecord {
		return nil
	}
	return report.Errorf("a row has no source record for original to write, as after a group or from a table; " +
		"remove original, or give the step that rejects such rows an on_error of its own")
}

// Formatter turns rows into the lines that a writer would write, and writes nothing.
type Formatter struct {
	*format.Output
	encoder *encoder
	line    []byte
}

// Formatter returns a worker's formatter.
func (w *Writer) Formatter(b *engine.Block) *Formatter {
	e := &encoder{style: w.style, formatsOnly: true}
	out := &format.Output{Batch: format.NewBatch(w.output.Fields, 0), Encoder: e}
	e.bind(b, &out.Batch)
	return &Formatter{Output: out, encoder: e}
}

// End finishes a row.
func (f *Formatter) End() {
	f.line = f.encoder.appendRow(f.line[:0], f.Rows)
	f.Output.End()
}

// Take returns the line of the row that has just been ended. It lasts until the next has been.
func (f *Formatter) Take() string { return value.View(f.line) }

// lineEncoder takes one string: a line from a [Formatter].
type lineEncoder struct{ outputs.Buffer }

// AttachLines is [Writer.Attach] for lines from a [Formatter].
func (w *Writer) AttachLines(b *engine.Block) *format.Output {
	e := &lineEncoder{}
	out := format.NewOutput(b, w.step, nil, 1, e)
	e.Attach(w.Sink, b)
	return out
}

func (e *lineEncoder) Encode(batch *format.Batch) {
	for _, line := range batch.Columns[0].Texts[:batch.Rows] {
		e.Bytes = append(e.Bytes, line...)
	}
	e.Rows += batch.Rows
}

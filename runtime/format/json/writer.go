package json

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Writer is the [engine.Target] of a write_json step.
type Writer struct {
	sink   *outputs.Sink
	step   int
	layout layout
	fields []cells.Field
}

// NewWriter returns the target of a step. A nil zone is UTC. It touches nothing until Open.
func NewWriter(run *engine.Run, step int, options spec.WriteJSON, zone *value.Zone) *Writer {
	w := &Writer{step: step, fields: cells.Compile(options.Fields, spec.Marks{}, zone, false)}
	root, err := nest(options.Fields)
	if options.Array && options.Append {
		err = errors.New("an array cannot be appended to; set layout: lines")
	}
	if err != nil {
		run.Refuse(step, err)
		return w
	}
	format, before, after := outputs.Format{LineEnd: "\n", CheckOld: checkLines}, "", "\n"
	if options.Array {
		format, before, after = outputs.Format{Header: "[", Joint: len(","), Footer: "\n]\n"}, ",\n", ""
	}
	w.layout, w.sink = newLayout(root, len(w.fields), before, after), outputs.NewSink(run, step, options.Output, format)
	return w
}

// checkLines keeps an append from spoiling an array, or a file of another kind.
func checkLines(start []byte) error {
	if start = bytes.TrimSpace(start); len(start) > 0 && start[0] != '{' {
		return errors.New("it is not JSON Lines in UTF-8; move the file away, or write to another")
	}
	return nil
}

// Open starts the files.
func (w *Writer) Open() error { return w.sink.Open() }

// Finish completes the files, for the run to publish.
func (w *Writer) Finish() error { return w.sink.Finish() }

// Rows returns the number of rows that have reached the files.
func (w *Writer) Rows() int64 { return w.sink.Rows() }

// Ship implements [engine.Shipper].
func (w *Writer) Ship(out *exchange.Outbox) (finish func() error) { return w.sink.Ship(out) }

// Receive implements [engine.Shipper].
func (w *Writer) Receive(in exchange.Inbox) error { return w.sink.Receive(in) }

// Attach returns a worker's handle.
func (w *Writer) Attach(b *engine.Block) *Encoder {
	e := &Encoder{layout: w.layout, fields: w.fields, starts: make([]int, len(w.fields)+1)}
	b.OnReset(func() { e.unwritable = nil })
	b.OnCommit(w.step, func() error {
		if e.unwritable != nil {
			return fmt.Errorf("the field %q holds bytes that are not UTF-8 text, which JSON cannot hold", e.unwritable.Name)
		}
		return nil
	})
	e.out.Attach(w.sink, b)
	return e
}

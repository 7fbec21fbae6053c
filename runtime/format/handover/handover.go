// Package handover holds the steps by which a pipeline hands values to its workflow, and takes rows from it.
package handover

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	// maxBytes bounds the result rows of a run, which stay in memory.
	maxBytes = 64 << 20
	// cellBytes is what a cell or a row costs besides its text.
	cellBytes = 24
)

// Writer is the target of a write_result or set_variables step. It takes every value as text.
type Writer struct {
	run       *engine.Run
	step      int
	fields    []string
	variables bool

	turnstile engine.Turnstile
	rows      [][]string
	bytes     int
}

// NewResult returns the target of a write_result step.
func NewResult(run *engine.Run, step int, fields []string) *Writer {
	return &Writer{run: run, step: step, fields: fields}
}

// NewVariables returns the target of a set_variables step.
func NewVariables(run *engine.Run, step int, names []string) *Writer {
	return &Writer{run: run, step: step, fields: names, variables: true}
}

// Open implements [engine.Target].
func (w *Writer) Open() error { return nil }

// Finish hands the values up. The workflow takes them only if the run does not fail.
func (w *Writer) Finish() error {
	to := w.run.Handover
	if to == nil {
		to = &engine.Handover{}
		w.run.Logf(logs.Detailed, w.step, "no workflow runs this pipeline, so nothing takes the values")
	}
	if !w.variables {
		to.Result = engine.Result{Fields: w.fields, Rows: w.rows}
		return nil
	}
	if to.Variables == nil {
		to.Variables = map[string]string{}
	}
	row := append(w.rows, make([]string, len(w.fields)))[0] // without a row, all are null
	for i, name := range w.fields {
		to.Variables[name] = row[i]
	}
	return nil
}

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	return format.CollectTexts(b, w.step, len(w.fields), &w.turnstile, func(rows [][]*string) error {
		for _, row := range rows {
			w.add(row)
		}
		switch {
		case w.variables && len(w.rows) > 1:
			return engine.InputErrorf("", 0, "set_variables got more than one row; put a group or a limit before it")
		case w.bytes > maxBytes:
			return engine.InputErrorf("", 0, "the result rows pass the limit of %s; hand that many on in a file", report.Bytes(maxBytes))
		}
		return nil
	})
}

// add keeps a row, in which a null becomes empty.
func (w *Writer) add(row []*string) {
	cells := make([]string, len(row))
	for k, text := range row {
		if text != nil {
			cells[k] = *text
		}
		w.bytes += len(cells[k]) + cellBytes
	}
	w.rows, w.bytes = append(w.rows, cells), w.bytes+cellBytes
}

// NewReader returns the source of a read_result step, which has no rows outside a workflow. A nil zone is UTC.
func NewReader(run *engine.Run, step int, fields []spec.Field, zone *value.Zone) *inline.Reader {
	rows := spec.Rows{Fields: fields, File: "result rows"}
	if run.Handover == nil {
		return inline.NewReader(run, step, rows, zone)
	}
	given := run.Handover.Given
	for i, row := range given.Rows {
		cells := make([]*string, len(fields))
		for k, field := range fields {
			// The compiler has checked that the field is there.
			if text := row[slices.Index(given.Fields, cmp.Or(field.Column, field.Name))]; text != "" {
				cells[k] = new(spec.Escape(text)) // a cell is a template
			}
		}
		rows.Cells, rows.Lines = append(rows.Cells, cells), append(rows.Lines, i+1)
	}
	return inline.NewReader(run, step, rows, zone)
}

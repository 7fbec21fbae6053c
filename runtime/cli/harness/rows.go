package harness

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// NewReader returns a source of the rows that a file of the case's folder holds, as the JSON of a [spec.Rows].
// Without a name it gives no rows.
func NewReader(run *engine.Run, step int, name string, zone *value.Zone) *inline.Reader {
	var rows spec.Rows
	if name != "" {
		if err := readJSON(inFolder(run, name), &rows); err != nil {
			run.Refuse(step, err)
		}
	}
	return inline.NewReader(run, step, rows, zone)
}

// Recorder is a target that appends its rows to a file of the case's folder, as a JSON array of arrays of texts.
type Recorder struct {
	path      string
	step      int
	turnstile engine.Turnstile
	rows      [][]*string
}

// NewRecorder returns a recorder of a step's rows.
func NewRecorder(run *engine.Run, step int, name string) *Recorder {
	return &Recorder{path: inFolder(run, name), step: step}
}

// Open implements [engine.Target].
func (r *Recorder) Open() error { return nil }

// Finish writes the rows. They follow those of earlier runs, since a workflow may run a pipeline several times.
func (r *Recorder) Finish() error {
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r.rows), file.Close())
}

// Recording is a worker's handle on a [Recorder].
type Recording struct {
	cells []*string
	rows  [][]*string
}

// Attach returns the worker's handle.
func (r *Recorder) Attach(b *engine.Block) *Recording {
	block := &Recording{}
	b.OnReset(func() { block.rows = nil })
	b.OnCommit(r.step, func() error {
		b.Enter(&r.turnstile)
		defer b.Leave(&r.turnstile)
		r.rows = append(r.rows, block.rows...)
		return nil
	})
	return block
}

// String adds a cell to the current row.
func (r *Recording) String(_ int, text string, null bool) {
	var cell *string
	if !null {
		cell = new(strings.Clone(text))
	}
	r.cells = append(r.cells, cell)
}

// End ends the current row.
func (r *Recording) End() { r.rows, r.cells = append(r.rows, r.cells), nil }

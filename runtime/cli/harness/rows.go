package harness

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// NewReader returns a source of the rows that a file of the case's folder holds, as the JSON of a [spec.Rows].
func NewReader(run *engine.Run, step int, name string, zone *value.Zone) *inline.Reader {
	var rows spec.Rows
	if err := readJSON(inFolder(run, name), &rows); err != nil {
		run.Refuse(step, err)
	}
	return inline.NewReader(run, step, rows, zone)
}

// Recorder is a target that appends its rows to a file of the case's folder, as a JSON array of arrays of texts.
type Recorder struct {
	path      string
	step      int
	columns   int
	turnstile engine.Turnstile
	rows      [][]*string
}

// NewRecorder returns a recorder of a step's rows.
func NewRecorder(run *engine.Run, step int, name string, columns int) *Recorder {
	return &Recorder{path: inFolder(run, name), step: step, columns: columns}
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

// Attach implements [format.Writer].
func (r *Recorder) Attach(b *engine.Block) *format.Output {
	return format.CollectTexts(b, r.step, r.columns, &r.turnstile, func(rows [][]*string) error {
		r.rows = append(r.rows, rows...)
		return nil
	})
}

// Package harness is what the binary of sluice test links: a main function that runs one case, a source of given
// rows, and a target that records rows. It talks to the compiler through files in the case's folder.
package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	// FolderVariable is the environment variable that names the case's folder.
	FolderVariable = "SLUICE_TEST"
	// FolderParam is the parameter by which a pipeline under test knows that folder.
	FolderParam = "run.test"
	// CaseFile holds a [Case] in that folder, as JSON.
	CaseFile = "case.json"
)

// Case is what a run needs besides its command line.
type Case struct {
	// Program is the index of the program to run.
	Program int
	Params  map[string]string
	// Now is zero for the clock.
	Now time.Time
}

// Main runs the program that the case names, and exits.
func Main(programs ...cli.Program) {
	var c Case
	if err := readJSON(filepath.Join(os.Getenv(FolderVariable), CaseFile), &c); err != nil {
		fmt.Fprintln(os.Stderr, "this binary is run by sluice test:", err)
		os.Exit(cli.ExitUsage)
	}
	program := programs[c.Program]
	program.Adjust = func(config *engine.Config) { config.Given, config.Now, config.UnderTest = c.Params, c.Now, true }
	cli.Main(program)
}

func inFolder(run *engine.Run, name string) string {
	return filepath.Join(run.Params.Text(FolderParam), name)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// NewReader returns a source of the rows that a file of the case's folder holds, as the JSON of a [spec.Rows].
func NewReader(run *engine.Run, step int, name string, zone *value.Zone) *Reader {
	var rows spec.Rows
	if err := readJSON(inFolder(run, name), &rows); err != nil {
		run.Refuse(step, err)
	}
	return &Reader{Reader: inline.NewReader(run, step, rows, zone), fields: rows.Fields}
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

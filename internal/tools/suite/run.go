package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/cli/harness"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Runner runs cases, each in a process of its own.
type Runner struct {
	// Binary holds Programs.
	Binary   string
	Programs []*plan.Pipeline
	// Environment and Params are the values of -e and -p.
	Environment string
	Params      map[string]string
	// Update writes golden files in place of comparing with them.
	Update bool
}

// Programs lists the programs of some suites, each once.
func Programs(suites []*Suite) (programs []*plan.Pipeline) {
	for _, s := range suites {
		for _, c := range s.Cases {
			programs = lists.AppendNew(programs, c.Program)
		}
	}
	return programs
}

// caseRun is one run of a case.
type caseRun struct {
	*Case
	result *Result
	// home is the project folder, tests that of the test file, and folder the case's temporary one.
	home, tests, folder string
	updating            bool
}

// Run runs a case. Whatever goes wrong is a failure of that case.
func (r *Runner) Run(ctx context.Context, s *Suite, c *Case) Result {
	started := time.Now()
	t := &caseRun{Case: c, result: &Result{File: s.File, Name: c.Name}, home: s.Home, tests: filepath.Dir(s.File)}
	t.note(c.Pos, r.runCase(ctx, s, t))
	t.result.Seconds = time.Since(started).Seconds()
	return *t.result
}

func (t *caseRun) note(pos diag.Pos, err error) {
	if err != nil {
		t.result.Failures = append(t.result.Failures, fmt.Sprintf("%s:%d: %v", t.result.File, pos.Line, err))
	}
}

func (r *Runner) runCase(ctx context.Context, s *Suite, t *caseRun) error {
	folder, remove, err := interrupt.TempDir("", "sluice-test-")
	if err != nil {
		return err
	}
	defer remove()
	if t.folder, err = filepath.Abs(folder); err != nil {
		return err
	}
	for _, given := range t.Given {
		t.note(given.Pos, t.give(given))
	}
	t.note(t.Pos, t.giveStates())
	if t.result.Failures != nil {
		return nil
	}
	ran, err := r.execute(ctx, s, t)
	if err != nil {
		return err
	}
	for _, o := range t.Actions {
		if got := outcomeOf(ran.Actions, o.Action); got != o.Outcome {
			t.note(o.Pos, fmt.Errorf("the outcome of %s is %s, but %s expected", o.Action, got, o.Outcome))
		}
	}
	if err := t.checkEnding(ran); err != nil {
		return err // differing rows would only hide the cause, and must not be written to golden files
	}
	t.updating = r.Update
	for _, e := range t.Expectations {
		err := t.checkReached(e, ran)
		if err == nil {
			err = t.checkRows(e)
		}
		t.note(e.Pos, err)
	}
	for _, e := range t.ExpectedStates {
		t.note(e.Pos, t.checkState(e, ran))
	}
	for _, o := range t.Outputs {
		t.note(o.Pos, t.checkOutput(o))
	}
	return nil
}

func (r *Runner) execute(ctx context.Context, s *Suite, t *caseRun) (*report.Run, error) {
	params := map[string]string{}
	for _, name := range s.Params {
		if text, given := r.Params[name]; given {
			params[name] = text
		}
	}
	maps.Copy(params, t.Params)
	request := harness.Case{Program: slices.Index(r.Programs, t.Program), Params: params, Now: t.Now}
	if err := t.writeJSON(harness.CaseFile, request); err != nil {
		return nil, err
	}

	reportFile := filepath.Join(t.folder, "report.json")
	cmd := exec.CommandContext(ctx, r.Binary, "--report="+reportFile, "--temp-dir="+t.folder)
	if r.Environment != "" {
		cmd.Args = append(cmd.Args, "--environment="+r.Environment)
	}
	cmd.Dir, cmd.Env = t.home, []string{harness.FolderVariable + "=" + t.folder}
	for _, input := range t.Inputs {
		path, err := t.provide(input)
		if err != nil {
			return nil, err
		}
		cmd.Env = append(cmd.Env, input.Variable+"="+path)
	}
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	runErr := interrupt.Run(cmd)
	t.result.Log = log.String()

	text, err := os.ReadFile(reportFile)
	if err != nil || cmd.ProcessState.ExitCode() == raceExitCode {
		return nil, fmt.Errorf("the run broke off: %w\n%s", cmp.Or(runErr, err), t.result.Log)
	}
	var ran report.Run
	return &ran, json.Unmarshal(text, &ran)
}

// raceExitCode is that of a binary in which the race detector has found something.
const raceExitCode = 66

func (t *caseRun) resolve(name string) string { return Resolve(name, t.home, t.tests) }

// Resolve returns the path of a file that a test in some folder names.
func Resolve(name, home, folder string) string {
	if rest, ok := strings.CutPrefix(name, "${PROJECT_HOME}"); ok {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(folder, name)
}

// provide returns the path of a reader's file. It is relative where it can be, since error_file shows it.
func (t *caseRun) provide(input Input) (string, error) {
	if input.File == "" {
		path := filepath.Join(t.folder, input.Slot)
		return path, os.WriteFile(path, []byte(input.Text), 0o666)
	}
	path, pathErr := filepath.Abs(t.resolve(input.File))
	home, homeErr := filepath.Abs(t.home)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) && !strings.ContainsAny(input.File, "*?[") {
		return "", fmt.Errorf("there is no %s", t.resolve(input.File))
	}
	if relative, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(relative) {
		path = filepath.ToSlash(relative)
	}
	return path, errors.Join(pathErr, homeErr)
}

// give writes the rows of a step where the program looks for them. Fields that they lack are null.
func (t *caseRun) give(g Given) error {
	given, err := g.load(t.resolve)
	if err != nil {
		return err
	}
	order := make([]record, len(given.rows))
	for _, field := range given.fields {
		reader := newCodec(field, g.Zone)
		for i, row := range given.rows {
			order[i] = record{append(order[i].values, reader.read(row.Cells[len(order[i].values)])), i}
		}
	}
	if err := given.sortBy(g.SortBy, order); err != nil {
		return err
	}

	rows := spec.Rows{Fields: g.Step, File: filepath.Base(given.file)}
	for i := range order {
		row := given.rows[order[i].index]
		cells := make([]*string, len(g.Step))
		for k, cell := range row.Cells {
			if cell != nil {
				cells[IndexOf(g.Step, given.fields[k].Name)] = new(spec.Escape(*cell))
			}
		}
		rows.Cells, rows.Lines = append(rows.Cells, cells), append(rows.Lines, row.Line)
	}
	return t.writeJSON(g.Slot, rows)
}

func (t *caseRun) writeJSON(name string, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.folder, name), text, 0o666)
}

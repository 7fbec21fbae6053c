package parquet

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// TestMain fixes the seed of the property tests. The flag -rapid.seed chooses another.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

// null stands for a null in a row, which tests spell as "a|∅|c".
const null = readtest.Null

// runPhase returns the failure of a run, or "".
func runPhase(config engine.Config, build func(*engine.Run) engine.Phase) string {
	if cause := readtest.Run(config, build).Cause; cause != nil {
		return cause.Message
	}
	return ""
}

// reading is a run of a reader. It gives each row as "a|∅", or as "2! CODE a|∅" with its texts if it is rejected.
type reading struct {
	spec.Input
	spec.Nesting
	engine.Config
	zone *value.Zone
}

func from(list string, paths ...string) reading {
	return reading{Input: spec.Input{Paths: paths, Fields: readtest.Fields(list)}}
}

func (r reading) options() spec.ReadParquet {
	return spec.ReadParquet{Input: r.Input, Nesting: r.Nesting}
}

func (r reading) open(run *engine.Run) format.Reader { return NewReader(run, 0, r.options(), r.zone) }

func (r reading) describe(b *engine.Block, in *format.Input, row int) string {
	cells := readtest.Texts(in, in.Seek(row), r.Fields)
	if !b.Faulty() {
		return strings.Join(cells, "|")
	}
	for k := range cells {
		text, isNull := in.Text(k)
		if cells[k] = text; isNull {
			cells[k] = null
		}
	}
	reject := b.Reject(0, row, engine.Origin{File: in.File(), Line: in.Line(row)})[0]
	return fmt.Sprintf("%d! %s %s", in.Line(row), reject.Codes, strings.Join(cells, "|"))
}

func (r reading) run() (all []string, failure string) {
	var turnstile engine.Turnstile
	failure = runPhase(r.Config, func(run *engine.Run) engine.Phase {
		reader := r.open(run)
		return engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
			in := reader.Attach(b)
			var rows []string
			b.OnCommit(1, func() error {
				b.Enter(&turnstile)
				defer b.Leave(&turnstile)
				all = append(all, rows...)
				return nil
			})
			return func() {
				rows = nil
				for row := range b.Rows {
					rows = append(rows, r.describe(b, in, row))
				}
			}
		}}
	})
	return all, failure
}

// outcome is run for tests that also look at lines and counts.
func (r reading) outcome() readtest.Outcome { return readtest.Read(r.Config, r.Fields, r.open) }

type fataler interface {
	Helper()
	Fatal(...any)
}

func (r reading) rows(t fataler) []string {
	t.Helper()
	rows, failure := r.run()
	if failure != "" {
		t.Fatal(failure)
	}
	return rows
}

// writing is a run of a writer. A hole in its path is filled by the first field.
type writing struct {
	spec.WriteParquet
	engine.Config
	limits
}

func to(list, path string) writing {
	w := writing{limits: defaultLimits}
	w.Path, w.Fields = path, readtest.Fields(list)
	if strings.Contains(path, spec.Hole) {
		w.Holes = []spec.HoleKind{spec.FieldHole}
	}
	return w
}

func (w writing) copyRow(in *format.Input, row int, out *format.Output) {
	readtest.Copy(out, 0, in.Columns, in.Seek(row))
	if w.Holes != nil {
		key, null := in.Text(0)
		if null {
			key = spec.NullValue
		}
		out.String(len(w.Fields), key, false)
	}
	out.End()
}

func (w writing) run(rows []string) (failure string) {
	source := spec.Rows{Fields: w.Fields}
	for _, row := range rows {
		var cells []*string
		for cell := range strings.SplitSeq(row, "|") {
			if cells = append(cells, &cell); cell == null {
				cells[len(cells)-1] = nil
			}
		}
		source.Cells = append(source.Cells, cells)
	}
	return runPhase(w.Config, func(run *engine.Run) engine.Phase {
		reader, writer := inline.NewReader(run, 0, source, nil), NewWriter(run, 1, w.WriteParquet, nil)
		writer.limits = w.limits
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			in, out := reader.Attach(b), writer.Attach(b)
			return func() {
				for row := range b.Rows {
					w.copyRow(in, row, out)
				}
			}
		}}
	})
}

func (w writing) write(t fataler, rows ...string) {
	t.Helper()
	if failure := w.run(rows); failure != "" {
		t.Fatal(failure)
	}
}

func content(t fataler, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func save(t fataler, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// duckDB runs statements in the working directory, and returns the rows of their results.
func duckDB(t *testing.T, statements string) []string {
	t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("CI") == "" {
		t.Skip("duckdb is not installed")
	}
	cmd := exec.CommandContext(t.Context(), "duckdb", "-list", "-noheader", "-nullvalue", null, "-c", statements)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("duckdb: %v: %s", err, output)
	}
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

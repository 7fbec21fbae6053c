package outputs_test

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
	_ "github.com/sluice-etl/sluice/runtime/storage/unpack/zstd"
)

const maxFiles = 150

// job writes lines under the header "h". Its step is the first, and has three copies.
type job struct {
	engine.Config
	// path has a * for each hole, which is a field's unless holes says otherwise.
	path   string
	holes  []spec.HoleKind
	append bool
	// deleteStale is for both steps. Kind is that of each field in a hole, if not a string.
	deleteStale bool
	kind        spec.Kind
	// inputs are said to be read.
	inputs []string
	// rejects makes the first step a reject sink.
	rejects bool
	// A line's fields fill the holes.
	lines []string
	// alsoPath is written by a second step.
	alsoPath string
	// fail ends the run with an error once the outputs are staged.
	fail bool
}

func (j job) output(path string) spec.Output {
	output := spec.Output{Path: strings.ReplaceAll(path, "*", spec.Hole), Append: j.append}
	for range strings.Count(path, "*") {
		output.Holes = append(output.Holes, spec.FieldHole)
		output.HoleTypes = append(output.HoleTypes, spec.Type{Kind: cmp.Or(j.kind, spec.String)})
		output.DeleteStale = j.deleteStale
	}
	copy(output.Holes, j.holes)
	return output
}

// stage runs the job up to the point where its outputs are complete, but not published.
func (j job) stage(ctx context.Context) *engine.Run {
	output := j.output(j.path)
	steps := []spec.Step{{Name: "first", Copies: "3", RejectSink: j.rejects}, {Name: "second"}}
	if j.fail {
		steps[1].MinRows = "1"
	}
	pipeline := engine.Pipeline{Pipeline: spec.Pipeline{Steps: steps}, InputPaths: j.inputs, Build: func(run *engine.Run) []engine.Phase {
		format := outputs.Format{Header: "h", LineEnd: "\n"}
		sink := outputs.NewSink(run, 0, output, format)
		sink.LimitFiles(maxFiles)
		first := statetest.Feed(len(j.lines), func(b *engine.Block) statetest.Loops {
			out := new(outputs.Buffer)
			out.Attach(sink, b)
			return func(first int) {
				for _, line := range j.lines[first:][:b.Rows] {
					if len(output.Holes) > 0 {
						out.Route(holes(strings.Split(line, ",")[:len(output.Holes)]), 0)
					}
					out.Bytes = append(append(out.Bytes, line...), '\n')
					out.Rows++
				}
			}
		}, sink)
		second := statetest.Feed(0, func(*engine.Block) statetest.Loops { return func(int) {} })
		second.Loops = [][]int{{1}}
		if j.alsoPath != "" {
			second.Targets = []engine.Output{{Step: 1, Target: outputs.NewSink(run, 1, j.output(j.alsoPath), format)}}
		}
		return []engine.Phase{first, second}
	}}
	run := pipeline.Start(ctx, j.Config)
	for run.Next() {
	}
	return run
}

// expect checks that a run has failed with some words or, if there are none, succeeded.
func expect(t *testing.T, account *report.Run, failure string) {
	t.Helper()
	if c := account.Cause; (c == nil) != (failure == "") || c != nil && !strings.Contains(c.Message, failure) {
		t.Errorf("the cause is %+v, want %q", c, failure)
	}
}

func (j job) run(t *testing.T, failure string) *report.Run {
	t.Helper()
	account := j.stage(t.Context()).Finish()
	expect(t, account, failure)
	return account
}

// tree holds the content of files by their path.
type tree map[string]string

// enter makes a folder with these files the working directory.
func (files tree) enter(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, content := range files {
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

// found returns every regular file below the working directory, decompressed.
func found(t *testing.T) tree {
	t.Helper()
	files := tree{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		stream, err := inputs.Open(t.Context(), storage.Object{Path: "./" + path}, nil)
		if err != nil {
			return err
		}
		defer stream.Close()
		content, err := io.ReadAll(stream)
		files[filepath.ToSlash(path)] = string(content)
		return err
	}))
	return files
}

func (files tree) check(t *testing.T) {
	t.Helper()
	if diff := gocmp.Diff(files, found(t)); diff != "" {
		t.Errorf("%.2000s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holes(values []string) []format.Column {
	columns := make([]format.Column, len(values))
	for k, v := range values {
		columns[k].Texts[0] = v
	}
	return columns
}

// Package readtest runs a reader as generated code would, for the tests of file formats.
package readtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Fields parses a list such as "id:int note price:decimal(8,2)", where a field is a string unless it says otherwise.
func Fields(list string) (fields []spec.Field) {
	for field := range strings.FieldsSeq(list) {
		name, kind, typed := strings.Cut(field, ":")
		t := spec.Type{Kind: spec.String}
		if _, err := fmt.Sscanf(kind, "decimal(%d,%d)", &t.Precision, &t.Scale); err == nil {
			t.Kind = spec.Decimal
		} else if typed {
			t.Kind = spec.Kind(kind)
		}
		fields = append(fields, spec.Field{Name: name, Type: t})
	}
	return fields
}

// File writes a file in a folder of its own, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Run runs one phase, whose step 0 may reject any number of rows and whose step 1 is a sink.
func Run(config engine.Config, build func(*engine.Run) engine.Phase) *report.Run {
	return pipelineOf(build).Run(context.Background(), config)
}

func pipelineOf(build func(*engine.Run) engine.Phase) *engine.Pipeline {
	return &engine.Pipeline{
		Pipeline: spec.Pipeline{
			Steps:   []spec.Step{{Name: "in", Report: spec.ReportConcatenate, Separator: "+"}, {Name: "out"}},
			Budgets: []spec.Budget{{Steps: []int{0}, Bases: []spec.Base{{}}}},
		},
		Build: func(run *engine.Run) []engine.Phase {
			phase := build(run)
			phase.Loops, phase.Round = [][]int{{0, 1}}, 1
			return []engine.Phase{phase}
		},
	}
}

// Outcome is all that a reader gave.
type Outcome struct {
	// Rows has "2: a|∅" for a row that was read from line 2, and "2! CODE record" for one that was rejected.
	Rows []string
	// Descriptions holds those of the rejects.
	Descriptions []string
	Skipped      int64
	EmptyParents int64
	Warnings     []string
	Failure      string
}

// Read reads every field of every row.
func Read(config engine.Config, fields []spec.Field, open func(*engine.Run) format.Reader) Outcome {
	return read(fields, open, func(build func(*engine.Run) engine.Phase) *report.Run { return Run(config, build) })
}

func read(fields []spec.Field, open func(*engine.Run) format.Reader, perform func(func(*engine.Run) engine.Phase) *report.Run) (got Outcome) {
	var turnstile engine.Turnstile
	account := perform(func(run *engine.Run) engine.Phase {
		reader := open(run)
		return engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
			in := reader.Attach(b)
			var mine Outcome
			b.OnCommit(1, func() error {
				b.Enter(&turnstile)
				defer b.Leave(&turnstile)
				got.Rows, got.Descriptions = append(got.Rows, mine.Rows...), append(got.Descriptions, mine.Descriptions...)
				return nil
			})
			return func() {
				mine = Outcome{}
				for row := range b.Rows {
					mine.add(b, in, row, fields)
				}
			}
		}}
	})
	got.EmptyParents = account.Steps[0].EmptyParents
	if got.Skipped, got.Warnings = account.Steps[0].Skipped, account.Warnings; account.Cause != nil {
		got.Failure = account.Cause.Message
	}
	return got
}

func (o *Outcome) add(b *engine.Block, in *format.Input, row int, fields []spec.Field) {
	texts := Texts(in, in.Seek(row), fields)
	if !b.Faulty() {
		o.Rows = append(o.Rows, fmt.Sprintf("%d: %s", in.Line(row), strings.Join(texts, "|")))
		return
	}
	reject := b.Reject(0, row, engine.Origin{})[0]
	o.Rows = append(o.Rows, fmt.Sprintf("%d! %s %s", in.Line(row), reject.Codes, in.Record(row)))
	o.Descriptions = append(o.Descriptions, strings.Clone(reject.Descriptions))
}

// Null is how an [Outcome] shows a null.
const Null = "∅"

// Texts returns the fields in a place of the batch, in their default spelling.
func Texts(in *format.Input, at int, fields []spec.Field) []string {
	texts := make([]string, len(fields))
	for k, field := range fields {
		texts[k] = Null
		if column := &in.Columns[k]; !column.Null(at) {
			plain := cells.Field{Field: spec.Field{Type: field.Type}}
			texts[k] = string(plain.AppendPlain(nil, column, at))
		}
	}
	return texts
}

// Copy sets the output's columns from one on to the values in a place of some others.
func Copy(out *format.Output, first int, columns []format.Column, at int) {
	for i := range columns {
		switch k, column := first+i, &columns[i]; column.Kind {
		case format.String, format.Bytes:
			out.String(k, column.Texts[at], column.Null(at))
		case format.Float:
			out.Float(k, column.Floats[at], column.Null(at))
		case format.Wide:
			out.Wide(k, column.Wides[at], column.Null(at))
		case format.Bool:
			out.Bool(k, column.Bools[at], column.Null(at))
		default:
			out.Int(k, column.Ints[at], column.Null(at))
		}
	}
}

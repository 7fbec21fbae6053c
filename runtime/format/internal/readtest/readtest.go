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
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Cursor is what the cursors of all readers offer.
type Cursor interface {
	cells.Getters
	Seek(row int)
	Decimal(k int) (int64, bool)
	Line(row int) int64
	Record(row int) string
}

// Reader is a source with its own kind of cursor.
type Reader[C Cursor] interface {
	engine.Source
	Attach(*engine.Block) C
}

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
	Warnings     []string
	Failure      string
}

// Read reads every field of every row.
func Read[C Cursor](config engine.Config, fields []spec.Field, open func(*engine.Run) Reader[C]) Outcome {
	return read(fields, open, func(build func(*engine.Run) engine.Phase) *report.Run { return Run(config, build) })
}

func read[C Cursor](fields []spec.Field, open func(*engine.Run) Reader[C], perform func(func(*engine.Run) engine.Phase) *report.Run) (got Outcome) {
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
	if got.Skipped, got.Warnings = account.Steps[0].Skipped, account.Warnings; account.Cause != nil {
		got.Failure = account.Cause.Message
	}
	return got
}

func (o *Outcome) add(b *engine.Block, in Cursor, row int, fields []spec.Field) {
	in.Seek(row)
	texts := make([]string, len(fields))
	for k, field := range fields {
		var null bool
		if texts[k], null = Spell(&b.Text, in, k, field.Type); null {
			texts[k] = Null
		}
	}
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

// Spell returns a field of the current row in its default spelling, and whether it is null.
func Spell(a *value.Arena, in Cursor, k int, t spec.Type) (string, bool) {
	if t.Wide() {
		v, null := in.Wide(k)
		return value.WideText(a, v, t.Scale), null
	}
	switch t.Kind {
	case spec.Bytes:
		v, null := in.Bytes(k)
		return string(value.AppendBytes(nil, v)), null
	case spec.Int:
		v, null := in.Int(k)
		return value.IntText(a, v), null
	case spec.Float:
		v, null := in.Float(k)
		return value.FloatText(a, v), null
	case spec.Decimal:
		v, null := in.Decimal(k)
		return value.WideText(a, value.Widen(v), t.Scale), null
	case spec.Bool:
		v, null := in.Bool(k)
		return value.BoolText(v), null
	case spec.Date:
		v, null := in.Date(k)
		return value.DateText(a, v), null
	case spec.Timestamp:
		v, null := in.Timestamp(k)
		return value.TimestampText(a, nil, v), null
	default:
		return in.String(k)
	}
}

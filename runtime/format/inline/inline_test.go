package inline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var people = spec.Rows{
	Fields: []spec.Field{{Name: "name", Type: spec.Type{Kind: spec.String}}, {Name: "age", Type: spec.Type{Kind: spec.Int}, Default: new("7")}},
	Cells:  [][]*string{{new(" a "), new("1")}, {new(""), nil}, {nil, new("3")}, {new("${PROJECT_HOME}"), new("4")}},
	File:   "people.yaml", Lines: []int{5, 6, 7, 9},
}

func describe(got *[]string, rows spec.Rows) func(*engine.Run) []engine.Phase {
	return func(run *engine.Run) []engine.Phase {
		reader := inline.NewReader(run, 0, rows, nil)
		return []engine.Phase{statetest.Drain(got, reader, func(b *engine.Block) func(int) string {
			in := reader.Attach(b)
			return func(row int) string {
				at := in.Seek(row)
				name, null, age := in.Columns[0].Texts[at], in.Columns[0].Null(at), in.Columns[1].Ints[at]
				if b.Faulty() {
					b.Reject(0, row, engine.Origin{File: in.File(), Line: in.Line(row)})
				}
				return fmt.Sprintf("%d: %q %v %d", in.Line(row), name, null, age)
			}
		})}
	}
}

func TestRowsAreRepeatedInOrder(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, _ *rand.Rand) {
		once := []string{`5: " a " false 1`, `6: "" false 7`, `7: "" true 3`, `9: "." false 4`}
		for repeat, times := range map[string]int{"": 1, "0": 0, "100": 100} {
			rows, got := people, []string(nil)
			rows.Repeat = repeat
			statetest.Run(t, config, describe(&got, rows))
			statetest.Equal(t, got, slices.Repeat(once, times))
		}
	})
}

func TestFailures(t *testing.T) {
	negative, huge, wrong := people, people, people
	negative.Repeat, huge.Repeat = "-1", "9000000000000000000"
	wrong.Cells = [][]*string{{nil, nil}, {nil, new("old")}}
	for want, rows := range map[string]spec.Rows{"repeat": negative, "more rows than can be counted": huge, "people.yaml, line 6: age 'old'": wrong} {
		account := statetest.Try(t.Context(), t, engine.Config{}, describe(new([]string), rows))
		if c := account.Cause; c == nil || !strings.Contains(c.Message, want) {
			t.Errorf("the cause is %+v, want %q", c, want)
		}
	}
}

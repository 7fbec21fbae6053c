// Package preview prints the first rows of a step as a table.
package preview

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// cellWidth is the most characters of a value that are shown.
const cellWidth = 60

// Table is a target that prints its rows when it is finished.
type Table struct {
	run       *engine.Run
	step      int
	width     int
	turnstile engine.Turnstile
	lines     []string
}

// New returns a table with a heading of the fields' names and types.
func New(run *engine.Run, step int, fields []spec.Field) *Table {
	var names, types []string
	for _, f := range fields {
		names, types = append(names, logs.Printable(f.Name)), append(types, f.Type.String())
	}
	return &Table{run: run, step: step, width: len(fields), lines: []string{strings.Join(names, "\t"), strings.Join(types, "\t")}}
}

// Open implements [engine.Target].
func (t *Table) Open() error { return nil }

// Finish prints the table.
func (t *Table) Finish() error {
	w := tabwriter.NewWriter(t.run.Stdout, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(w, strings.Join(t.lines, "\n")); err != nil {
		return err
	}
	return w.Flush()
}

// Attach implements [format.Writer]. Every value comes as text.
func (t *Table) Attach(b *engine.Block) *format.Output {
	return format.CollectTexts(b, t.step, t.width, &t.turnstile, func(rows [][]*string) error {
		for _, row := range rows {
			cells := make([]string, len(row))
			for k, text := range row {
				cells[k] = shown(text)
			}
			t.lines = append(t.lines, strings.Join(cells, "\t"))
		}
		return nil
	})
}

func shown(text *string) string {
	if text == nil {
		return "null"
	}
	if runes := []rune(*text); len(runes) > cellWidth {
		return logs.Printable(string(runes[:cellWidth-1]) + "…")
	}
	return logs.Printable(*text)
}

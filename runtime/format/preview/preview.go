// Package preview prints the first rows of a step as a table.
package preview

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// cellWidth is the most characters of a value that are shown.
const cellWidth = 60

// Table is a target that prints its rows when it is finished.
type Table struct {
	run       *engine.Run
	step      int
	turnstile engine.Turnstile
	lines     []string
}

// New returns a table with a heading of the fields' names and types.
func New(run *engine.Run, step int, fields []spec.Field) *Table {
	var names, types []string
	for _, f := range fields {
		names, types = append(names, logs.Printable(f.Name)), append(types, f.Type.String())
	}
	return &Table{run: run, step: step, lines: []string{strings.Join(names, "\t"), strings.Join(types, "\t")}}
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

// Rows is a worker's handle on a [Table].
type Rows struct{ cells, lines []string }

// Attach returns the worker's handle.
func (t *Table) Attach(b *engine.Block) *Rows {
	r := &Rows{}
	b.OnReset(func() { r.lines = nil })
	b.OnCommit(t.step, func() error {
		b.Enter(&t.turnstile)
		defer b.Leave(&t.turnstile)
		t.lines = slices.Concat(t.lines, r.lines)
		return nil
	})
	return r
}

// String adds a cell to the current row.
func (r *Rows) String(_ int, text string, null bool) {
	if runes := []rune(text); null {
		text = "null"
	} else if len(runes) > cellWidth {
		text = string(runes[:cellWidth-1]) + "…"
	}
	r.cells = append(r.cells, strings.Clone(logs.Printable(text)))
}

// End ends the current row.
func (r *Rows) End() { r.lines, r.cells = append(r.lines, strings.Join(r.cells, "\t")), r.cells[:0] }

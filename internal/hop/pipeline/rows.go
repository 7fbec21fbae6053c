package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func dataGrid(t *transform) {
	declarations, lines := t.All("fields/field"), t.All("data/line")
	fields, values := emit.Line(), make([][]any, len(lines))
	for i, n := range declarations {
		f := field{name: n.Text("name"), Type: t.declaredType(n), blank: n.Flag("set_empty_string")}
		for row, line := range lines {
			text := ""
			if items := line.Texts("item"); i < len(items) {
				text = items[i]
			}
			values[row] = append(values[row], t.cell(text, &f))
			f.cells = append(f.cells, text)
		}
		if distinct := slices.Compact(slices.Clone(f.cells)); len(distinct) == 1 {
			f.constant = distinct[0]
		}
		fields.Set(t.rows.add(f), f.Name())
	}
	rows := make([]any, len(values))
	for i, row := range values {
		rows[i] = row
	}
	t.rows.filled = len(rows) > 0
	t.step("rows", emit.Block("fields", fields, "values", rows).Option("repeat", t.repeats(1)))
}

// cell returns a value of a rows step, and widens a decimal field to hold it.
func (t *transform) cell(text string, f *field) any {
	if f.blank && f.Kind == formula.String {
		return "" // "set empty string" wins over the value
	}
	literal := t.literal(text, f.Type)
	if literal == "" {
		return nil
	}
	if _, fraction, _ := strings.Cut(literal, "."); f.Kind == formula.Decimal {
		f.Precision = max(f.Precision, len(fraction))
	}
	return literal
}

// repeats returns how often a source gives its rows, or nil for once. In Hop, each of its copies gives them all.
func (t *transform) repeats(each any) any {
	t.copiesDone = true
	copies := t.count(cmp.Or(t.Text("copies"), "1"))
	if t.partitioning() != "" {
		copies = t.partitionCount(t.Text("partitioning/schema_name"))
	}
	times, isFixed := each.(int)
	factor, hasFixedCopies := copies.(int)
	switch {
	case copies == 1 && each == 1:
		return nil
	case copies == 1:
		return fmt.Sprint(each)
	case each == 1:
		return copies
	case !isFixed || !hasFixedCopies:
		t.Refusef("each of its copies gives all its rows, and their number is not known; set repeat to the total")
	}
	return times * factor
}

func generateRows(t *transform) {
	t.RefuseIf("never_ending", "never ceasing to generate rows")
	t.Ignore("interval_in_ms", "row_time_field", "last_time_field")
	fields, row := emit.Line(), []any{}
	for _, n := range t.All("fields/field") {
		f := field{name: n.Text("name"), Type: t.declaredType(n), blank: n.Flag("set_empty_string")}
		row = append(row, t.cell(n.Text("nullif"), &f))
		f.constant = n.Text("nullif")
		fields.Set(t.rows.add(f), f.Name())
	}
	t.rows.filled = t.Int(0, "limit") > 0
	t.step("rows", emit.Block("fields", fields, "values", []any{row}).
		Option("repeat", t.repeats(t.count(cmp.Or(t.Text("limit"), "0")))))
}

func rowsToResult(t *transform) {
	t.read()
	t.c.Result = t.rows.exported()
	t.step("write_result", emit.Line())
}

func rowsFromResult(t *transform) {
	fields := emit.Line()
	for _, n := range t.All("fields/field") {
		f := computed(n.Text("name"), t.declaredType(n))
		fields.Set(t.rows.add(f), f.Name())
	}
	// In Hop the rows keep all their fields, whichever are declared.
	t.rows.discover = declareAsText(fields)
	t.copiesDone, t.c.ReadsResult = true, true
	t.step("read_result", emit.Line("fields", fields))
}

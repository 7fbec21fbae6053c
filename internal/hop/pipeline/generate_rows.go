package pipeline

import (
	"cmp"

	"github.com/sluice-etl/sluice/internal/emit"
)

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
	t.step("rows", emit.Block("fields", fields, "values", []any{row}).Option("repeat", t.repeats(t.count(cmp.Or(t.Text("limit"), "0")))))
}

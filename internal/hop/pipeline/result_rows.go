package pipeline

import "github.com/sluice-etl/sluice/internal/emit"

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
	t.rows.discover = func(name string) field {
		fields.Set(name, "string")
		return textField(name)
	}
	t.copiesRead, t.c.ReadsResult = true, true
	t.step("read_result", emit.Line("fields", fields))
}

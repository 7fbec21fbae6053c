package pipeline

import (
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func getVariables(t *transform) {
	if len(t.feeds) == 0 {
		t.rows.filled = true
		t.helper("one row", "rows", emit.Line("fields", emit.Line(), "values", []any{[]any{}}))
	} else {
		t.read()
	}
	values := emit.Block()
	for _, n := range t.All("fields/field") {
		typ := t.declaredType(n)
		text := `format(partition_nr(), "000")`
		if variable := n.Text("variable"); variable != "${Internal.Transform.Partition.Number}" {
			text = formula.Template(t.Template(variable))
		}
		text = formula.Trim(text, n.Word("trim_type"))
		if typ.Kind != formula.String {
			text = formula.Parse(formula.BlankAsNull(text), typ)
		}
		values.Set(t.rows.add(computed(n.Text("name"), typ)), text)
	}
	t.compute(values)
}

func setVariables(t *transform) {
	t.read()
	t.keepTogether(nil)
	values := emit.Block()
	formats := t.Flag("use_formatting")
	for _, n := range t.All("fields/field") {
		f, name := t.field(n.Text("field_name")), n.Text("variable_name")
		value := f.text()
		if !formats && f.Kind == formula.Int {
			value = formula.Call("string", f.ref())
		}
		fallback := t.Template(n.Text("default_value"))
		if f.blank && fallback != "" {
			value = f.value()
		}
		values.Set(t.Scope.Project.AssignedName(name), formula.Infix("??", value, formula.Template(fallback)))
		t.c.Variables = append(t.c.Variables, name)
		if scope := n.Word("variable_type"); scope != "parent_workflow" && scope != "parent_job" {
			t.c.Lasting = append(t.c.Lasting, name)
		}
	}
	if !t.rows.filled {
		t.helper("no rows", "if_empty", emit.Line())
	}
	t.step("set_variables", values)
}

package pipeline

import (
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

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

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
		if text = formula.Trim(text, n.Word("trim_type")); typ.Kind != formula.String {
			text = formula.Parse(formula.BlankAsNull(text), typ)
		}
		values.Set(t.rows.add(computed(n.Text("name"), typ)), text)
	}
	t.compute(values)
}

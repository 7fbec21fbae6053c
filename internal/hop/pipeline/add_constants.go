package pipeline

import (
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func addConstants(t *transform) {
	t.read()
	constants := emit.Block()
	for _, n := range t.All("fields/field") {
		f := field{name: n.Text("name"), Type: t.declaredType(n), blank: n.Flag("set_empty_string")}
		value := t.constant(n.Text("nullif"), f.Type)
		if f.blank && f.Kind == formula.String {
			value = `""`
		}
		f.constant = value
		constants.Set(t.rows.add(f), value)
	}
	t.compute(constants)
}

package pipeline

import (
	"cmp"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func ifNull(t *transform) {
	t.read()
	values := emit.Block()
	replace := func(f field, value, mask string, withEmpty bool) {
		typ := f.Type
		typ.Mask = cmp.Or(t.Setting(mask), typ.Mask)
		switch {
		case withEmpty && f.Kind == formula.String:
			values.Set(f.name, formula.Infix("??", f.ref(), `""`))
		case value != "" && !withEmpty:
			values.Set(f.name, formula.Infix("??", f.value(), t.constant(value, typ)))
		default:
			return
		}
		f.blank, f.cells = withEmpty, nil
		t.rows.replace(f)
	}
	switch byField, byType := t.Flag("selectFields"), t.Flag("selectValuesType"); {
	case byField:
		for _, n := range t.All("fields/field") {
			replace(t.field(n.Text("name")), n.Text("value"), n.Text("mask"), n.Flag("set_empty_string"))
		}
	case byType:
		for _, n := range t.All("valuetypes/valuetype") {
			kind := t.typeNamed(n.Text("name"), "").Kind
			for _, name := range t.rows.names() {
				if f := t.field(name); f.Kind == kind || f.Kind == formula.Date && n.Word("name") == "date" {
					replace(f, n.Text("value"), n.Text("mask"), n.Flag("set_type_empty_string"))
				}
			}
		}
	default:
		for _, name := range t.rows.names() {
			replace(t.field(name), t.Text("replaceAllByValue"), t.Text("replaceAllMask"), t.Flag("setEmptyStringAll"))
		}
	}
	t.Ignore("fields", "valuetypes", "replaceAllByValue", "replaceAllMask", "setEmptyStringAll")
	t.compute(values)
}

package pipeline

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func coalesce(t *transform) {
	t.read()
	blankIsNull := t.Flag("empty_is_null")
	var results []column
	var removed []string
	for _, n := range t.All("fields/field") {
		var inputs []field
		for name := range strings.SplitSeq(n.Text("input"), ",") {
			if name = strings.TrimSpace(name); name != "" {
				inputs = append(inputs, t.field(name))
			}
		}
		typ := t.typeNamed(n.Text("type"), "")
		if word := n.Word("type"); len(inputs) > 0 && (word == "" || word == "none" || typ.Kind.IsTime() && inputs[0].Kind.IsTime()) {
			typ = commonType(inputs)
		}
		values := []string{typ.Cast(formula.Null, "")}
		for i, f := range inputs {
			value := f.as(typ)
			if blankIsNull && f.Kind == typ.Kind {
				value = f.value()
			}
			values = append(values[:i], value)
		}
		if n.Flag("remove") {
			removed = append(removed, namesOf(inputs)...)
		}
		results = append(results, column{computed(t.Setting(n.Text("name")), typ), formula.Infix("??", values...)})
	}
	columns := t.rows.columns()
	for _, result := range results {
		removed = slices.DeleteFunc(removed, func(name string) bool { return strings.EqualFold(name, result.name) })
		if at := slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, result.name) }); at >= 0 {
			columns[at] = result
		} else {
			columns = append(columns, result)
		}
	}
	t.reshape("", slices.DeleteFunc(columns, func(c column) bool { return slices.Contains(removed, c.name) }))
}

// commonType returns the type that holds the values of all the fields.
func commonType(fields []field) formula.Type {
	widening := []formula.Kind{formula.Int, formula.Float, formula.Decimal, formula.Date, formula.Timestamp}
	typ := fields[0].Type
	for _, f := range fields[1:] {
		if !areComparable(typ.Kind, f.Kind) {
			return textType
		}
		if slices.Index(widening, f.Kind) > slices.Index(widening, typ.Kind) {
			typ = f.Type
		}
	}
	return typ
}

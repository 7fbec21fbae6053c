package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func valueMapper(t *transform) {
	t.read()
	source, target, fallback := t.field(t.Text("field_to_use")), t.Text("target_field"), t.Text("non_match_default")
	typ := t.typeNamed(t.Text("target_type"), "")
	if target == "" && t.Text("target_type") != "" && areComparable(typ.Kind, source.Kind) {
		typ = source.Type
	}
	key := source.value()
	if source.Kind == formula.Int {
		key = formula.Call("string", key)
	} else if source.Kind != formula.String {
		key = source.text()
	}

	var lines []string
	mapsNull := false
	// Of two lines with one source, the later counts.
	for _, n := range slices.Backward(t.All("fields/field")) {
		from, to := t.Template(n.Text("source_value")), t.constant(n.Text("target_value"), typ)
		if n.Text("target_value") == "" {
			to = formula.Null
			if !n.FlagOr(true, "empty_string_equals_null") && n.Get("target_value") != nil &&
				typ.Kind == formula.String {
				to = `""`
			}
		}
		n.Ignore("empty_string_equals_null")
		condition := formula.Infix("==", key, formula.Template(from))
		if from == "" {
			condition, mapsNull = formula.Infix("==", key, formula.Null), true
		}
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, condition+" ? ") }) {
			lines = append(lines, strings.TrimSuffix(formula.If(condition, to, ""), " "))
		}
	}
	slices.Reverse(lines)
	otherwise := t.constant(fallback, typ)
	if fallback == "" && len(lines) > 0 && typ.Kind == formula.String {
		otherwise = formula.Null
	}
	if t.FlagOr(target == "" && fallback == "", "keep_original_value_on_non_match") {
		otherwise = source.as(typ)
	} else if fallback != "" && !mapsNull {
		lines = append(lines, formula.Infix("==", key, formula.Null)+" ? null :")
	}

	result := computed(cmp.Or(target, source.name), typ)
	if target == "" {
		t.rows.replace(result)
	} else {
		result.name = t.rows.add(result)
	}
	t.step("compute", emit.Block(result.name, strings.Join(append(lines, otherwise), "\n")))
}

package pipeline

import (
	"cmp"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func streamLookup(t *transform) {
	side := t.take(t.Text("from"))
	if side == nil {
		t.giveUp()
		return
	}
	t.Ignore("input_sorted", "preserve_memory", "sorted_list", "integer_pair")
	source := t.named(side)
	t.read()

	var keys []any
	converted := emit.Block()
	for _, n := range t.All("lookup/key") {
		ours, theirs := t.field(n.Text("name")), t.fieldOf(&side.rows, n.Text("field"))
		theirs = theirs.usedAs(ours.Type)
		if ours = ours.usedAs(theirs.Type); ours.Kind != theirs.Kind {
			key := t.rows.addHelper(ours.name+"_key", theirs.Type)
			converted.Set(key, ours.as(theirs.Type))
			ours.name = key
		}
		keys = append(keys, pair(ours.name, theirs.name))
	}
	if converted.Len() > 0 {
		t.helper("keys", "compute", converted)
	}

	var take []any
	defaults := emit.Line()
	for _, n := range t.All("lookup/value") {
		f := t.fieldOf(&side.rows, n.Text("name")).usedAs(t.typeNamed(n.Text("type"), ""))
		theirs := f.name
		f.name, f.cells = cmp.Or(n.Text("rename"), f.name), nil
		name := t.rows.add(f)
		take = append(take, pair(name, theirs))
		if value := t.lookupDefault(n.Text("default"), f.Type); value != "" {
			defaults.Set(name, value)
		}
	}
	options := emit.Block("source", source, "keys", keys).Option("take", take).Option("defaults", defaults)
	if defaults.Len() == 0 {
		options.Set("on_miss", "keep")
	}
	t.step("lookup", options.Set("on_duplicate", "last").Set("nulls_match", true))
}

// lookupDefault returns the value for a miss. One that Hop cannot read is null, or false.
func (t *transform) lookupDefault(text string, typ formula.Type) string {
	template := t.Template(text)
	fixed, isFixed := formula.Fixed(template)
	if !isFixed {
		return template
	}
	literal, _ := formula.Literal(fixed, formula.Type{Kind: typ.Kind})
	if literal == "" && typ.Kind == formula.Bool {
		return "false"
	}
	return spec.Escape(literal)
}

// pair names a field on each of two sides.
func pair(here, there string) any {
	if here == there {
		return here
	}
	return emit.Line(here, there)
}

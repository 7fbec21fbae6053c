package pipeline

import (
	"cmp"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var joinTypes = map[string]string{"inner": "inner", "left outer": "left", "right outer": "right", "full outer": "full"}

func mergeJoin(t *transform) {
	left, right := t.take(t.Text("transform1")), t.take(t.Text("transform2"))
	kind := joinTypes[cmp.Or(t.Word("join_type"), "inner")]
	theirKeys := t.Texts("keys_2/key")
	if kind == "" || len(theirKeys) == 0 || len(theirKeys) != len(t.All("keys_1/key")) {
		t.Refusef("it needs a type of join, and as many keys on one side as on the other")
		left = nil
	}
	if left == nil || right == nil {
		t.passRefused()
		return
	}
	t.ignoreInput()
	source := t.sourceOf(right)
	t.feeds = []*hop{left}
	t.read()

	// A right row without a partner gives its key to the left's. Hop leaves that null, so the join is on copies.
	keepsRight := kind == "right" || kind == "full"
	var keys []any
	var ourKeys []string
	copies := emit.Block()
	for i, ours := range t.fields("keys_1/key") {
		theirs := t.fieldOf(&right.rows, theirKeys[i]).usedAs(ours.Type)
		ours = ours.usedAs(theirs.Type)
		if keepsRight || !areComparable(ours.Kind, theirs.Kind) {
			value := ours.ref()
			if !areComparable(ours.Kind, theirs.Kind) {
				value = ours.as(theirs.Type)
			}
			ours.name = t.rows.addHelper(ours.name+"_key", theirs.Type)
			copies.Set(ours.name, value)
		}
		keys, ourKeys = append(keys, pair(ours.name, theirs.name)), append(ourKeys, ours.name)
	}
	t.computeAhead("keys", copies)
	var take []any
	for _, f := range right.rows.fields {
		take = append(take, pair(t.rows.add(f), f.name))
	}
	if !t.arriving.isSortedBy(ascending(namesOf(t.fields("keys_1/key")))) {
		t.Differsf("it matches equal keys, in which letter case counts, whether or not its inputs are sorted; " +
			"Hop went by their order")
	}
	t.keepTogether(ourKeys)
	t.rows.restart(t.Name, t.rows.order)
	t.rows.filled = false
	options := emit.Block("source", source, "keys", keys).SetUnless("inner", "type", kind)
	t.step("join", options.Set("take", take).Set("nulls_match", true))
	if keepsRight {
		t.rows.order = nil
		t.helper("in key order", "sort", emit.Line("by", ourKeys))
	}
}

func streamLookup(t *transform) {
	side := t.take(t.Text("from"))
	if side == nil {
		t.passRefused()
		return
	}
	t.Ignore("input_sorted", "preserve_memory", "sorted_list", "integer_pair")
	source := t.sourceOf(side)
	t.read()

	var keys []any
	converted := emit.Block()
	for _, n := range t.All("lookup/key") {
		ours, theirs := t.field(n.Text("name")), t.fieldOf(&side.rows, n.Text("field"))
		theirs = theirs.usedAs(ours.Type)
		ours = ours.usedAs(theirs.Type)
		if ours.Kind != theirs.Kind {
			key := t.rows.addHelper(ours.name+"_key", theirs.Type)
			converted.Set(key, ours.as(theirs.Type))
			ours.name = key
		}
		keys = append(keys, pair(ours.name, theirs.name))
	}
	t.computeAhead("keys", converted)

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

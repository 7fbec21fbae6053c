package pipeline

import (
	"cmp"

	"github.com/sluice-etl/sluice/internal/emit"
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
		t.giveUp()
		return
	}
	t.ignoreInput()
	source := t.named(right)
	t.feeds = []*hop{left}
	t.read()

	// A right row without a partner gives its key to the left's. Hop leaves that null, so the join is on copies.
	keepsRight := kind == "right" || kind == "full"
	var keys []any
	var ourKeys []string
	copies := emit.Block()
	for i, ours := range t.fields("keys_1/key") {
		theirs := t.fieldOf(&right.rows, theirKeys[i]).usedAs(ours.Type)
		if ours = ours.usedAs(theirs.Type); keepsRight || !areComparable(ours.Kind, theirs.Kind) {
			value := ours.ref()
			if !areComparable(ours.Kind, theirs.Kind) {
				value = ours.as(theirs.Type)
			}
			ours.name = t.rows.addHelper(ours.name+"_key", theirs.Type)
			copies.Set(ours.name, value)
		}
		keys, ourKeys = append(keys, pair(ours.name, theirs.name)), append(ourKeys, ours.name)
	}
	if copies.Len() > 0 {
		t.helper("keys", "compute", copies)
	}
	var take []any
	for _, f := range right.rows.fields {
		take = append(take, pair(t.rows.add(f), f.name))
	}
	if !t.arriving.isSortedBy(ascending(namesOf(t.fields("keys_1/key")))) {
		t.Differsf("it matches equal keys, in which letter case counts, whether or not its inputs are sorted; Hop went by their order")
	}
	t.keepTogether(ourKeys)
	t.rows.restart(t.Name, t.rows.order)
	t.rows.filled = false
	options := emit.Block("source", source, "keys", keys)
	if kind != "inner" {
		options.Set("type", kind)
	}
	if t.step("join", options.Set("take", take).Set("nulls_match", true)); keepsRight {
		t.rows.order = nil
		t.helper("in key order", "sort", emit.Line("by", ourKeys))
	}
}

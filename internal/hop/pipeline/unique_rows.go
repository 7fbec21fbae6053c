package pipeline

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func uniqueRows(t *transform) {
	t.read()
	var keys []sortKey
	for _, n := range t.All("fields/field") {
		f := t.field(n.Text("name"))
		keys = append(keys, sortKey{name: f.name, ignoreCase: n.Flag("case_insensitive") && f.Kind == formula.String})
	}
	if keys == nil {
		keys = ascending(t.rows.names())
	}
	if run := t.numberRuns(keys); run != "" {
		keys = []sortKey{{name: run}}
	}
	options := t.uniqueBy(keys)
	if name := t.Setting(t.Text("count_field")); t.Flag("count_rows") && name != "" {
		options.Set("count", t.rows.add(field{name: name, Type: intType}))
	}
	t.dropDuplicates(keys, options)
}

func uniqueRowsByHashSet(t *transform) {
	t.read()
	if !t.Flag("store_values") {
		t.Differsf("it compares the values themselves, where Hop dropped any row whose hash it had seen")
	}
	keys := ascending(namesOf(t.fields("fields/field/name")))
	if len(keys) == 0 {
		keys = ascending(t.rows.names())
	}
	t.dropDuplicates(keys, t.uniqueBy(keys))
}

func (t *transform) dropDuplicates(keys []sortKey, options *emit.Map) {
	t.Ignore("error_description")
	if rejects := t.Flag("reject_duplicate_row"); t.onError != nil && !rejects {
		options.Set("on_duplicate", "drop")
	}
	together := []string{}
	for _, key := range keys {
		if !key.ignoreCase {
			together = append(together, key.name)
		}
	}
	t.keepTogether(together)
	t.step("unique", options)
}

// uniqueBy returns the options of a unique step. That ignores case in all keys or in none, so a mixture takes helpers.
func (t *transform) uniqueBy(keys []sortKey) *emit.Map {
	mixed := slices.ContainsFunc(keys, func(k sortKey) bool { return !k.ignoreCase && t.field(k.name).Kind == formula.String })
	by, folded, ignoreCase := []string{}, emit.Block(), false
	for _, key := range keys {
		if key.ignoreCase && mixed {
			lower := t.rows.addHelper(key.name+"_lower", textType)
			folded.Set(lower, formula.Call("lower", formula.Name(key.name)))
			key = sortKey{name: lower}
		}
		by, ignoreCase = append(by, key.name), ignoreCase || key.ignoreCase
	}
	if folded.Len() > 0 {
		t.helper("fold case", "compute", folded)
	}
	return emit.Line().Option("by", by).Option("ignore_case", ignoreCase)
}

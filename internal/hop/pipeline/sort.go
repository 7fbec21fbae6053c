package pipeline

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

// sortKey is one key of a sort.
type sortKey struct {
	name                   string
	descending, ignoreCase bool
}

func (k sortKey) String() string {
	text := k.name
	if k.ignoreCase {
		text += " ignore_case"
	}
	if k.descending {
		text += " desc nulls last"
	}
	return text
}

func sortBy(keys []sortKey) *emit.Map {
	by := make([]string, len(keys))
	for i, key := range keys {
		by[i] = key.String()
	}
	return emit.Line("by", by)
}

func ascending(names []string) []sortKey {
	keys := make([]sortKey, len(names))
	for i, name := range names {
		keys[i].name = name
	}
	return keys
}

func sortRows(t *transform) {
	t.read()
	t.Ignore("directory", "prefix", "sort_prefix", "sort_size", "free_memory", "compress",
		"compress_variable", "compress_variables")
	var keys []sortKey
	for _, n := range t.All("fields/field") {
		f := t.field(n.Text("name"))
		t.checkOrderable(f)
		ignoreCase := !n.FlagOr(true, "case_sensitive") && f.Kind == formula.String
		if n.Flag("collator_enabled") {
			t.Differsf("%s is sorted by its bytes, ignoring case, and not by the rules of a language", f.name)
			ignoreCase = f.Kind == formula.String
		}
		n.Ignore("collator_strength", "presorted")
		keys = append(keys, sortKey{f.name, !n.FlagOr(true, "ascending"), ignoreCase})
	}
	if len(keys) == 0 {
		t.pass()
		return
	}
	unique := t.Flag("unique_rows")
	if t.isSpread() && (unique || !t.isMergedAgain()) {
		t.copiesDone = true
		if t.partitioning() == "" {
			t.Bugf("each of its %s copies sorted only its own rows, and no Sorted merge follows; "+
				"the copies are removed, and the step still uses every thread", t.Text("copies"))
		} else {
			t.Differsf("it sorts all the rows, and not those of each partition apart")
		}
	}
	t.rows.restart(t.Name, keys)
	t.step("sort", sortBy(keys))
	if unique {
		t.helper("unique", "unique", t.uniqueBy(keys))
	}
}

// isMergedAgain reports whether the copies of a sort lead only to Sorted merges on its keys.
func (t *transform) isMergedAgain() bool {
	const keys = "fields/field/name"
	return len(t.out) > 0 && !slices.ContainsFunc(t.out, func(h *hop) bool {
		return h.to.kind != "sortedmerge" || !slices.EqualFunc(h.to.Texts(keys), t.Texts(keys), strings.EqualFold)
	})
}

func sortedMerge(t *transform) {
	t.read()
	t.copiesDone = true
	var keys []sortKey
	for _, n := range t.All("fields/field") {
		keys = append(keys, sortKey{name: t.field(n.Text("name")).name, descending: !n.FlagOr(true, "ascending")})
	}
	// Hop compares as the sort before it did, whatever direction is set here.
	var order []sortKey
	if len(t.feeds) > 0 {
		order = t.feeds[0].rows.order
	}
	sameField := func(a, b sortKey) bool { return a.name == b.name }
	if len(order) >= len(keys) && slices.EqualFunc(keys, order[:len(keys)], sameField) {
		keys = order[:len(keys)]
	}
	kind := "sorted_merge"
	if slices.ContainsFunc(t.feeds, func(h *hop) bool {
		return len(h.rows.order) < len(keys) || !slices.Equal(h.rows.order[:len(keys)], keys)
	}) {
		t.Differsf("its inputs are not known to be sorted, so it sorts them")
		kind = "sort"
	}
	t.rows.restart(t.Name, keys)
	t.step(kind, sortBy(keys))
}

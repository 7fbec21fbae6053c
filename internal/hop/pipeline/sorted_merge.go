package pipeline

import "slices"

func sortedMerge(t *transform) {
	t.read()
	t.copiesRead = true
	var keys []sortKey
	for _, n := range t.All("fields/field") {
		keys = append(keys, sortKey{name: t.field(n.Text("name")).name, descending: !n.FlagOr(true, "ascending")})
	}
	// Hop compares as the sort before it did, whatever direction is set here.
	var order []sortKey
	if len(t.feeds) > 0 {
		order = t.feeds[0].rows.order
	}
	if len(order) >= len(keys) && slices.EqualFunc(keys, order[:len(keys)], func(a, b sortKey) bool { return a.name == b.name }) {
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

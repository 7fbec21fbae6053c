package pipeline

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func streamSchemaMerge(t *transform) {
	var hops []*hop
	for _, name := range t.Texts("transforms/transform/name") {
		if h := t.take(name); h != nil && !slices.Contains(hops, h) {
			hops = append(hops, h)
		}
	}
	if len(hops) == 0 {
		t.giveUp()
		return
	}
	t.ignoreInput()
	all := unite(hops)
	// Where the inputs differ in a field's type, Hop makes it a text.
	for i, f := range all.fields {
		if slices.ContainsFunc(hops, func(h *hop) bool {
			at := h.rows.index(f.name)
			return at >= 0 && h.rows.fields[at].current().Kind != f.current().Kind
		}) {
			all.fields[i] = textField(f.name)
		}
	}
	for _, h := range hops {
		t.along(h, func() {
			var columns []column
			for _, f := range all.fields {
				if at := t.rows.index(f.name); at >= 0 {
					columns = append(columns, column{f, t.rows.fields[at].as(f.current().Type)})
				} else {
					columns = append(columns, column{f, f.current().Cast(formula.Null, "")})
				}
			}
			if h != hops[0] { // only the first input's order counts
				slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(uint(t.rows.index(a.name)), uint(t.rows.index(b.name))) })
			}
			t.reshape("fill "+h.from.Name, columns)
		})
		t.named(h)
	}
	t.feeds, t.rows = hops, unite(hops)
	t.arriving = t.rows.clone()
	t.step("pass", emit.Line())
}

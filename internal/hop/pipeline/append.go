package pipeline

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func appendStreams(t *transform) {
	head, tail := t.take(t.Text("head_name")), t.take(t.Text("tail_name"))
	if head == nil || tail == nil || head == tail {
		t.passRefused()
		return
	}
	t.ignoreInput()
	t.feeds = []*hop{head, tail}
	t.keepTogether(nil)
	t.matchLayouts()
	// Rows that stem from one source keep its order, so there the two parts are numbered and sorted.
	interleaved := slices.ContainsFunc(head.rows.origins,
		func(origin string) bool { return slices.Contains(tail.rows.origins, origin) })
	var part string
	for i, h := range t.feeds {
		if interleaved {
			t.onHop(h, func() {
				part = t.rows.addHelper("part", intType)
				t.helper("part "+strconv.Itoa(i+1), "compute", emit.Line(part, i+1))
			})
		}
		t.sourceOf(h)
	}
	t.read()
	if interleaved {
		t.rows.restart(t.Name, nil)
		t.step("sort", emit.Line("by", []string{part}))
	} else {
		t.pass()
	}
}

func streamSchemaMerge(t *transform) {
	var hops []*hop
	for _, name := range t.Texts("transforms/transform/name") {
		if h := t.take(name); h != nil && !slices.Contains(hops, h) {
			hops = append(hops, h)
		}
	}
	if len(hops) == 0 {
		t.passRefused()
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
		t.onHop(h, func() {
			var columns []column
			for _, f := range all.fields {
				if at := t.rows.index(f.name); at >= 0 {
					columns = append(columns, column{f, t.rows.fields[at].as(f.current().Type)})
				} else {
					columns = append(columns, column{f, f.current().Cast(formula.Null, "")})
				}
			}
			if h != hops[0] { // only the first input's order counts
				slices.SortStableFunc(columns, func(a, b column) int {
					return cmp.Compare(uint(t.rows.index(a.name)), uint(t.rows.index(b.name)))
				})
			}
			t.reshape("fill "+h.from.Name, columns)
		})
		t.sourceOf(h)
	}
	t.feeds, t.rows = hops, unite(hops)
	t.arriving = t.rows.clone()
	t.pass()
}

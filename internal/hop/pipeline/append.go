package pipeline

import (
	"slices"
	"strconv"

	"github.com/sluice-etl/sluice/internal/emit"
)

func appendStreams(t *transform) {
	head, tail := t.take(t.Text("head_name")), t.take(t.Text("tail_name"))
	if head == nil || tail == nil || head == tail {
		t.giveUp()
		return
	}
	t.ignoreInput()
	t.feeds = []*hop{head, tail}
	t.keepTogether(nil)
	t.matchLayouts()
	// Rows that stem from one source keep its order, so there the two parts are numbered and sorted.
	interleaved := slices.ContainsFunc(head.rows.origins, func(origin string) bool { return slices.Contains(tail.rows.origins, origin) })
	var part string
	for i, h := range t.feeds {
		if interleaved {
			t.along(h, func() {
				part = t.rows.addHelper("part", intType)
				t.helper("part "+strconv.Itoa(i+1), "compute", emit.Line(part, i+1))
			})
		}
		t.named(h)
	}
	t.read()
	if interleaved {
		t.rows.restart(t.Name, nil)
		t.step("sort", emit.Line("by", []string{part}))
	} else {
		t.step("pass", emit.Line())
	}
}

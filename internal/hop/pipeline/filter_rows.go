package pipeline

import "github.com/sluice-etl/sluice/internal/emit"

func filterRows(t *transform) {
	t.read()
	test := t.condition(t.Get("compare/condition", "compare"))
	t.rows.filled = false
	whenTrue, whenFalse := t.Text("send_true_to"), t.Text("send_false_to")
	if t.c.transformNamed(whenTrue) == nil && t.c.transformNamed(whenFalse) == nil {
		t.step("filter", test.expression)
		return
	}
	kept := t.hopTo(whenTrue)
	switch {
	case kept == nil && t.hopTo(whenFalse) != nil:
		kept = t.hopTo(whenFalse)
		t.step("filter", test.negated().expression)
	case kept != nil && kept == t.hopTo(whenFalse):
		t.step("pass", emit.Line())
	default:
		t.step("filter", emit.Block("where", test.expression).Option("else", t.sendTo(whenFalse)).Short("where"))
	}
	t.starve(kept)
}

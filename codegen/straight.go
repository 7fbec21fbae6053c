package codegen

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The rejects of several steps usually meet at one writer. They can go straight there, without a queue, and most of
// their cells can then be copied from the source.

// takesStraight reports whether a loop only writes rejects that come in order anyway. They do if each is from a guard
// of its own, on the one way that the rows of the source have through their loop.
func (w *worker) takesStraight(loop *plan.Loop) bool {
	if loop.Gate != nil || w.frame != nil || !onlyWrites(loop.Body) {
		return false
	}
	guards := 0
	for flow := w.phase.Loops[0].Body; ; flow = flow.Next[0] {
		for _, op := range flow.Ops {
			switch op := op.(type) {
			case *plan.Explode:
				return guards == loop.Inputs
			case *plan.Guard:
				if op.Rejects != nil && entersOnce(op.Rejects, loop) {
					guards++
				}
			}
		}
		if len(flow.Next) != 1 {
			return guards == loop.Inputs
		}
	}
}

func onlyWrites(body *plan.Flow) bool {
	only := true
	body.Walk(func(flow *plan.Flow) {
		for _, op := range flow.Ops {
			switch op.(type) {
			case *plan.Count, *plan.Write:
			default:
				only = false
			}
		}
	})
	return only
}

func entersOnce(rejects *plan.Flow, loop *plan.Loop) bool {
	entries := 0
	rejects.Walk(func(flow *plan.Flow) {
		for _, op := range flow.Ops {
			if enqueue, ok := op.(*plan.Enqueue); ok && enqueue.Loop == loop {
				entries++
			}
		}
	})
	return entries == 1
}

// spelledField returns the field of the source that an expression is, or is the default text of. The field's cell can
// stand for the expression wherever it could for the field.
func (w *worker) spelledField(e *plan.Expr) (field int, found bool) {
	isCall := func(names ...string) bool { return e.Kind == plan.Call && slices.Contains(names, e.Func.Name) }
	spelled := e.Type
	if isCall("IntText", "DateText", "WideText") {
		e = e.Args[0]
		spelled = e.Type
		if spelled.Kind == spec.Decimal && isCall("Widen") {
			e = e.Args[0]
			spelled.Precision = e.Type.Precision
		}
	}
	field, eager := w.eager[e.Column]
	return field, eager && e.Kind == plan.Ref && e.Column.Type == spelled && hasOneSpelling(spelled)
}

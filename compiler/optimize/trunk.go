package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// placed is an operator, and the step that it belongs to.
type placed struct {
	plan.Op
	step int
}

// trunk returns the operators that the rows of a flow meet in turn, up to where they fork. Whole says that they
// never do.
func trunk(flow *plan.Flow) (ops []placed, whole bool) {
	for {
		for _, op := range flow.Ops {
			ops = append(ops, placed{op, flow.Step})
		}
		if len(flow.Next) != 1 {
			return ops, len(flow.Next) == 0
		}
		flow = flow.Next[0]
	}
}

// eachOp visits every operator of a phase.
func eachOp(phase *plan.Phase, visit func(flow *plan.Flow, op plan.Op)) {
	for _, loop := range phase.Loops {
		loop.Body.Walk(func(flow *plan.Flow) {
			for _, op := range flow.Ops {
				visit(flow, op)
			}
		})
	}
}

// isPure reports whether nobody can tell for which rows an expression is evaluated. A conversion that may choose its
// convention is not, since what it reads in one row can fail another.
func isPure(e *plan.Expr) bool { return !e.Fallible() && !e.Has(goesByOtherRows) }

func goesByOtherRows(e *plan.Expr) bool {
	return e.Kind == plan.Cell || e.Kind == plan.Call && e.Func.Convention != ""
}

// asFilter returns an operator that drops rows and only counts them, with those counters; or nil.
func asFilter(op plan.Op) (_ *plan.Divert, dropped []int) {
	divert, diverts := op.(*plan.Divert)
	if !diverts || divert.When.Nullable || !isPure(divert.When) {
		return nil, nil
	}
	ops, whole := trunk(divert.To)
	dropped, rest := onlyCounted(ops)
	if !whole || len(rest) > 0 {
		return nil, nil
	}
	return divert, dropped
}

// onlyCounted follows a row without a fault for as long as nothing happens to it but being counted. It returns those
// counters, and the operators that are left.
func onlyCounted(ops []placed) (counters []int, rest []placed) {
	for i, at := range ops {
		switch op := at.Op.(type) {
		case *plan.Guard:
			continue
		case *plan.Let:
			if isPure(op.Value) {
				continue
			}
		case *plan.Count:
			if op.When == nil && op.By == nil {
				counters = append(counters, op.Counter)
				continue
			}
		}
		return counters, ops[i:]
	}
	return counters, nil
}

// firstFilter returns the filter that is the first thing to happen to the rows of a loop, or nil. With it come the
// counters of a row that it drops, and the operators before it.
func firstFilter(loop *plan.Loop) (filter *plan.Divert, counters []int, before []placed) {
	ops, _ := trunk(loop.Body)
	passed, rest := onlyCounted(ops)
	if len(rest) == 0 {
		return nil, nil, nil
	}
	filter, dropped := asFilter(rest[0].Op)
	return filter, append(passed, dropped...), ops[:len(ops)-len(rest)]
}

func watchedCounters(p *plan.Pipeline, steps []string) map[int]bool {
	var counters []int
	for _, budget := range p.Budgets {
		for _, base := range budget.Bases {
			counters = append(counters, base.Rows...)
		}
	}
	for _, step := range p.Steps {
		if slices.Contains(steps, step.Name) {
			counters = slices.Concat(counters, step.Read, step.Written)
		} else if step.MinRows != "" || step.MaxRows != "" {
			counters = append(counters, step.Written...)
		}
	}
	watched := map[int]bool{}
	for _, counter := range counters {
		watched[counter] = true
	}
	return watched
}

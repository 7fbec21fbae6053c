package optimize

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// filterEarly drops rows before a join, a lookup, a sort or a group holds them, if a later filter would drop all that
// comes of them. That takes a way to the filter on which they can get no fault, and nothing else sees them.
//
// The rows count as filtered by the step that would have held them. The filter stays where it is.
func filterEarly(o *optimizer) {
	early := map[*plan.Inlet][]filterTest{}
	leaving := map[plan.Op]*plan.Inlet{}
	for _, phase := range slices.Backward(o.Plan.Phases) {
		for _, loop := range slices.Backward(phase.Loops) {
			tests, onward := o.filtersOf(loop, leaving)
			own := len(tests)
			if onward != nil {
				ops, _ := trunk(loop.Body)
				known := definitionsIn(ops)
				for _, test := range early[onward] {
					tests = append(tests, filterTest{known.inline(test.Expr), test.step})
				}
			}
			moved := offer(tests, loop.Inlets, early)
			if onward != nil { // what has moved on as a whole need not be tested here too
				var kept []filterTest
				for i, test := range early[onward] {
					if !moved[own+i] {
						kept = append(kept, test)
					}
				}
				early[onward] = kept
			}
			for _, inlet := range loop.Inlets {
				leaving[inlet.Op] = inlet
			}
		}
	}
	for _, phase := range o.Plan.Phases {
		for _, loop := range phase.Loops {
			for _, inlet := range loop.Inlets {
				if len(early[inlet]) > 0 {
					o.dropAt(inlet, phase, early[inlet])
				}
			}
		}
	}
}

// filterTest is a test, and the step that asks for it.
type filterTest struct {
	*plan.Expr
	step int
}

// filtersOf returns the tests that a row of a loop must pass to have any effect. If the only effect is to be held
// again, it also returns that inlet.
func (o *optimizer) filtersOf(loop *plan.Loop, inlets map[plan.Op]*plan.Inlet) (tests []filterTest, _ *plan.Inlet) {
	ops, whole := trunk(loop.Body)
	known := definitionsIn(ops)
	var onward *plan.Inlet
	for _, at := range ops {
		switch op := at.Op.(type) {
		case *plan.Count:
			if o.watched[op.Counter] {
				return tests, nil
			}
		case *plan.Let:
			if !isPure(op.Value) {
				return tests, nil
			}
		case *plan.Guard: // nothing before it has been able to note a fault
		default:
			filter, dropped := asFilter(op)
			switch isWatched := func(counter int) bool { return o.watched[counter] }; {
			case onward == nil && inlets[op] != nil:
				onward = inlets[op]
			case onward != nil || filter == nil || slices.ContainsFunc(dropped, isWatched):
				return tests, nil
			default:
				for _, test := range testsFor(known.inline(filter.When), false) {
					tests = append(tests, filterTest{test, at.step})
				}
			}
		}
	}
	if !whole {
		return tests, nil
	}
	return tests, onward
}

// offer gives each inlet what it can test, and reports which tests one has taken as a whole.
func offer(tests []filterTest, inlets []*plan.Inlet, early map[*plan.Inlet][]filterTest) (moved []bool) {
	moved = make([]bool, len(tests))
	for _, inlet := range inlets {
		for i, test := range tests {
			part := narrowed(test.Expr, inlet.Carry.Columns)
			if part == nil || readsOnly(part, nil) {
				continue
			}
			early[inlet] = append(early[inlet], filterTest{part, test.step})
			moved[i] = moved[i] || part == test.Expr
		}
	}
	return moved
}

// dropAt puts a filter ahead of an inlet, which leads to a phase, and accounts for the rows that it drops.
func (o *optimizer) dropAt(inlet *plan.Inlet, phase *plan.Phase, tests []filterTest) {
	counter, flow := o.Plan.Counters, inlet.Flow
	o.Plan.Counters++
	passes := expr.And(lists.Map(tests, func(test filterTest) *plan.Expr { return test.Expr })...)
	filter := &plan.Divert{
		When: expr.Not(expr.IsTrue(passes)),
		To:   &plan.Flow{Step: flow.Step, Ops: []plan.Op{&plan.Count{Counter: counter}}},
	}
	// The rows that come to an inlet may be counted only behind it.
	flow.Ops = append(slices.DeleteFunc(flow.Ops, func(op plan.Op) bool { return op == inlet.Op }), filter, inlet.Op)

	balance := &phase.Balances[inlet.Balance]
	step := &o.Plan.Steps[balance.Step]
	if slices.Contains(step.Read, balance.Out[0]) { // it counts what it reads behind its gate
		step.Read = append(step.Read, counter)
	}
	balance.Out = append(balance.Out, counter)
	step.Filtered, step.Early = append(step.Filtered, counter), append(step.Early, counter)
	rows := "rows"
	if step.Sides != nil {
		side := &step.Sides[inlet.Side]
		side.Early, rows = append(side.Early, counter), "rows of "+side.From
	}
	var filters []string
	for _, test := range tests {
		filters = lists.AppendNew(filters, o.name(test.step))
	}
	o.note(balance.Step, "first drops the %s that could not pass %s", rows, strings.Join(filters, " and "))
}

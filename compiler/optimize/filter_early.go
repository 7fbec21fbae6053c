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
	m := &moving{optimizer: o, early: map[*plan.Inlet][]filterTest{}, inlets: map[plan.Op]*plan.Inlet{}}
	for _, phase := range slices.Backward(o.Plan.Phases) {
		for _, loop := range slices.Backward(phase.Loops) {
			m.moveBefore(loop)
			for _, inlet := range loop.Inlets {
				m.inlets[inlet.Op] = inlet
			}
		}
	}
	for _, phase := range o.Plan.Phases {
		for _, loop := range phase.Loops {
			for _, inlet := range loop.Inlets {
				tests := m.early[inlet]
				if loop.Gate != nil { // to look a row up is no way to save looking it up
					tests = lists.Filter(tests, func(test filterTest) bool { return test.peeks == nil })
				}
				if len(tests) > 0 {
					o.dropAt(inlet, phase, tests)
				}
			}
		}
	}
}

// moving is the state of the rule, while it works backward through the loops.
type moving struct {
	*optimizer
	// early holds the tests that have got as far as each inlet.
	early map[*plan.Inlet][]filterTest
	// inlets holds those of the later loops, by their operators.
	inlets map[plan.Op]*plan.Inlet
}

// filterTest is a test, and the step that asks for it.
type filterTest struct {
	*plan.Expr
	step int
	// peeks gives the columns that it reads of the lookups which it has passed, in order.
	peeks []plan.Peek
}

// moveBefore offers the inlets of a loop the tests that its rows must pass to have any effect.
func (m *moving) moveBefore(loop *plan.Loop) {
	ops, whole := trunk(loop.Body)
	known := definitionsIn(ops)
	// A row that a lookup rejects has its effect, whatever the later tests say.
	rejected := expr.Truth(false)
	offer := func(test filterTest) (moved bool) {
		test.Expr, test.peeks = expr.Or(rejected, known.inline(test.Expr)), known.inlinePeeks(test.peeks)
		for _, inlet := range loop.Inlets {
			moved = m.offer(test, inlet, loop.Gate) || moved
		}
		return moved
	}

	var onward *plan.Inlet
	for _, at := range ops {
		filter, dropped := asFilter(at.Op)
		switch check, checks := at.Op.(*plan.Check); {
		case m.isUnseen(at.Op):
		case onward != nil:
			return
		case m.inlets[at.Op] != nil:
			onward = m.inlets[at.Op]
		case checks && loop.Gate != nil && readsOnly(check.Bad, []*plan.Column{loop.Gate.Answer}):
			rejected = expr.Or(rejected, check.Bad)
		case filter != nil && !slices.ContainsFunc(dropped, func(counter int) bool { return m.watched[counter] }):
			for _, test := range testsFor(known.inline(filter.When), false) {
				offer(filterTest{Expr: test, step: at.step})
			}
		default:
			return
		}
	}
	if whole && onward != nil { // what moves on as a whole need not be tested here too
		m.early[onward] = slices.DeleteFunc(m.early[onward], offer)
	}
}

// isUnseen reports whether nobody can tell which rows without a fault an operator gets.
func (o *optimizer) isUnseen(op plan.Op) bool {
	switch op := op.(type) {
	case *plan.Count:
		return !o.watched[op.Counter]
	case *plan.Let:
		return isPure(op.Value)
	case *plan.Guard:
		return true
	}
	return false
}

// offer gives an inlet what it can apply of a test, and reports whether that is all of it, for good. The gate is that
// which the inlet leads to, or nil.
func (m *moving) offer(test filterTest, inlet *plan.Inlet, gate *plan.Gate) (moved bool) {
	columns, peeks := m.peekable(test.peeks, inlet, gate)
	part := narrowed(test.Expr, columns)
	if part == nil || readsOnly(part, nil) {
		return false
	}
	peeks = neededBy(part, peeks)
	m.early[inlet] = append(m.early[inlet], filterTest{part, test.step, peeks})
	return part == test.Expr && (peeks == nil || gate == nil)
}

// dropAt puts a filter ahead of an inlet, which leads to a phase, and accounts for the rows that it drops.
func (o *optimizer) dropAt(inlet *plan.Inlet, phase *plan.Phase, tests []filterTest) {
	counter, flow := o.Plan.Counters, inlet.Flow
	o.Plan.Counters++
	// The rows that come to an inlet may be counted only behind it.
	flow.Ops = slices.DeleteFunc(flow.Ops, func(op plan.Op) bool { return op == inlet.Op })
	keep := func(passes *plan.Expr) {
		if !expr.IsConst(passes, true) {
			dropped := &plan.Flow{Step: flow.Step, Ops: []plan.Op{&plan.Count{Counter: counter}}}
			flow.Ops = append(flow.Ops, &plan.Divert{When: expr.Not(expr.IsTrue(passes)), To: dropped})
		}
	}
	var plain []*plan.Expr
	var filters []string
	for _, test := range tests {
		if filters = lists.AppendNew(filters, o.name(test.step)); test.peeks == nil {
			plain = append(plain, test.Expr)
		}
	}
	keep(expr.And(plain...))
	keep(o.peekFor(tests, inlet))
	flow.Ops = append(flow.Ops, inlet.Op)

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
	o.note(balance.Step, "first drops the %s that could not pass %s", rows, strings.Join(filters, " and "))
}

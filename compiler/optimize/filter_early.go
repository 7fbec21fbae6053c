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
	m := o.moveTests()
	o.eachInlet(m.dropAt)
	o.eachInlet(m.vouchAt)
}

// moveTests finds how far each test can go. It changes nothing in the plan.
func (o *optimizer) moveTests() *moving {
	m := &moving{
		optimizer: o, inlets: map[plan.Op]*plan.Inlet{}, dense: map[*plan.Sifting]*plan.Sifting{},
		early: map[*plan.Inlet][]filterTest{}, duties: map[*plan.Inlet][]duty{},
	}
	for _, phase := range slices.Backward(o.Plan.Phases) {
		for _, loop := range slices.Backward(phase.Loops) {
			m.moveBefore(loop)
			for _, inlet := range loop.Inlets {
				m.inlets[inlet.Op] = inlet
			}
		}
	}
	for inlet, duties := range m.duties {
		for _, d := range duties {
			d.voucher.Phase = inlet.Phase
		}
	}
	return m
}

// eachInlet visits each, with the phase that it leads to.
func (o *optimizer) eachInlet(visit func(*plan.Inlet, *plan.Phase)) {
	for _, phase := range o.Plan.Phases {
		for _, loop := range phase.Loops {
			for _, inlet := range loop.Inlets {
				visit(inlet, phase)
			}
		}
	}
}

// markFiltered marks the sides of joins at which rows are dropped, or would be.
func (m *moving) markFiltered() {
	m.eachInlet(func(inlet *plan.Inlet, phase *plan.Phase) {
		if _, joins := phase.Source.(*plan.Pairs); !joins || !slices.Contains(phase.Loops[0].Inlets, inlet) {
			return
		}
		ops, _ := trunk(inlet.Phase.Loops[0].Body)
		_, reads := inlet.Phase.Source.(*plan.Scan)
		inlet.Phase.Filters = inlet.Phase.Filters || len(m.early[inlet]) > 0 ||
			reads && slices.ContainsFunc(ops, func(at placed) bool { return m.unwatchedFilter(at.Op) != nil })
	})
}

// moving is the state of the rule, while it works backward through the loops.
type moving struct {
	*optimizer
	// early and duties hold those that have got as far as each inlet.
	early  map[*plan.Inlet][]filterTest
	duties map[*plan.Inlet][]duty
	// inlets holds those of the later loops, by their operators.
	inlets map[plan.Op]*plan.Inlet
	// dense gives the twin of a sifting that answers only for a dense table.
	dense map[*plan.Sifting]*plan.Sifting
}

// filterTest is a test, and the step that asks for it.
type filterTest struct {
	*plan.Expr
	step int
	// hazards are those of the lookups that it has passed.
	hazards []hazard
}

// passes is true of the rows that must be kept.
func (t filterTest) passes() *plan.Expr {
	return expr.Or(t.Expr, expr.Or(lists.Map(t.hazards, func(h hazard) *plan.Expr { return h.Expr })...))
}

// moveBefore offers the inlets of a loop the tests that its rows must pass to have any effect.
func (m *moving) moveBefore(loop *plan.Loop) {
	ops, whole := trunk(loop.Body)
	c := &crossing{m, loop, definitionsIn(ops), map[*plan.Inlet]map[*plan.Expr]*plan.Expr{}}
	takesRejects := slices.ContainsFunc(ops, func(at placed) bool {
		guard, guards := at.Op.(*plan.Guard)
		return guards && guard.Rejects != nil
	})
	var hazards []hazard
	offer := func(test filterTest) (moved bool) {
		test.Expr, test.hazards = c.known.inline(test.Expr), slices.Concat(hazards, test.hazards)
		for _, inlet := range loop.Inlets {
			moved = c.offer(test, inlet) || moved
		}
		return moved
	}

	var onward *plan.Inlet
	for i, at := range ops {
		filter := m.unwatchedFilter(at.Op)
		switch check, checks := at.Op.(*plan.Check); {
		case m.isUnseen(at.Op):
		case onward != nil:
			return
		case m.inlets[at.Op] != nil:
			onward = m.inlets[at.Op]
		case checks && loop.Gate != nil && readsOnly(check.Bad, []*plan.Column{loop.Gate.Answer}):
			hazards = append(hazards, hazard{check.Bad, at.step, !takesRejects})
		case filter != nil:
			for _, test := range testsFor(c.known.inline(filter.When), false) {
				offer(filterTest{Expr: test, step: at.step})
			}
		default:
			for _, test := range m.testsBeforeFault(ops[i:]) {
				offer(filterTest{Expr: test, step: at.step})
			}
			return
		}
	}
	if whole && onward != nil { // what moves on as a whole need not be tested here too
		m.early[onward] = slices.DeleteFunc(m.early[onward], offer)
		m.duties[onward] = slices.DeleteFunc(m.duties[onward], c.passOn)
	}
}

// unwatchedFilter returns an operator that drops rows of which nothing goes by the count, or nil.
func (o *optimizer) unwatchedFilter(op plan.Op) *plan.Divert {
	filter, dropped := asFilter(op)
	if slices.ContainsFunc(dropped, func(counter int) bool { return o.watched[counter] }) {
		return nil
	}
	return filter
}

// testsBeforeFault takes operators that may start with a filter whose condition can fail. An and stops at the first
// part that is false, so the parts before any that can fail still give tests.
func (o *optimizer) testsBeforeFault(ops []placed) (tests []*plan.Expr) {
	let, defines := ops[0].Op.(*plan.Let)
	next := slices.IndexFunc(ops[1:], func(at placed) bool { return !o.isUnseen(at.Op) })
	if !defines || next < 0 || let.Value.Kind != plan.Not || let.Value.Has(goesByOtherRows) {
		return nil
	}
	if filter := o.unwatchedFilter(ops[1+next].Op); filter == nil || filter.When.Kind != plan.Ref ||
		filter.When.Column != let.Column {
		return nil
	}
	condition := let.Value.Args[0]
	if condition.Kind == plan.IsTrue {
		condition = condition.Args[0]
	}
	for _, part := range partsOf(condition, plan.And) {
		if !isPure(part) {
			break
		}
		tests = append(tests, notFalse(part))
	}
	return tests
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

// offer gives an inlet what it can apply of a test, and reports whether that is all of it, for good.
func (c *crossing) offer(test filterTest, inlet *plan.Inlet) (moved bool) {
	part := filterTest{Expr: c.at(test.Expr, inlet, c.loop, false), step: test.step}
	if part.Expr == nil || readsOnly(part.Expr, nil) {
		return false
	}
	moved = part.Expr == test.Expr
	for _, h := range test.hazards {
		crossed := c.cross(h, inlet)
		if crossed.Expr == nil {
			return false
		}
		part.hazards = append(part.hazards, crossed)
		moved = moved && (crossed.Kind == plan.Doubt) == (h.Kind == plan.Doubt)
	}
	c.early[inlet] = append(c.early[inlet], part)
	return moved && (c.loop.Gate == nil || siftingsOf(part.passes()) == nil)
}

// dropAt puts a filter ahead of an inlet, which leads to a phase, and accounts for the rows that it drops.
func (m *moving) dropAt(inlet *plan.Inlet, phase *plan.Phase) {
	balance := &phase.Balances[inlet.Balance]
	var all []*plan.Expr
	var filters []string
	for _, test := range m.early[inlet] {
		passes := test.passes()
		if _, looksUp := inlet.Op.(*plan.Enqueue); looksUp && siftingsOf(passes) != nil {
			if _, reads := phase.Source.(*plan.Scan); !reads { // all that it would spare is the lookup itself
				continue
			}
			if passes = m.onlyIfDense(passes); passes == nil {
				continue
			}
		}
		all, filters = append(all, passes), lists.AppendNew(filters, m.name(test.step))
		inlet.Phase.Vouchers = lists.AppendNew(inlet.Phase.Vouchers, test.vouchers()...)
	}
	if all == nil {
		return
	}
	counter, passes := m.Plan.Counters, expr.And(all...)
	m.Plan.Counters++
	m.provide(inlet.Phase, passes)
	dropped := &plan.Flow{Step: inlet.Flow.Step, Ops: []plan.Op{&plan.Count{Counter: counter}}}
	putBefore(inlet, &plan.Divert{When: expr.Not(expr.IsTrue(passes)), To: dropped})

	step := &m.Plan.Steps[balance.Step]
	if slices.Contains(step.Read, balance.Out[0]) { // it counts what it reads behind its gate
		step.Read = append(step.Read, counter)
	}
	balance.Out, step.Filtered = append(balance.Out, counter), append(step.Filtered, counter)
	if _, looksUp := inlet.Op.(*plan.Enqueue); looksUp && slices.Equal(filters, []string{step.Name}) {
		m.note(balance.Step, "drops rows by a bit for each key, if its keys lie close together")
		return
	}
	step.Early = append(step.Early, counter)
	if step.Sides != nil {
		side := &step.Sides[inlet.Side]
		side.Early = append(side.Early, counter)
	}
	m.note(balance.Step, "first drops the %s that could not pass %s",
		m.rowsAt(inlet, balance.Step), strings.Join(filters, " and "))
}

// putBefore adds an operator just ahead of that of an inlet.
func putBefore(inlet *plan.Inlet, op plan.Op) {
	// The rows that come to an inlet may be counted only behind it.
	others := slices.DeleteFunc(inlet.Flow.Ops, func(op plan.Op) bool { return op == inlet.Op })
	inlet.Flow.Ops = slices.Concat(others, []plan.Op{op, inlet.Op})
}

// rowsAt names the rows that come to an inlet of a step.
func (o *optimizer) rowsAt(inlet *plan.Inlet, step int) string {
	if sides := o.Plan.Steps[step].Sides; sides != nil {
		return "rows of " + sides[inlet.Side].From
	}
	return "rows"
}

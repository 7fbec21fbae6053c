package optimize

import (
	"github.com/sluice-etl/sluice/compiler/plan"
)

// passOverUnmatched lets a join that drops the rows of a side which have no match count them, and keep them from the
// loop. If the other side has come first, it does not even hold them.
func passOverUnmatched(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		pairs, joins := phase.Source.(*plan.Pairs)
		if !joins {
			continue
		}
		alone := func(left bool) []int {
			f := flags{pairs.HasLeft: left, pairs.FirstOfLeft: left, pairs.HasRight: !left, pairs.FirstOfRight: !left}
			return f.countersUntilDropped(phase.Loops[0], pairs.Matches)
		}
		pairs.LeftPassedOver, phase.PassedOver = alone(true), alone(false)
		sides := o.Plan.Steps[phase.Step].Sides
		const holds = "holds only the rows of %s that match, if those of %s come first"
		if pairs.LeftPassedOver != nil {
			sieve(pairs.LeftPhase, pairs.Left, "SievedLeft")
			o.note(phase.Step, holds, sides[0].From, sides[1].From)
		}
		if phase.PassedOver != nil {
			sieve(pairs.RightPhase, pairs.Right, "SievedRight")
			o.note(phase.Step, holds, sides[1].From, sides[0].From)
		}
	}
}

// sieve gives the rows of one side of a join to another inlet.
func sieve(phase *plan.Phase, side *plan.Carry, inlet string) {
	eachOp(phase, func(_ *plan.Flow, op plan.Op) {
		store, stores := op.(*plan.Store)
		if !stores || store.Carry != side {
			return
		}
		for i, output := range phase.Outputs {
			if output.Part == store.Target.Part && output.Inlet == store.Target.Inlet {
				phase.Outputs[i].Inlet = inlet
			}
		}
		store.Selective, store.Sieved, store.Target.Inlet = true, true, inlet
	})
}

// flags holds the values of some bools.
type flags map[*plan.Column]bool

// countersUntilDropped returns the counters of a row that has the flags, and in which one column is 0. It returns nil
// unless the flags alone decide that the row is dropped, and what it is counted as.
func (f flags) countersUntilDropped(loop *plan.Loop, zero *plan.Column) (counters []int) {
	ops, _ := trunk(loop.Body)
	for _, at := range ops {
		switch op := at.Op.(type) {
		case *plan.Count:
			counted, known := f.value(op.When)
			switch {
			case op.By != nil && op.By.Kind == plan.Ref && op.By.Column == zero:
			case !known || op.By != nil:
				return nil
			case counted:
				counters = append(counters, op.Counter)
			}
		case *plan.Let:
			if !isPure(op.Value) {
				return nil
			}
		default:
			filter, dropped := asFilter(op)
			if filter == nil {
				return nil
			}
			switch drops, known := f.value(filter.When); {
			case !known:
				return nil
			case drops:
				return append(counters, dropped...)
			}
		}
	}
	return nil
}

// value works a condition out from the flags, if it can. A nil condition is true.
func (f flags) value(e *plan.Expr) (truth, known bool) {
	switch {
	case e == nil:
		return true, true
	case e.Kind == plan.Ref:
		truth, known = f[e.Column]
		return truth, known
	case e.Kind == plan.Not:
		truth, known = f.value(e.Args[0])
		return !truth, known
	case e.Kind == plan.And:
		x, xKnown := f.value(e.Args[0])
		y, yKnown := f.value(e.Args[1])
		return x && y, xKnown && yKnown
	}
	return false, false
}

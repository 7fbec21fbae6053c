package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// streamJoins lets the phase of a join take its left rows as they come, so that they need not be stored. Joins in a
// row then all work on one block.
//
// Such a phase runs ahead of its turn, and the engine keeps its counts and its failure back until then. So it must do
// nothing that would show if an earlier phase were to fail.
func streamJoins(o *optimizer) {
	if o.Plan.CanStop() { // a run that stops publishes what it has written
		return
	}
	for number, phase := range o.Plan.Phases {
		if _, joins := phase.Source.(*plan.Pairs); joins && !phase.OnlyRejects && o.canRunAhead(number) {
			phase.Ahead = true
			sides := o.Plan.Steps[phase.Step].Sides
			o.note(phase.Step, "takes the rows of %s as they come, if those of %s come first and fit in memory",
				sides[0].From, sides[1].From)
		}
	}
}

func (o *optimizer) canRunAhead(number int) bool {
	for _, budget := range o.Plan.Budgets {
		if slices.ContainsFunc(budget.Bases, func(base spec.Base) bool { return base.Phase == number }) {
			return false
		}
	}
	phase, can := o.Plan.Phases[number], true
	eachOp(phase, func(_ *plan.Flow, op plan.Op) {
		switch op := op.(type) {
		case *plan.Log:
			can = false
		case *plan.Guard:
			can = can && op.Rejects == nil
		}
	})
	return can && !slices.ContainsFunc(phase.Outputs, func(output plan.Output) bool {
		return output.OnlyRejects || output.Part.Connection != nil
	})
}

package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// foldInLoop lets each worker total the rows of its block by itself, for a group whose states can be merged and hold
// no text. Sparse states of many keys would take longer to clear and merge than their rows take to fold.
func foldInLoop(o *optimizer) {
	isText := func(c *plan.Column) bool { return c.Type.Variable() }
	for _, phase := range o.Plan.Phases {
		eachOp(phase, func(_ *plan.Flow, op plan.Op) {
			fold, folds := op.(*plan.Fold)
			if !folds {
				return
			}
			g := fold.Part.Grouping
			g.InLoop = g.Mergeable() && !slices.ContainsFunc(g.State, isText) && (!g.Sparse || g.Always)
			if g.InLoop {
				o.note(fold.Part.Step, "totals each block on its own thread")
			}
		})
	}
}

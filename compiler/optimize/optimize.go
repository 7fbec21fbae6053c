// Package optimize rewrites a plan so that it runs faster. Each file holds one rule.
//
// No rule changes an output, a reject, or the row at which a run fails. Only [filterEarly] changes a count. Each rule
// leaves a note of what it has done, which sluice explain shows.
package optimize

import (
	"fmt"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// rules is in the order in which they are applied. Each gets a pruned plan.
var rules = []func(*optimizer){
	filterEarly,
	carryAnswers,
	keepWinners,
	formatEarly,
	passOverScanned,
	passOverUnmatched,
	sieveScanned,
	streamJoins,
	foldInLoop,
	groupByCode,
	limitEarly,
	computeOnce,
}

type optimizer struct {
	*expr.Builder
	// watched holds the counters that a limit or a workflow goes by.
	watched map[int]bool
}

// Apply rewrites the builder's plan, whose phases must be in the order in which they run. A workflow goes by the
// counts of the steps in watchedSteps, so those stay as they are.
func Apply(b *expr.Builder, watchedSteps []string) {
	o := &optimizer{Builder: b, watched: watchedCounters(b.Plan, watchedSteps)}
	for _, rule := range rules {
		b.Plan.Prune()
		rule(o)
	}
}

// SuggestOrder says which phases had better come before others. It is for every plan, optimised or not, since the order
// decides which of two failures ends a run.
func SuggestOrder(b *expr.Builder) {
	if !b.Plan.CanStop() { // the order would decide what is published
		b.Plan.Prune()
		m := (&optimizer{Builder: b, watched: watchedCounters(b.Plan, nil)}).moveTests()
		m.preferVouchers()
		m.markFiltered()
	}
}

func (o *optimizer) note(step int, format string, args ...any) {
	o.Plan.Notes = lists.AppendNew(o.Plan.Notes, plan.Note{Step: step, Text: fmt.Sprintf(format, args...)})
}

func (o *optimizer) name(step int) string { return o.Plan.Steps[step].Name }

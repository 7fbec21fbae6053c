package engine

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/exchange"
)

// resetTotals forgets what a shard has counted, so that its next tally is of one slice.
func (r *Run) resetTotals() {
	clear(r.counts)
	for i := range r.steps {
		s := &r.steps[i]
		s.rejected, s.skipped, s.errors = 0, 0, nil
		clear(s.lanes)
	}
	for _, g := range r.budgets {
		g.rejected, g.seen, g.early, g.peak = 0, 0, 0, 0
	}
	r.stages, r.spilled = nil, 0
}

// tally accounts for a slice that has been read to its end.
func (r *Run) tally(number int) *exchange.Tally {
	t := &exchange.Tally{Clean: true, Counts: slices.Clone(r.counts), Stages: r.stages, Spilled: r.spilled}
	t.Witnesses = r.witnesses.of(number)
	for _, s := range r.steps {
		t.Steps = append(t.Steps, exchange.StepTally{Rejected: s.rejected, Skipped: s.skipped, Lanes: slices.Clone(s.lanes), Errors: s.errors})
	}
	for _, g := range r.budgets {
		t.Budgets = append(t.Budgets, exchange.BudgetTally{Rejected: g.rejected, Seen: g.seen, Early: g.early, Peak: g.peak})
	}
	if surveyor, surveys := r.phases[number].Source.(Surveyor); surveys {
		t.Findings = surveyor.Findings()
	}
	return t
}

// admit adds a shard's tally to the totals.
func (r *Run) admit(number int, t *exchange.Tally) {
	addTo(r.counts, t.Counts)
	for i, step := range t.Steps {
		s := &r.steps[i]
		s.rejected, s.skipped = s.rejected+step.Rejected, s.skipped+step.Skipped
		addTo(s.lanes, step.Lanes)
		for _, code := range step.Errors {
			s.countCode(code.Code, code.Count)
		}
	}
	r.admitBudgets(t)
	r.witnesses.add(number, t.Witnesses...)
	for _, stage := range t.Stages {
		own := r.stageOf(number, stage.Name, nil, stage.Fused)
		own.Steps, own.Seconds = stage.Steps, own.Seconds+stage.Seconds
	}
	r.CountSpilled(t.Spilled)
	if surveyor, surveys := r.phases[number].Source.(Surveyor); surveys {
		surveyor.Learn(t.Findings)
	}
}

func (r *Run) admitBudgets(t *exchange.Tally) {
	for i, g := range r.budgets {
		g.rejected, g.seen = g.rejected+t.Budgets[i].Rejected, g.seen+t.Budgets[i].Seen
	}
}

func addTo(totals, counts []int64) {
	for i, n := range counts {
		totals[i] += n
	}
}

// trace notes, in a shard, that the budget's latest reject came with a row of the slice.
func (g *budget) trace(row int64) {
	over := g.rejected*whole - g.maxShare*row
	switch {
	case row < g.minRows:
		g.early++
	case g.rejected == g.early+1 || over > g.peak:
		g.peak = over
	}
}

// mayTrip reports whether the budget might trip in a slice that comes next. It errs only towards true.
func (g *budget) mayTrip(slice exchange.BudgetTally) bool {
	return g.overCount(g.rejected+slice.Rejected) ||
		g.overShare(g.rejected+slice.Early, max(g.minRows, g.seen)) ||
		g.limitsShare() && slice.Rejected > slice.Early && g.rejected*whole-g.maxShare*g.seen+slice.Peak > 0
}

package engine

import (
	"maps"
	"slices"

	"github.com/sluice-etl/sluice/runtime/shard/exchange"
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
		g.rejected = 0
	}
	for s := range r.bases {
		*s = base{Base: s.Base, budget: s.budget}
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
	for s := range r.bases {
		t.Bases = append(t.Bases, exchange.BaseTally{Rejected: s.rejected, Seen: s.seen, Early: s.early, Peak: s.peak, Failed: s.failed})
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
	r.addToBudgets(t, 1)
	for i, s := range slices.Collect(r.bases) {
		if s.failed == nil {
			s.failed = rowSet{}
		}
		maps.Copy(s.failed, t.Bases[i].Failed) // no two slices share a word
	}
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

// addToBudgets adds the rows and the rejects of a tally so many times.
func (r *Run) addToBudgets(t *exchange.Tally, times int64) {
	for i, s := range slices.Collect(r.bases) {
		s.seen += times * t.Bases[i].Seen
		s.rejected += times * t.Bases[i].Rejected
		s.budget.rejected += times * t.Bases[i].Rejected
	}
}

func addTo(totals, counts []int64) {
	for i, n := range counts {
		totals[i] += n
	}
}

// trace notes, in a shard, that the base's latest reject came with a row of the slice.
func (s *base) trace(row int64) {
	over := s.rejected*whole - s.budget.maxShare*row
	switch {
	case row < s.budget.minRows:
		s.early++
	case s.rejected == s.early+1 || over > s.peak:
		s.peak = over
	}
}

// mayTrip reports whether a budget might trip in a slice that comes next. It errs only towards true.
func (r *Run) mayTrip(t *exchange.Tally) bool {
	added := map[*budget]int64{}
	for i, s := range slices.Collect(r.bases) {
		g, slice := s.budget, t.Bases[i]
		added[g] += slice.Rejected
		if g.overCount(g.rejected+added[g]) || s.mayTrip(slice) {
			return true
		}
	}
	return false
}

func (s *base) mayTrip(slice exchange.BaseTally) bool {
	g := s.budget
	return g.overShare(s.rejected+slice.Early, max(g.minRows, s.seen)) ||
		g.limitsShare() && slice.Rejected > slice.Early && s.rejected*whole-g.maxShare*s.seen+slice.Peak > 0
}

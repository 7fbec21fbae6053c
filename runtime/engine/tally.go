package engine

import (
	"maps"
	"slices"

	"github.com/sluice-etl/sluice/runtime/report"
)

// Tally is a ledger's account of one slice of a phase's input, in a form that another process can add to its own.
type Tally struct {
	Counts   []int64        `json:"counts,omitempty"`
	Steps    []StepTally    `json:"steps,omitempty"`
	Bases    []BaseTally    `json:"bases,omitempty"`
	Stages   []report.Stage `json:"stages,omitempty"`
	Spilled  int64          `json:"spilled,omitempty"`
	Examples []Example      `json:"examples,omitempty"`
	// Trusted lists the counters of the vouchers that were relied on.
	Trusted []int `json:"trusted,omitempty"`
}

// StepTally holds the counts that the engine keeps for a step.
type StepTally struct {
	Rejected     int64         `json:"rejected,omitempty"`
	Skipped      int64         `json:"skipped,omitempty"`
	EmptyParents int64         `json:"empty_parents,omitempty"`
	Unclaimed    int64         `json:"unclaimed,omitempty"`
	Partitions   []int64       `json:"partitions,omitempty"`
	Errors       []report.Code `json:"errors,omitempty"`
}

// BaseTally holds enough of a slice's rejects to tell whether a threshold might trip in it, whatever came before.
type BaseTally struct {
	Rejected int64 `json:"rejected"`
	Seen     int64 `json:"seen"`
	// Early counts the rejects that came before the slice's own row min_rows.
	Early int64 `json:"early"`
	// Peak is the most by which the slice, taken alone, was over max_percent at any later reject. It may be negative.
	Peak int64 `json:"peak"`
	// Failed holds the positions of the rejected rows, 64 to a word, if a later phase can reject them again.
	Failed map[int64]uint64 `json:"failed,omitempty"`
}

// KeepPartial makes the ledger one that sees only some of the input. It then leaves max_percent to the one that adds
// its tallies.
func (l *Ledger) KeepPartial() {
	for _, g := range l.budgets {
		g.partial = true
	}
}

// Tally has read work through one slice of a phase, and returns what that alone has counted. The counters of
// generated code are then as they were before.
func (l *Ledger) Tally(phase int, read func()) Tally {
	before := slices.Clone(l.counts)
	defer copy(l.counts, before)
	l.reset()
	read()
	return *l.tally(phase)
}

func (l *Ledger) tally(phase int) *Tally {
	t := &Tally{Counts: slices.Clone(l.counts), Stages: l.stages, Spilled: l.spilled, Examples: l.examples.of(phase)}
	t.Trusted = l.trusted(phase)
	for _, s := range l.steps {
		t.Steps = append(t.Steps, StepTally{
			s.rejected, s.skipped, s.emptyParents, s.unclaimed, slices.Clone(s.partitions), s.errors,
		})
	}
	for s := range l.bases {
		t.Bases = append(t.Bases, BaseTally{s.rejected, s.seen, s.early, s.peak, s.failed})
	}
	return t
}

func (l *Ledger) reset() {
	clear(l.counts)
	for i := range l.steps {
		s := &l.steps[i]
		s.rejected, s.skipped, s.emptyParents, s.unclaimed, s.errors = 0, 0, 0, 0, nil
		clear(s.partitions)
	}
	for s := range l.bases {
		s.budget.rejected = 0
		*s = base{Base: s.Base, budget: s.budget}
	}
	l.stages, l.spilled = nil, 0
}

// Admissible returns how many of some tallies, taken in order, can be added next. One cannot if a threshold might trip
// in its slice, if it has read a column under the opposite of an earlier convention, or if it was wrong about a
// voucher.
func (l *Ledger) Admissible(phase int, tallies ...*Tally) int {
	known := maps.Clone(l.examples)
	for i, t := range tallies {
		if l.mayTrip(t) || known.contradict(phase, t.Examples) || !slices.Equal(t.Trusted, l.trusted(phase)) {
			return i
		}
		known.add(phase, t.Examples...)
		l.addToBudgets(t, 1)
		defer l.addToBudgets(t, -1)
	}
	return len(tallies)
}

// Add adds an admissible tally.
func (l *Ledger) Add(phase int, t *Tally) {
	l.addSteps(phase, t)
	l.addToBudgets(t, 1)
	for i, s := range slices.Collect(l.bases) {
		if s.failed == nil {
			s.failed = rowSet{}
		}
		maps.Copy(s.failed, t.Bases[i].Failed) // no two slices share a word
	}
}

// addSteps adds all of a tally but what budgets go by.
func (l *Ledger) addSteps(phase int, t *Tally) {
	l.AddCounts(t)
	for i, step := range t.Steps {
		s := &l.steps[i]
		s.rejected, s.skipped = s.rejected+step.Rejected, s.skipped+step.Skipped
		s.emptyParents, s.unclaimed = s.emptyParents+step.EmptyParents, s.unclaimed+step.Unclaimed
		addTo(s.partitions, step.Partitions)
		for _, code := range step.Errors {
			s.countCode(code.Code, code.Count)
		}
	}
	l.examples.add(phase, t.Examples...)
	for _, stage := range t.Stages {
		l.addTime(phase, stage)
	}
	l.CountSpilled(t.Spilled)
}

// AddCounts adds only the counters of generated code, which is enough to check balances.
func (l *Ledger) AddCounts(t *Tally) { addTo(l.counts, t.Counts) }

// addToBudgets adds the rows and the rejects of a tally so many times.
func (l *Ledger) addToBudgets(t *Tally, times int64) {
	for i, s := range slices.Collect(l.bases) {
		s.seen += times * t.Bases[i].Seen
		s.rejected += times * t.Bases[i].Rejected
		s.budget.rejected += times * t.Bases[i].Rejected
	}
}

// trace notes, in a partial ledger, that the base's latest reject came with a row of the slice.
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
func (l *Ledger) mayTrip(t *Tally) bool {
	added := map[*budget]int64{}
	for i, s := range slices.Collect(l.bases) {
		g, slice := s.budget, t.Bases[i]
		added[g] += slice.Rejected
		if g.overCount(g.rejected+added[g]) || s.mayTrip(slice) {
			return true
		}
	}
	return false
}

func (s *base) mayTrip(slice BaseTally) bool {
	g := s.budget
	return g.overShare(s.rejected+slice.Early, max(g.minRows, s.seen)) ||
		g.limitsShare() && slice.Rejected > slice.Early && s.rejected*whole-g.maxShare*s.seen+slice.Peak > 0
}

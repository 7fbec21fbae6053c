package engine

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// verdict is the reason for which a run ends inside a block. It has an event, a base that is over its budget, or both.
type verdict struct {
	event *event
	base  *base
}

// judge accepts a block, or as much of it as comes before the end of the run. It reports whether the phase goes
// on; if not, the block keeps the turnstile, so that no later block is ever committed.
func (p *phaseRun) judge(b *Block) (goOn bool) {
	b.Enter(&p.bench)
	p.hear(b)
	if p.examine(b) == nil {
		p.accept(b)
		if b.sourceErr != nil {
			p.ending = p.run.endingBy(p.Step, b.sourceErr, report.BadInput)
			return false
		}
		b.Leave(&p.bench)
		return true
	}

	// This happens once in a run, so a search by replays spares the loops from tracking every count by row.
	rows := 1 + sort.Search(b.Rows, func(last int) bool {
		b.process(last + 1)
		return p.examine(b) != nil
	})
	b.process(rows)
	v := p.examine(b)
	if e := v.event; e != nil && e.abort == "" {
		b.cutoff = cutoff{set: true, step: e.step, row: e.row, nth: b.rejectsUpTo(e)}
		b.process(rows)
		v = p.examine(b)
	}
	p.accept(b)
	p.ending = p.run.endingOf(v, b)
	return false
}

// rejectsUpTo counts the rejects of one step and one source row, up to one of them.
func (b *Block) rejectsUpTo(last *event) (n int) {
	for i := range b.events {
		e := &b.events[i]
		if e.step == last.step && e.row == last.row && e.abort == "" {
			n++
		}
		if e == last {
			break
		}
	}
	return n
}

// examine returns the first reason to end the run among the rows that were last processed, and changes no total.
// Within one source row, a failure outranks a stop.
func (p *phaseRun) examine(b *Block) *verdict {
	for i := 1; i < len(b.events); i++ {
		if b.events[i].row < b.events[i-1].row { // they come from several loops
			slices.SortStableFunc(b.events, func(x, y event) int { return cmp.Compare(x.row, y.row) })
			break
		}
	}
	for _, g := range p.run.budgets {
		g.pending = 0
		for _, s := range g.bases {
			s.beginBlock()
		}
	}
	for i := range b.events {
		if e := &b.events[i]; e.base != nil {
			e.repeat = e.base.repeats(b, e.position)
		}
	}
	var stop *verdict
	for i := range b.events {
		e := &b.events[i]
		switch {
		case e.abort == spec.AbortStop || e.abort == spec.AbortStopInput:
			if stop == nil || e.abort == spec.AbortStop && stop.event.abort != spec.AbortStop {
				stop = &verdict{event: e}
			}
		case e.base == nil:
			return &verdict{event: e}
		default:
			if v := b.charge(e); v != nil {
				return v
			}
		}
	}
	for s := range p.run.bases {
		if s.trippedAtMinRows(s.seen + s.seenIn(b)) {
			return &verdict{base: s}
		}
	}
	return stop
}

// charge counts a reject against its budget, unless its row has been counted.
func (b *Block) charge(e *event) *verdict {
	s := e.base
	switch seen := s.seenAt(b, e.position); {
	case e.repeat:
	case s.trippedAtMinRows(seen - 1):
		return &verdict{base: s}
	case s.trips(seen):
		return &verdict{event: e, base: s}
	}
	return nil
}

// bases yields those of all budgets.
func (r *Run) bases(yield func(*base) bool) {
	for _, g := range r.budgets {
		for _, s := range g.bases {
			if !yield(s) {
				return
			}
		}
	}
}

// accept adds a block to the run's totals.
func (p *phaseRun) accept(b *Block) {
	r := p.run
	addTo(r.counts, b.Counts)
	for step, lanes := range b.lanes {
		addTo(r.steps[step].lanes, lanes)
	}
	for i := range b.events {
		if e := &b.events[i]; e.abort == "" {
			b.countReject(e)
		}
	}
	for s := range r.bases {
		s.seen += s.seenIn(b)
	}
	r.steps[b.cutoff.step].silenced += b.silenced
	r.progress.add(b)
	if r.Log.Enabled(logs.Debug) {
		r.Logf(logs.Debug, p.Step, "block %d: %d rows, %d rejects", b.Number, b.Rows, len(b.events))
	}
}

func (b *Block) countReject(e *event) {
	r := b.Run()
	info := &r.steps[e.step]
	info.rejected++
	if e.base != nil && !e.repeat {
		e.base.count(b, e.position)
	}
	if e.base != nil && r.logRejects {
		r.Logf(logs.RowLevel, e.step, "rejected: %s", e.prefix(e.message))
	}
	for _, code := range b.codes[e.firstCode:e.endCode] {
		info.countCode(code, 1)
	}
}

func (s *stepRun) countCode(code string, count int64) {
	i := slices.IndexFunc(s.errors, func(c report.Code) bool { return c.Code == code })
	if i < 0 {
		i = len(s.errors)
		s.errors = append(s.errors, report.Code{Code: strings.Clone(code)})
	}
	s.errors[i].Count += count
}

func (r *Run) endingOf(v *verdict, b *Block) *ending {
	e := v.event
	switch {
	case e == nil:
		return failure(r.cause(report.Threshold, v.base.budget.Steps[0], b.originOfLastRow(), v.base.breach(r)))
	case v.base != nil:
		return failure(r.cause(report.Threshold, e.step, e.Origin, v.base.breach(r)))
	case e.abort == "":
		const remedy = "\nTo set such rows aside and go on, give the step an on_error."
		return failure(r.publicCause(report.BadRow, e.step, e.Origin, e.message+remedy, e.public))
	case e.abort == spec.AbortFail:
		return failure(r.cause(report.Abort, e.step, e.Origin, e.message))
	}
	cause := r.cause(report.Abort, e.step, e.Origin, e.message)
	return &ending{cause: cause, status: report.Stopped, inputOnly: e.abort == spec.AbortStopInput}
}

func (b *Block) originOfLastRow() Origin {
	if b.locate == nil {
		return Origin{}
	}
	return b.locate(b.Rows - 1)
}

package engine

import (
	"fmt"

	"github.com/sluice-etl/sluice/runtime/report"
)

// Generated code counts rows on both sides of every operator that holds them, and never works one count out from
// another. If two counts that must agree do not, Sluice has lost or doubled a row, and the run publishes nothing.

// Counted is a [Target] that counts, in its own way, the rows that it holds or has written.
type Counted interface {
	// Rows follows Finish.
	Rows() int64
}

func (r *Run) imbalance(step int, what string) *report.Cause {
	message := "internal error, which is a fault in Sluice: the rows do not add up, so the run is void: " + what
	return r.publicCause(report.Panic, step, Origin{}, message, message)
}

// compare returns the cause for an operator that has not given back what it took, or nil.
func (r *Run) compare(step int, operator string, in, out int64) *report.Cause {
	if in == out {
		return nil
	}
	return r.imbalance(step, fmt.Sprintf("the step's %s took %d rows, and accounts for %d", operator, in, out))
}

// Balance lets a part compare two counts of its own, at the end of a phase that has run its course.
func (b *Block) Balance(step int, operator string, in, out int64) {
	if cause := b.Run().compare(step, operator, in, out); cause != nil && !b.phase.halted() {
		b.phase.abandon(cause)
	}
}

// checkBalances follows the last row of a phase's source.
func (r *Run) checkBalances(number int) {
	for _, b := range r.phases[number].Balances {
		if cause := r.compare(b.Step, b.Operator, sum(r.counts, b.In), sum(r.counts, b.Out)); cause != nil {
			r.end(tornBy(cause))
			return
		}
	}
}

// finish finishes targets, and reports whether each has all the rows that it was given.
func (r *Run) finish(number int, outputs []Output) bool {
	if !r.each(number, outputs, Target.Finish) {
		return false
	}
	for _, output := range outputs {
		target, counts := output.Target.(Counted)
		if !counts || output.Rows == nil {
			continue
		}
		if cause := r.compare(output.Step, "output", sum(r.counts, output.Rows), target.Rows()); cause != nil {
			r.end(tornBy(cause))
			return false
		}
	}
	return true
}

// checkSteps follows the last phase of a run that has not failed. A step without counters has no loops.
func (r *Run) checkSteps() {
	for i := range r.steps {
		if c := r.countsOf(i); r.steps[i].Read != nil && c.Unaccounted() != 0 {
			r.end(tornBy(r.imbalance(i, fmt.Sprintf(
				"%d read + %d added is not %d written + %d rejected + %d filtered + %d merged",
				c.Read, c.Added, c.Written, c.Rejected, c.Filtered, c.Merged))))
			return
		}
	}
}

func (r *Run) countsOf(step int) report.Counts {
	s := &r.steps[step]
	return report.Counts{
		Read: sum(r.counts, s.Read), Added: sum(r.counts, s.Added), Written: sum(r.counts, s.Written),
		Rejected: s.rejected, Filtered: sum(r.counts, s.Filtered) + s.silenced, Merged: sum(r.counts, s.Merged),
	}
}

func sum(counts []int64, counters []int) (total int64) {
	for _, counter := range counters {
		total += counts[counter]
	}
	return total
}

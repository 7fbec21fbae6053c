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

func (l *Ledger) imbalance(step int, what string) *Ending {
	message := "internal error, which is a fault in Sluice: the rows do not add up, so the run is void: " + what
	return fatal(l.outcome.publicCause(report.Panic, step, Origin{}, message, message))
}

// compare returns the ending for an operator that has not given back what it took, or nil.
func (l *Ledger) compare(step int, operator string, in, out int64) *Ending {
	if in == out {
		return nil
	}
	return l.imbalance(step, fmt.Sprintf("the step's %s took %d rows, and accounts for %d", operator, in, out))
}

// Balance lets a part compare two counts of its own, at the end of a phase that has run its course.
func (b *Block) Balance(step int, operator string, in, out int64) {
	if e := b.Run().Ledger.compare(step, operator, in, out); e != nil && !b.pass.halted() {
		b.pass.abandon(e)
	}
}

// CheckBalances follows the last row of a phase's source.
func (l *Ledger) CheckBalances(p *Phase) *Ending {
	for _, b := range p.Balances {
		if e := l.compare(b.Step, b.Operator, sum(l.counts, b.In), sum(l.counts, b.Out)); e != nil {
			return e
		}
	}
	return nil
}

// checkOutputs follows the finishing of some targets.
func (l *Ledger) checkOutputs(outputs []Output) *Ending {
	for _, output := range outputs {
		target, counts := output.Target.(Counted)
		if !counts || output.Rows == nil {
			continue
		}
		if e := l.compare(output.Step, "output", sum(l.counts, output.Rows), target.Rows()); e != nil {
			return e
		}
	}
	return nil
}

// checkSteps follows the last phase of a run that has not failed. A step without counters has no loops.
func (l *Ledger) checkSteps() *Ending {
	for i := range l.steps {
		if c := l.countsOf(i); l.steps[i].Read != nil && c.Unaccounted() != 0 {
			return l.imbalance(i, fmt.Sprintf(
				"%d read + %d added is not %d written + %d rejected + %d filtered + %d merged",
				c.Read, c.Added, c.Written, c.Rejected, c.Filtered, c.Merged))
		}
	}
	return nil
}

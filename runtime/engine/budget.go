package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A percentage is held exactly, in millionths of the whole.
const (
	percentScale = 4
	whole        = 1_000_000
)

// budget applies the thresholds of an on_error. Its totals cover the blocks that the judge has accepted.
type budget struct {
	spec.Budget
	maxErrors, maxShare, minRows int64
	percent                      string

	bases []*base
	// rejected counts the rows of all bases, each once.
	rejected int64
	// A partial budget is a shard's. In place of applying max_percent, it keeps the figures of a [BaseTally].
	partial bool
	// lastPhase is the phase after which no more rows can count against the budget.
	lastPhase int

	// pending is the judge's running count within the block that it is examining.
	pending int64
}

func (r *Run) newBudget(limits spec.Budget) *budget {
	step := limits.Steps[0]
	b := &budget{
		Budget:    limits,
		maxErrors: r.optionalInt(step, "max_errors", limits.MaxErrors),
		minRows:   max(r.optionalInt(step, "min_rows", limits.MinRows), 0),
		maxShare:  unset,
	}
	for _, described := range limits.Bases {
		b.bases = append(b.bases, &base{Base: described, budget: b})
	}
	if limits.MaxPercent != "" {
		b.percent = r.Params.Expand(limits.MaxPercent)
		share, fault := value.ParseDecimal(b.percent, &value.Notation{Decimal: "."}, 3+percentScale, percentScale)
		b.maxShare = value.Narrow(share)
		if fault != 0 || b.maxShare < 0 || b.maxShare > whole {
			r.Refuse(step, fmt.Errorf("max_percent is %q; give a number from 0 to 100", b.percent))
		}
	}
	return b
}

func (g *budget) overCount(rejected int64) bool {
	return g.maxErrors != unset && rejected > g.maxErrors
}

func (g *budget) limitsShare() bool { return g.maxShare != unset && !g.partial }

func (g *budget) overShare(rejected, seen int64) bool {
	return g.limitsShare() && rejected*whole > g.maxShare*seen
}

// describe words the rejects of one base, or with nil those of all.
func (g *budget) describe(l *Ledger, of *base) string {
	var rejected, seen int64
	for _, s := range g.bases {
		if of == nil || s == of {
			rejected, seen = rejected+s.rejected, seen+s.seen
		}
	}
	rows := "rows"
	if of != nil && len(g.bases) > 1 {
		rows += " of " + of.Name
	}
	share := strconv.FormatFloat(100*float64(rejected)/float64(max(seen, 1)), 'f', 2, 64)
	share = strings.TrimSuffix(strings.TrimRight(share, "0"), ".")
	text := fmt.Sprintf("%d of %d %s rejected (%s%%)", rejected, seen, rows, share)
	if len(g.Steps) > 1 {
		clean := func(step int) bool { return len(l.steps[step].errors) == 0 }
		rejecting := slices.DeleteFunc(slices.Clone(g.Steps), clean)
		text += " by " + strings.Join(l.outcome.stepNames(rejecting), ", ")
	}
	return text
}

// breach describes the limit that a base's rejects have just passed.
func (s *base) breach(l *Ledger) string {
	g := s.budget
	if g.overCount(g.rejected) {
		return fmt.Sprintf("%s, over max_errors: %d%s", g.describe(l, nil), g.maxErrors, g.commonest(l))
	}
	return fmt.Sprintf("%s, over max_percent: %s%s", g.describe(l, s), g.percent, g.commonest(l))
}

func (g *budget) commonest(l *Ledger) string {
	counts := map[string]int64{}
	for _, step := range g.Steps {
		for _, c := range l.steps[step].errors {
			counts[c.Code] += c.Count
		}
	}
	var codes []report.Code
	for code, count := range counts {
		codes = append(codes, report.Code{Code: code, Count: count})
	}
	return "; commonest codes: " + describeCodes(codes, 3)
}

// checkShortInput judges an input that ended before min_rows.
func (s *base) checkShortInput(l *Ledger) *report.Cause {
	g := s.budget
	if s.seen >= g.minRows || !g.overShare(s.rejected, s.seen) {
		return nil
	}
	step := g.Steps[0]
	var reason string
	switch {
	case s.rejected >= s.seen:
		reason = "that is every row"
	case g.overShare(s.rejected, g.minRows):
		reason = fmt.Sprintf("over max_percent: %s even of min_rows: %d", g.percent, g.minRows)
	default:
		l.outcome.Warnf(step, "%s, over max_percent: %s, but the input ended before min_rows: %d",
			report.Safe(g.describe(l, s)), report.Safe(g.percent), g.minRows)
		return nil
	}
	message := fmt.Sprintf("%s at the end of the input, %s%s", g.describe(l, s), reason, g.commonest(l))
	return l.outcome.cause(report.Threshold, step, Origin{}, message)
}

// checkLimits follows a phase, and applies the limits that wait for the end of a step's input.
func (l *Ledger) checkLimits(phase int) *Ending {
	for s := range l.bases {
		if s.budget.lastPhase != phase {
			continue
		}
		if cause := s.checkShortInput(l); cause != nil {
			return Failure(cause)
		}
	}
	for i, s := range l.steps {
		var limit string
		switch written := sum(l.counts, s.Written); {
		case s.lastPhase != phase:
			continue
		case written < s.minRows:
			limit = fmt.Sprintf("wrote %d rows, under expect.min_rows: %d", written, s.minRows)
		case s.maxRows != unset && written > s.maxRows:
			limit = fmt.Sprintf("wrote %d rows, over expect.max_rows: %d", written, s.maxRows)
		default:
			continue
		}
		return Failure(l.outcome.cause(report.Expectation, i, Origin{}, limit))
	}
	return nil
}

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

// describe words the rejects of all the bases.
func (g *budget) describe(l *Ledger) string {
	var rejected, seen int64
	for _, s := range g.bases {
		rejected, seen = rejected+s.rejected, seen+s.seen
	}
	return g.describeShare(l, rejected, seen, "rows")
}

// describe words the rejects among the first rows of a base.
func (s *base) describe(l *Ledger, seen int64) string {
	rows := "rows"
	if len(s.budget.bases) > 1 {
		rows += " of " + s.Name
	}
	return s.budget.describeShare(l, s.rejected, seen, rows)
}

func (g *budget) describeShare(l *Ledger, rejected, seen int64, rows string) string {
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

// breach describes the limit that a base's rejects have just passed, at one of its rows.
func (s *base) breach(l *Ledger, seen int64) string {
	g := s.budget
	if g.overCount(g.rejected) {
		return fmt.Sprintf("%s, over max_errors: %d%s", g.describe(l), g.maxErrors, g.commonest(l))
	}
	return fmt.Sprintf("%s, over max_percent: %s%s", s.describe(l, seen), g.percent, g.commonest(l))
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
			report.Safe(s.describe(l, s.seen)), report.Safe(g.percent), g.minRows)
		return nil
	}
	message := fmt.Sprintf("%s at the end of the input, %s%s", s.describe(l, s.seen), reason, g.commonest(l))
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

// base counts the rows and the rejects of one of the sets that a budget's percentage holds for.
type base struct {
	spec.Base
	budget *budget

	rejected, seen int64
	// early and peak are those of a [BaseTally].
	early, peak int64
	// failed holds the rejected rows, if they can be rejected again in a later phase.
	failed rowSet

	// The judge's running state within the block that it is examining.
	pending     int64
	pastMinRows bool
	latest      int64
	failing     rowSet
}

// rowSet holds positions, 64 neighbours to a word.
type rowSet map[int64]uint64

func (s rowSet) has(position int64) bool { return s[position>>6]>>(position&63)&1 != 0 }

func (s *rowSet) add(position int64) {
	if *s == nil {
		*s = rowSet{}
	}
	(*s)[position>>6] |= 1 << (position & 63)
}

// seenIn returns how many rows a block adds to the base.
func (s *base) seenIn(b *Block) int64 {
	if s.Rows == nil && s.Phase == b.pass.Number {
		return int64(b.Rows)
	}
	return sum(b.Counts, s.Rows)
}

// seenAt returns how many of the base's rows had come with one of them. In a later phase, all have.
func (s *base) seenAt(b *Block, position int64) int64 {
	if s.Phase != b.pass.Number {
		return s.seen
	}
	return s.seen + position&(1<<positionShift-1)
}

func (s *base) beginBlock() {
	s.pending, s.pastMinRows, s.latest = 0, s.seen >= s.budget.minRows, 0
	clear(s.failing)
}

// repeats notes a reject of the block that is being examined, and reports whether its row has been rejected before.
func (s *base) repeats(b *Block, position int64) (repeated bool) {
	switch {
	case s.Phase == b.pass.Number: // the rejects come in the order of their rows
		repeated, s.latest = position == s.latest, position
	case s.Recurs:
		repeated = s.failed.has(position) || s.failing.has(position)
		s.failing.add(position)
	}
	return repeated
}

// trips counts a pending reject, and reports whether it ends the run.
func (s *base) trips(seen int64) bool {
	g := s.budget
	g.pending++
	s.pending++
	s.pastMinRows = seen >= g.minRows
	return g.overCount(g.rejected+g.pending) || s.pastMinRows && g.overShare(s.rejected+s.pending, seen)
}

// trippedAtMinRows reports whether a burst of early rejects is too many at row min_rows, which may be a good row.
// The base is about to have seen that many rows.
func (s *base) trippedAtMinRows(seen int64) bool {
	g := s.budget
	return !s.pastMinRows && seen >= g.minRows && g.overShare(s.rejected+s.pending, g.minRows)
}

// count adds a rejected row to the totals.
func (s *base) count(b *Block, position int64) {
	s.rejected++
	s.budget.rejected++
	if s.Recurs {
		s.failed.add(position)
	}
	if s.budget.partial {
		s.trace(s.seenAt(b, position))
	}
}

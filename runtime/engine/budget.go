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

// unset marks a limit that the definition does not give.
const unset = -1

// budget applies the thresholds of an on_error. Its totals cover the blocks that the judge has accepted.
type budget struct {
	spec.Budget
	maxErrors, maxShare, minRows int64
	percent                      string

	bases []*base
	// rejected counts the rows of all bases, each once.
	rejected int64
	// A partial budget is a shard's. In place of applying max_percent, it keeps the figures of an [exchange.BaseTally].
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
		b.percent = r.Expand(limits.MaxPercent)
		share, fault := value.ParseDecimal(b.percent, &value.Notation{Decimal: "."}, 3+percentScale, percentScale)
		if b.maxShare = value.Narrow(share); fault != 0 || b.maxShare < 0 || b.maxShare > whole {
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

// tally spells the rejects of one base, or with nil those of all.
func (g *budget) tally(r *Run, of *base) string {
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
		rejecting := slices.DeleteFunc(slices.Clone(g.Steps), func(step int) bool { return len(r.steps[step].errors) == 0 })
		text += " by " + strings.Join(r.stepNames(rejecting), ", ")
	}
	return text
}

// breach describes the limit that a base's rejects have just passed.
func (s *base) breach(r *Run) string {
	g := s.budget
	if g.overCount(g.rejected) {
		return fmt.Sprintf("%s, over max_errors: %d%s", g.tally(r, nil), g.maxErrors, g.commonest(r))
	}
	return fmt.Sprintf("%s, over max_percent: %s%s", g.tally(r, s), g.percent, g.commonest(r))
}

func (g *budget) commonest(r *Run) string {
	counts := map[string]int64{}
	for _, step := range g.Steps {
		for _, c := range r.steps[step].errors {
			counts[c.Code] += c.Count
		}
	}
	var codes []report.Code
	for code, count := range counts {
		codes = append(codes, report.Code{Code: code, Count: count})
	}
	return "; commonest codes: " + describeCodes(codes, 3)
}

// settle judges an input that ended before min_rows.
func (s *base) settle(r *Run) *report.Cause {
	g := s.budget
	if s.seen >= g.minRows || !g.overShare(s.rejected, s.seen) {
		return nil
	}
	step := g.Steps[0]
	var verdict string
	switch {
	case s.rejected >= s.seen:
		verdict = "that is every row"
	case g.overShare(s.rejected, g.minRows):
		verdict = fmt.Sprintf("over max_percent: %s even of min_rows: %d", g.percent, g.minRows)
	default:
		r.Warnf(step, "%s, over max_percent: %s, but the input ended before min_rows: %d",
			report.Safe(g.tally(r, s)), report.Safe(g.percent), g.minRows)
		return nil
	}
	message := fmt.Sprintf("%s at the end of the input, %s%s", g.tally(r, s), verdict, g.commonest(r))
	return r.cause(report.Threshold, step, Origin{}, message)
}

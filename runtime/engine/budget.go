package engine

import (
	"fmt"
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

	rejected, seen int64
	// A partial budget is a shard's. In place of applying max_percent, it keeps the figures of an [exchange.BudgetTally].
	partial     bool
	early, peak int64
	// lastPhase is the phase after which no more rows can count against the budget.
	lastPhase int
	// The judge's running state within the block that it is examining.
	pending     int64
	pastMinRows bool
}

func (r *Run) newBudget(limits spec.Budget) *budget {
	step := limits.Steps[0]
	b := &budget{
		Budget:    limits,
		maxErrors: r.optionalInt(step, "max_errors", limits.MaxErrors),
		minRows:   max(r.optionalInt(step, "min_rows", limits.MinRows), 0),
		maxShare:  unset,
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

// seenIn returns how many of a block's rows the budget has seen, once that many source rows have been read.
func (g *budget) seenIn(b *Block, sourceRows int) (seen int64) {
	for _, step := range g.Seen {
		info := &b.Run().steps[step]
		if step == b.phase.Step && len(info.From) == 0 {
			seen += int64(sourceRows)
		} else {
			seen += sum(b.Counts, info.Read)
		}
	}
	return seen
}

func sum(counts []int64, counters []int) (total int64) {
	for _, counter := range counters {
		total += counts[counter]
	}
	return total
}

func (g *budget) overCount(rejected int64) bool {
	return g.maxErrors != unset && rejected > g.maxErrors
}

// limitsShare is false for 100%, though steps that share a budget can reject more rows than their sources have read.
func (g *budget) limitsShare() bool { return g.maxShare != unset && g.maxShare < whole && !g.partial }

func (g *budget) overShare(rejected, seen int64) bool {
	return g.limitsShare() && rejected*whole > g.maxShare*seen
}

// trippedBy reports whether the reject that makes the totals what they are ends the run.
func (g *budget) trippedBy(rejected, seen int64) bool {
	return g.overCount(rejected) || seen >= g.minRows && g.overShare(rejected, seen)
}

// trippedAtMinRows reports whether a burst of early rejects is too many at row min_rows, which may be a good row.
// The budget is about to have seen that many rows.
func (g *budget) trippedAtMinRows(seen int64) bool {
	return !g.pastMinRows && seen >= g.minRows && g.overShare(g.rejected+g.pending, g.minRows)
}

func (g *budget) tally(r *Run) string {
	share := strconv.FormatFloat(100*float64(g.rejected)/float64(max(g.seen, 1)), 'f', 2, 64)
	share = strings.TrimSuffix(strings.TrimRight(share, "0"), ".")
	text := fmt.Sprintf("%d of %d rows rejected (%s%%)", g.rejected, g.seen, share)
	if len(g.Steps) > 1 {
		text += " by " + strings.Join(r.stepNames(g.Steps), ", ")
	}
	return text
}

// breach describes a limit that has just been passed.
func (g *budget) breach(r *Run) string {
	limit := "max_percent: " + g.percent
	if g.overCount(g.rejected) {
		limit = fmt.Sprint("max_errors: ", g.maxErrors)
	}
	return fmt.Sprintf("%s, over %s%s", g.tally(r), limit, g.commonest(r))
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
func (g *budget) settle(r *Run) *report.Cause {
	if g.seen >= g.minRows || !g.overShare(g.rejected, g.seen) {
		return nil
	}
	step := g.Steps[0]
	var verdict string
	switch {
	case g.rejected >= g.seen:
		verdict = "that is every row"
	case g.overShare(g.rejected, g.minRows):
		verdict = fmt.Sprintf("over max_percent: %s even of min_rows: %d", g.percent, g.minRows)
	default:
		r.Warnf(step, "%s, over max_percent: %s, but the input ended before min_rows: %d",
			report.Safe(g.tally(r)), report.Safe(g.percent), g.minRows)
		return nil
	}
	message := fmt.Sprintf("%s at the end of the input, %s%s", g.tally(r), verdict, g.commonest(r))
	return r.cause(report.Threshold, step, Origin{}, message)
}

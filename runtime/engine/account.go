package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// A partition is called skewed when it gets this many times its fair share, or nearly all, of enough rows to matter.
const (
	skewFactor  = 3
	skewShare   = 0.9
	skewMinRows = 10_000
)

func (r *Run) report() *report.Run {
	finished := time.Now()
	account := &report.Run{
		Status: report.Success, Pipeline: r.pipeline.Name, ID: r.Param("run.id"),
		Started: r.started.UTC(), Finished: finished.UTC(), Seconds: finished.Sub(r.started).Seconds(), Threads: r.Threads,
		Hops: []report.Hop{}, Stages: append([]report.Stage{}, r.stages...), Files: append([]report.File{}, r.published...),
		SerialSeconds: r.serial.Seconds(), SpilledBytes: r.spilled, Removed: r.removed, Committed: r.committed,
	}
	for i := range r.steps {
		s := &r.steps[i]
		step := r.accountFor(i)
		account.Steps = append(account.Steps, step)
		for _, hop := range s.From {
			kind := cmp.Or(string(hop.Kind), "main")
			account.Hops = append(account.Hops, report.Hop{From: r.steps[hop.Step].Name, To: s.Name, Kind: kind, Rows: sum(r.counts, hop.Rows)})
		}
		if step.Rejected > 0 && s.budget != nil {
			r.Logf(logs.Basic, i, "rejected %d of %d rows: %s", step.Rejected, step.Read, describeCodes(step.Errors, 10))
		}
		r.warnOfSkew(i, step)
	}
	if len(r.stages) > 0 {
		account.Bottleneck = slices.MaxFunc(r.stages, func(a, b report.Stage) int { return cmp.Compare(a.Seconds, b.Seconds) }).Name
	}
	if e := r.ending; e != nil {
		account.Status, account.Cause = e.status, e.cause
		level := logs.Error
		if e.status == report.Stopped {
			level = logs.Minimal
		}
		r.Log.Printf(level, cmp.Or(e.cause.Step, r.pipeline.Name), "%s", e.cause.Message)
	}
	account.Warnings, account.PublicWarnings = r.warnings, r.publicWarnings
	return account
}

func (r *Run) accountFor(step int) report.Step {
	s := &r.steps[step]
	c := r.countsOf(step)
	if r.ending != nil && r.ending.cause.Kind != report.Panic {
		c.Held = c.Unaccounted() // the run has ended early, so rows may still wait in the step
	}
	sortCodes(s.errors)
	return report.Step{
		Name: s.Name, Kind: s.Kind, Counts: c, Sides: r.sidesOf(step), Skipped: s.skipped, Errors: s.errors, Copies: r.copiesOf(step, c.Read),
	}
}

func (r *Run) sidesOf(step int) (sides []report.Side) {
	for i, side := range r.steps[step].Sides {
		read := r.counts[side.Read]
		sides = append(sides, report.Side{
			Side: [...]string{"left", "right"}[i], From: side.From, Read: read, Rejected: read - r.counts[side.Stored],
			Matched: r.counts[side.Matched], Unmatched: r.counts[side.Unmatched],
		})
	}
	return sides
}

func (r *Run) copiesOf(step int, read int64) (copies []report.Copy) {
	s := &r.steps[step]
	switch {
	case s.lanes != nil:
		for i, name := range r.PartitionNames(step) {
			copies = append(copies, report.Copy{Copy: i, Partition: name, Read: s.lanes[i]})
		}
	case s.Copies != "":
		n := int64(s.copies)
		for i := range n { // row k is dealt to copy k mod n
			copies = append(copies, report.Copy{Copy: int(i), Read: (read + n - 1 - i) / n})
		}
	}
	return copies
}

func (r *Run) warnOfSkew(index int, step report.Step) {
	s := &r.steps[index]
	if len(s.lanes) < 2 || step.Read < skewMinRows {
		return
	}
	top := slices.MaxFunc(step.Copies, func(a, b report.Copy) int { return cmp.Compare(a.Read, b.Read) })
	share := float64(top.Read) / float64(step.Read)
	if share >= min(skewShare, skewFactor/float64(len(s.lanes))) {
		r.Warnf(index, "the partition key %s is skewed: %s got %d%% of the rows, one of %d partitions; a key with more distinct values spreads the work",
			report.Safe(strings.Join(s.Partition.By, ", ")), report.Safe(top.Partition), int(math.Round(100*share)), len(s.lanes))
	}
}

func sortCodes(codes []report.Code) {
	slices.SortFunc(codes, func(a, b report.Code) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Code, b.Code)) })
}

func describeCodes(codes []report.Code, most int) string {
	sortCodes(codes)
	var parts []string
	for _, c := range codes[:min(len(codes), most)] {
		parts = append(parts, fmt.Sprintf("%s %d", c.Code, c.Count))
	}
	if len(codes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(codes)-most))
	}
	return strings.Join(parts, ", ")
}

func (r *Run) recordStages(number int, blocks []*Block) {
	phase := &r.phases[number]
	var busiest time.Duration
	for _, b := range blocks {
		spent := b.clock.spent
		source := []int{phase.Step}
		r.stageOf(number, "read "+r.steps[phase.Step].Name, source, false).Seconds += spent[sourceStage].Seconds()
		for i, steps := range phase.Loops {
			r.stageOf(number, strings.Join(r.stepNames(steps), " + "), steps, true).Seconds += spent[firstLoopStage+i].Seconds()
		}
		for _, c := range b.commits {
			r.stageOf(number, r.outputStage(c.step), []int{c.step}, false).Seconds += spent[c.stage].Seconds()
		}
		busiest = max(busiest, b.clock.busiest)
	}
	r.serial += busiest
}

func (r *Run) outputStage(step int) string {
	s := r.steps[step]
	return cmp.Or(string(s.Access), "fill") + " " + s.Name
}

// stageOf finds or adds a stage of the latest phase.
func (r *Run) stageOf(phase int, name string, steps []int, fused bool) *report.Stage {
	for i := len(r.stages) - 1; i >= 0 && r.stages[i].Phase == phase+1; i-- {
		if r.stages[i].Name == name {
			return &r.stages[i]
		}
	}
	r.stages = append(r.stages, report.Stage{Name: name, Phase: phase + 1, Steps: r.stepNames(steps), Fused: fused})
	return &r.stages[len(r.stages)-1]
}

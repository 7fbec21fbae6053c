package steps

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Behind a source that remembers, a step sees the rows of one run. If its result is meant to come from all the rows, it
// is right on the first night and wrong on every other.

const orPerRun = "\nif it is meant to see only the rows of each run, add \"per_run: true\" to the step"

// loadFirst is the remedy for a step that needs all the rows.
const loadFirst = "load them into a table, and give this step a read_table with an after" + orPerRun

// checkBothSides refuses a step that would call a row unmatched because its partner has come in another run. KeepsOurs
// says that a row of the input without a partner matters, and keepsTheirs the same of the source.
func checkBothSides(s *lower.Step, keepsOurs, keepsTheirs bool) {
	var ours, theirs []*graph.Step
	for _, hop := range s.In {
		if hop.Kind == spec.SideHop {
			theirs = append(theirs, s.RememberingAbove(hop.From)...)
		} else {
			ours = append(ours, s.RememberingAbove(hop.From)...)
		}
	}
	var partial *graph.Step
	switch {
	case theirs != nil && (keepsOurs || ours != nil):
		partial = theirs[0]
	case ours != nil && keepsTheirs:
		partial = ours[0]
	}
	if partial != nil && !s.PerRun() {
		s.Diags.Errorf(s.Pos(), diag.ReadOnce,
			"%q gives only its new rows, so a partner that has come in another run would be missed", partial.Name).
			Fixf("%s", loadFirst)
	}
}

// checkTotals is for a step that works results out from several rows. Those of a group must not take the place of
// earlier ones.
func checkTotals(s *lower.Step, merges bool) {
	sources := s.Remembering()
	if sources == nil || s.PerRun() {
		return
	}
	const problem = "%q gives only its new rows, so the results leave out those of earlier runs"
	below := graph.Reach(s.Step, false)
	writer := slices.IndexFunc(s.Graph.Steps, func(step *graph.Step) bool {
		mode := spec.WriteMode(step.Options.Get("mode").Text())
		return below[step] && step.Role == graph.Sink && (mode == spec.Upsert || mode == spec.Update || mode == spec.SCD2)
	})
	if merges && writer >= 0 {
		s.Diags.Errorf(s.Pos(), diag.ReadOnce, problem+", and %q would overwrite them",
			sources[0].Name, s.Graph.Steps[writer].Name).Fixf("%s", loadFirst)
	} else {
		s.Diags.Warnf(s.Pos(), diag.ReadOnce, problem, sources[0].Name).Fixf("%s", loadFirst)
	}
}

func warnOfLimit(s *lower.Step) {
	if sources := s.Remembering(); sources != nil && !s.PerRun() {
		s.Diags.Warnf(s.Pos(), diag.ReadOnce,
			"the rows of %q that the limit drops count as loaded, and do not come in a later run", sources[0].Name).
			Fixf("%s", "to load a long history in parts, use a backfill"+orPerRun)
	}
}

package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// orderPhases lets each phase follow those that it needs, and otherwise keeps the order in which they were made.
func (p *Pipeline) orderPhases() {
	p.tablesFirst()
	var ordered []*plan.Phase
	placed := map[*plan.Phase]bool{}
	var place func(phase *plan.Phase)
	place = func(phase *plan.Phase) {
		if !placed[phase] {
			placed[phase] = true
			for _, needed := range before(phase) {
				place(needed)
			}
			ordered = append(ordered, phase)
		}
	}
	for _, phase := range p.Plan.Phases {
		place(phase)
	}
	p.Plan.Phases = ordered
}

// waitsFor reports whether a phase is another, or must follow it.
func waitsFor(phase, other *plan.Phase) bool {
	_, needed := lists.Reach([]*plan.Phase{phase}, func(at *plan.Phase) []*plan.Phase { return at.Needs })
	return needed[other]
}

func before(phase *plan.Phase) []*plan.Phase { return slices.Concat(phase.Needs, phase.Follows) }

// tablesFirst puts the tables that the pairs of a join are looked up in before its sides, where nothing depends on
// their order. Rows can then be tested against them before they are joined.
func (p *Pipeline) tablesFirst() {
	if p.Plan.CanStop() {
		return
	}
	sides := func(phase *plan.Phase) []*plan.Phase {
		if pairs, joins := phase.Source.(*plan.Pairs); joins {
			return []*plan.Phase{pairs.LeftPhase, pairs.RightPhase}
		}
		return nil
	}
	loads := slices.ContainsFunc(p.Plan.Phases, (*plan.Phase).WritesTable)
	for _, phase := range p.Plan.Phases {
		earlier, _ := lists.Reach(sides(phase), sides)
		for _, table := range phase.Tables {
			for _, side := range earlier {
				moved, waitsFor := lists.Reach([]*plan.Phase{table}, before)
				usesDatabase := func(phase *plan.Phase) bool { return phase.ReadsTable() || phase.WritesTable() }
				if !waitsFor[side] && (!loads || !slices.ContainsFunc(moved, usesDatabase)) {
					side.Follows = lists.AppendNew(side.Follows, table)
				}
			}
		}
	}
}

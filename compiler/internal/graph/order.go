package graph

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// sort orders the steps, and cuts each cycle at the hop that closes it.
func (g *Graph) sort() {
	g.Order = nil
	done := map[*Step]bool{}
	var path []*Step
	var visit func(step *Step)
	visit = func(step *Step) {
		if done[step] {
			return
		}
		path = append(path, step)
		for _, earlier := range step.After {
			visit(earlier)
		}
		step.In = slices.DeleteFunc(step.In, func(hop *Hop) bool {
			at := slices.Index(path, hop.From)
			if at < 0 {
				visit(hop.From)
				return false
			}
			g.refuseCycle(hop, path[at:])
			return true
		})
		if step.previous != nil {
			visit(step.previous)
		}
		path, done[step] = path[:len(path)-1], true
		g.Order = append(g.Order, step)
	}
	for _, step := range g.Steps {
		visit(step)
	}
}

// refuseCycle reports a cycle, whose steps are listed against the flow of their rows.
func (g *Graph) refuseCycle(hop *Hop, cycle []*Step) {
	hop.To.Unwired = true
	names := []string{hop.From.Name}
	for _, step := range slices.Backward(cycle) {
		names = append(names, step.Name)
	}
	g.diags.Errorf(hop.Pos, diag.Cycle, "rows would go round in a circle: %s", strings.Join(names, " -> ")).
		Fixf("to try rows again, send them to a second step that does the same, and merge the two with from")
}

// lineUp chains the steps that take turns in written order, each after those of them that it needs, and sorts again.
// Without the chain, a step above them that names a later one would pull that one ahead. Reject sinks are left out,
// since they write when the run is over.
func (g *Graph) lineUp() {
	waiting := slices.DeleteFunc(slices.Clone(g.Steps), func(s *Step) bool { return !s.TakesTurns || s.OnlyRejects })
	placed := map[*Step]bool{}
	var last *Step
	var place func(among []*Step)
	place = func(among []*Step) {
		for _, step := range among {
			if placed[step] {
				continue
			}
			placed[step] = true
			needed := step.needs()
			place(slices.DeleteFunc(slices.Clone(among), func(other *Step) bool { return !needed[other] }))
			step.previous, last = last, step
		}
	}
	place(waiting)
	g.sort()
}

// needs returns the step, and all that it takes rows from or awaits, however indirectly.
func (s *Step) needs() map[*Step]bool {
	needed := map[*Step]bool{}
	var add func(step *Step)
	add = func(step *Step) {
		if needed[step] {
			return
		}
		needed[step] = true
		for _, hop := range step.In {
			add(hop.From)
		}
		for _, earlier := range step.After {
			add(earlier)
		}
	}
	add(s)
	return needed
}

package graph

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (g *Graph) wire(sharedOnError *load.Node) {
	for _, step := range g.Steps {
		g.wireFrom(step)
	}
	errors := g.diags.Errors()
	sharedTarget := g.target(sharedOnError.Get("to"))
	for _, step := range g.Steps {
		g.wireTargets(step)
	}
	// A step that a misspelt or refused key was meant to feed must not be blamed for having no input.
	targetsKnown := g.diags.Errors() == errors && !sharedOnError.Broken() &&
		!slices.ContainsFunc(g.Steps, func(s *Step) bool { return s.Node.Broken() })
	for _, step := range g.Steps {
		if step.Role != Source && !step.Node.Has("from") && len(step.In) == 0 && step != sharedTarget {
			g.wireFromAbove(step, targetsKnown)
		}
		g.wireSides(step)
	}
	if sharedTarget == nil {
		return
	}
	downstream := Reach(sharedTarget, false)
	for _, step := range g.Steps {
		if !step.Node.Has("on_error") && !downstream[step] {
			step.OnError, step.SharesOnError = sharedOnError, true
			connect(step, sharedTarget, spec.RejectHop, sharedOnError.Get("to").Pos())
		}
	}
}

func connect(from, to *Step, kind spec.HopKind, pos diag.Pos) {
	if !slices.ContainsFunc(from.Out, func(h *Hop) bool { return h.To == to && h.Kind == kind }) {
		hop := &Hop{From: from, To: to, Kind: kind, Pos: pos}
		from.Out, to.In = append(from.Out, hop), append(to.In, hop)
	}
}

func (g *Graph) resolve(name *load.Node) *Step {
	if name == nil || name.Broken() {
		return nil
	}
	step := g.byName[name.Text()]
	if step == nil {
		g.diags.Errorf(name.Pos(), diag.UnknownStep, "there is no step %q", name.Text()).Suggest(name.Text(), g.Names())
	}
	return step
}

func (g *Graph) target(name *load.Node) *Step {
	step := g.resolve(name)
	if step != nil && step.Role == Source {
		g.diags.Errorf(name.Pos(), diag.NoInput, "%q is a source, and takes no rows", step.Name).
			Fixf("send the rows to a step that is not a source")
		return nil
	}
	return step
}

func (g *Graph) wireFrom(step *Step) {
	from := step.Node.Get("from")
	if step.Role == Source && step.Node.Has("from") {
		g.diags.Errorf(step.Node.KeyPos("from"), diag.NoInput, "%s is a source, and takes no rows", step.Kind).
			Fixf("remove from")
		return
	}
	step.Unwired = from == nil && step.Node.Has("from")
	for _, name := range from.Items() {
		switch input := g.resolve(name); {
		case input == nil:
			step.Unwired = true
		case slices.ContainsFunc(step.In, func(h *Hop) bool { return h.From == input }):
			g.diags.Errorf(name.Pos(), diag.DuplicateName, "from names %q twice", input.Name).
				Fixf("to get its rows twice, take one set through a pass step")
		default:
			g.feed(input, step, name.Pos())
		}
	}
}

func (g *Graph) feed(input, step *Step, pos diag.Pos) {
	if input.sendsAll() {
		g.diags.Errorf(pos, diag.NoInput, "no row comes to %q, since %q sends all its rows to its cases and its else",
			step.Name, input.Name).
			Fixf("name %q in one of its cases, or take the rows of another step with from", step.Name)
	}
	connect(input, step, spec.MainHop, pos)
}

func (s *Step) sendsAll() bool { return s.SendsAll != nil && s.SendsAll(s.Options) }

func (g *Graph) wireTargets(step *Step) {
	for _, name := range step.named(step.Branches) {
		if to := g.target(name); to != nil {
			connect(step, to, spec.BranchHop, name.Pos())
		}
	}
	name := step.OnError.Get("to")
	if to := g.target(name); to != nil {
		connect(step, to, spec.RejectHop, name.Pos())
	}
}

// named returns the names that one of the functions of the step's [Shape] finds, if it has that function.
func (s *Step) named(find func(options *load.Node) []*load.Node) []*load.Node {
	if find == nil {
		return nil
	}
	return find(s.Options)
}

func (g *Graph) wireSides(step *Step) {
	for _, name := range step.named(step.Sides) {
		if side := g.resolve(name); side != nil {
			connect(side, step, spec.SideHop, name.Pos())
		}
	}
}

func (g *Graph) wireAwaited(step *Step) {
	for _, name := range step.named(step.Awaits) {
		switch earlier := g.resolve(name); {
		case earlier == nil:
		case earlier.Needs()[step]:
			g.diags.Errorf(name.Pos(), diag.Cycle, "%q cannot come first, since it needs the rows of %q",
				earlier.Name, step.Name).
				Fixf("remove it from after; to see its rows, read the table again in another step")
		default:
			step.After = append(step.After, earlier)
		}
	}
	slices.SortFunc(step.After, func(a, b *Step) int { return a.Index - b.Index })
}

// wireFromAbove gives a step that names no input, and that no step names, the rows of the one above it.
func (g *Graph) wireFromAbove(step *Step, targetsKnown bool) {
	pos := step.Node.Pos()
	var unclear string
	if step.Index > 0 {
		above := g.Steps[step.Index-1]
		switch firstSource := slices.IndexFunc(g.Steps, func(s *Step) bool { return s.Role == Source }); {
		case above.Role == Sink:
			unclear = "a sink"
		case above.Role == Source && above.Index != firstSource:
			unclear = "a second source"
		default:
			g.feed(above, step, pos)
			return
		}
	}
	step.Unwired = true
	switch {
	case step.Kind == "":
	case step.Index == 0:
		g.diags.Errorf(pos, diag.NoInput, "the first step needs rows, and nothing gives it any").
			Fixf("start with a source such as read_csv, or add from")
	case targetsKnown || unclear != "a sink":
		above := g.Steps[step.Index-1].Name
		g.diags.Errorf(pos, diag.NoInput, "%q must say where its rows come from, since the step above it is %s",
			step.Name, unclear).
			Fixf("add \"from: %s\" or the name of another step, or name %q in an on_error", above, step.Name)
	}
}

func (g *Graph) markRejectPaths() {
	for _, step := range g.Order {
		step.OnlyRejects = step.Role != Source && !slices.ContainsFunc(step.In, func(hop *Hop) bool {
			brings := hop.Kind != spec.SideHop || step.JoinsSide
			return brings && hop.Kind != spec.RejectHop && !hop.From.OnlyRejects
		})
	}
}

// PassesOn reports whether any step takes the step's own output.
func (s *Step) PassesOn() bool {
	return slices.ContainsFunc(s.Out, func(h *Hop) bool { return h.Kind == spec.MainHop || h.Kind == spec.SideHop })
}

func (g *Graph) warnOfDeadEnds() {
	for _, step := range g.Steps {
		mayEnd := step.Role == Sink || step.Role == Effect || step.Node.Has("expect")
		if step.Kind == "" || mayEnd || step.PassesOn() || step.sendsAll() {
			continue
		}
		rows := "the rows of %q go nowhere"
		if step.SendsAll != nil {
			rows = "the rows that fit no case of %q go nowhere"
		}
		g.diags.Warnf(step.Node.Pos(), diag.DeadEnd, rows, step.Name).
			Fixf("follow it with a sink, or with \"pass: {}\" if that is meant")
	}
}

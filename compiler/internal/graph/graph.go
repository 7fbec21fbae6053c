// Package graph wires the steps of a definition together, and puts them in an order in which each follows its inputs.
package graph

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// MaxSteps is the most steps that a pipeline may have.
const MaxSteps = 2000

// Role is what a kind of step does with rows, as far as the graph cares.
type Role int

// The roles.
const (
	RowByRow Role = iota
	Source
	Stateful
	// Effect is for a step that may well end a branch, though it writes nothing.
	Effect
	Sink
)

// Shape is what the graph must know about a kind of step. Its functions take the step's options, and may be nil.
type Shape struct {
	Role Role
	// Branches returns the names of the steps that it sends some rows to, and Sides of those that it consults.
	Branches, Sides func(options *load.Node) []*load.Node
	// JoinsSide is set if the rows of its side go on through it, and are not only looked at.
	JoinsSide bool
	// Awaits returns the names of the steps that must have ended before it starts, though it takes no rows from them.
	Awaits func(options *load.Node) []*load.Node
	// SendsAll reports whether the branches take every row.
	SendsAll func(options *load.Node) bool
	// TakesTurns is set for steps that have their effect one after another, in written order.
	TakesTurns bool
	// For, if set, returns the whole shape, for a kind whose options decide it.
	For func(options *load.Node) Shape
}

// Step is a step of the definition.
type Step struct {
	Index int
	Name  string
	// Kind is empty if the step has none, or several.
	Kind string
	Shape
	// Node is the whole step, and Options the value of its kind.
	Node, Options *load.Node

	// In lists the hops to the step: those of its from first, in order.
	In, Out []*Hop
	// After lists the steps that it awaits, in written order.
	After []*Step
	// Unwired marks a step that lacks an input through a mistake that has been reported.
	Unwired bool
	// OnError is the step's own on_error, or else that of its fragment or pipeline if that serves it.
	OnError       *load.Node
	SharesOnError bool
	// OnlyRejects marks a step that no row reaches except through an on_error.
	OnlyRejects bool

	// previous is the step whose turn comes before its own.
	previous *Step
}

// Pos returns the place of the step's kind.
func (s *Step) Pos() diag.Pos { return s.Node.KeyPos(s.Kind) }

// Hop is an edge.
type Hop struct {
	From, To *Step
	Kind     spec.HopKind
	Pos      diag.Pos
}

// Graph is the steps of a pipeline.
type Graph struct {
	// Steps is in written order, and Order in one in which each step follows those that it takes rows from.
	Steps, Order []*Step

	byName map[string]*Step
	diags  *diag.List
}

// Build wires the steps of a definition that has been checked against the schema.
func Build(definition *load.Node, kinds []string, shapeOf func(kind string) Shape, diags *diag.List) *Graph {
	g := &Graph{byName: map[string]*Step{}, diags: diags}
	nodes := definition.Get("steps").Items()
	if len(nodes) > MaxSteps {
		diags.Errorf(nodes[MaxSteps].Pos(), diag.TooLarge, "the pipeline has more than %d steps", MaxSteps).
			Fixf("split it, and run the parts from a workflow")
		return g
	}
	for _, node := range nodes {
		step := &Step{Index: len(g.Steps), Name: node.Get("name").Text(), Node: node, OnError: node.Get("on_error")}
		step.Kind = KindOf(node, "step", kinds, diags)
		if step.Kind != "" {
			step.Shape, step.Options = shapeOf(step.Kind), node.Get(step.Kind)
		}
		if step.For != nil {
			step.Shape = step.For(step.Options)
		}
		step.SharesOnError = step.OnError.IsInherited()
		g.Steps = append(g.Steps, step)
		g.register(step)
	}
	errors := diags.Errors()
	g.wire(definition.Get("on_error"))
	for _, step := range g.Steps {
		g.wireAwaited(step)
	}
	g.sort()
	g.markRejectPaths()
	g.lineUp()
	if diags.Errors() == errors {
		g.warnOfDeadEnds()
	}
	return g
}

// Step returns the step with a name, or nil.
func (g *Graph) Step(name string) *Step { return g.byName[name] }

// Names returns the name of each step.
func (g *Graph) Names() (names []string) {
	for _, step := range g.Steps {
		if step.Name != "" {
			names = append(names, step.Name)
		}
	}
	return names
}

// KindOf returns the one key of a step or an action that is among the kinds; "" if it has none, or several.
func KindOf(node *load.Node, noun string, kinds []string, diags *diag.List) string {
	switch found := lists.Filter(node.Entries(), func(e load.Entry) bool { return slices.Contains(kinds, e.Key) }); {
	case len(found) == 1:
		return found[0].Key
	case len(found) > 1:
		diags.Errorf(found[1].Pos, diag.StepKind, "the %s is both %s and %s", noun, found[0].Key, found[1].Key).
			Fixf(`make them two %ss, each starting with "- name:"`, noun)
	case !node.Broken(): // else the kind is probably misspelt, which has been said
		diags.Errorf(node.Pos(), diag.StepKind, "the %s does not say what it does", noun).
			Fixf("add one of: %s", strings.Join(kinds, ", "))
	}
	return ""
}

func (g *Graph) register(step *Step) {
	name := step.Node.Get("name")
	switch first := g.byName[step.Name]; {
	case name == nil:
	case strings.TrimSpace(step.Name) == "":
		g.diags.Errorf(name.Pos(), diag.BadValue, "the step's name is empty").
			Fixf("name it after what its rows are, such as orders")
	case first != nil:
		g.diags.Errorf(name.Pos(), diag.DuplicateName, "there is already a step %q, on line %d",
			step.Name, first.Node.Pos().Line).
			Fixf("rename one of them")
	default:
		g.byName[step.Name] = step
	}
}

// Reach returns the steps that rows can get to from one, or with upstream set come from. It includes that step.
func Reach(from *Step, upstream bool) map[*Step]bool {
	next := (*Step).outputs
	if upstream {
		next = (*Step).inputs
	}
	_, reached := lists.Reach([]*Step{from}, next)
	return reached
}

// GetsRejects reports whether any of the step's rows can have taken an on_error.
func (s *Step) GetsRejects() bool {
	for step := range Reach(s, true) {
		if slices.ContainsFunc(step.In, func(hop *Hop) bool { return hop.Kind == spec.RejectHop }) {
			return true
		}
	}
	return false
}

func (s *Step) inputs() []*Step { return lists.Map(s.In, func(hop *Hop) *Step { return hop.From }) }

func (s *Step) outputs() []*Step { return lists.Map(s.Out, func(hop *Hop) *Step { return hop.To }) }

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
	placed := map[*Step]bool{}
	var last *Step
	var place func(among []*Step)
	place = func(among []*Step) {
		for _, step := range among {
			if placed[step] {
				continue
			}
			placed[step] = true
			needed := step.Needs()
			place(lists.Filter(among, func(other *Step) bool { return needed[other] }))
			step.previous, last = last, step
		}
	}
	place(lists.Filter(g.Steps, func(s *Step) bool { return s.TakesTurns && !s.OnlyRejects }))
	g.sort()
}

// Needs returns the step, and all that it takes rows from or awaits, however indirectly.
func (s *Step) Needs() map[*Step]bool {
	_, needed := lists.Reach([]*Step{s}, func(step *Step) []*Step { return append(step.inputs(), step.After...) })
	return needed
}

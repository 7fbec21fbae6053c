// Package fragment writes out the steps of the fragments that a pipeline uses. The rest of the compiler then sees a
// pipeline that might have been written by hand.
package fragment

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// mostDepth is the most fragments that may be inside each other.
const mostDepth = 16

// Expander expands the fragments of one definition.
type Expander struct {
	Diags *diag.List
	// ShapeOf describes each kind of step.
	ShapeOf func(kind string) graph.Shape
	// Locate finds the file that a node names, or reports why it cannot.
	Locate func(file *load.Node) (path string, ok bool)
	// LendLists writes out the shared lists that some steps name, and returns their items.
	LendLists func(steps *load.Node) []*load.Node
	// ParamType returns that of one of the definition's parameters, or the zero type.
	ParamType func(name string) spec.Type

	// files holds those that have been read, by their real paths, and open the ones that are being expanded.
	files map[string]*load.Node
	open  []string
	steps int
}

// Expand replaces each use step of a pipeline that has been checked. It reports false after a mistake that leaves the
// steps unknown.
func (e *Expander) Expand(definition *load.Node) bool {
	if !slices.ContainsFunc(definition.Get("steps").Items(), func(step *load.Node) bool { return step.Has("use") }) {
		return true
	}
	steps := definition.Get("steps").Items()
	instances, ok := e.instantiateAll(steps, &arguments{})
	if !ok {
		return false
	}
	l := e.expandLevel(steps, definition.Get("on_error"), instances)
	if l == nil {
		return false
	}
	l.resolve(definition.Get("on_error"))
	definition.Get("steps").SetItems(l.steps)
	return true
}

// level is the steps of a pipeline or of a fragment, once those of the fragments inside it stand among them.
type level struct {
	steps []*load.Node
	// graph has the steps as they were written, and parts those that each has become.
	graph *graph.Graph
	parts map[*graph.Step][]*load.Node
	used  map[string]*instance
	diags *diag.List
}

// instantiateAll returns the instance of each use step, by its options, and reports false after a mistake.
func (e *Expander) instantiateAll(steps []*load.Node, args *arguments) (_ map[*load.Node]*instance, ok bool) {
	instances, ok := map[*load.Node]*instance{}, true
	for _, step := range steps {
		if step.Has("use") {
			instances[step.Get("use")] = e.instantiate(step, args)
			ok = ok && instances[step.Get("use")] != nil
		}
	}
	return instances, ok
}

// expandLevel returns nil after a mistake. Every step gets a from, so that what stands above it no longer matters.
func (e *Expander) expandLevel(steps []*load.Node, onError *load.Node, instances map[*load.Node]*instance) *level {
	l := &level{parts: map[*graph.Step][]*load.Node{}, used: map[string]*instance{}, diags: e.Diags}
	shapeOf := func(kind string) graph.Shape {
		if kind == "use" {
			return graph.Shape{For: func(options *load.Node) graph.Shape { return instances[options].shape }}
		}
		return e.ShapeOf(kind)
	}
	var wiring diag.List // its warnings come again when all the steps are wired
	pos := steps[0].Pos()
	outline := load.NewMap(pos).Set("steps", load.NewList(pos, steps...)).Set("on_error", onError)
	if l.graph = graph.Build(outline, load.NewSchema().Keys("#Kinds"), shapeOf, &wiring); wiring.HasErrors() {
		e.Diags.Merge(&wiring)
		return nil
	}
	for _, step := range l.graph.Steps {
		if step.Unwired || step.Kind == "" { // the schema's check has said why
			return nil
		}
		l.add(step, instances[step.Options])
	}
	for _, step := range l.steps {
		l.resolve(step)
	}
	return l
}

// add takes a step, or in its place those of the fragment that it uses.
func (l *level) add(step *graph.Step, used *instance) {
	var from []*load.Node
	for _, hop := range step.In {
		if hop.Kind == spec.MainHop {
			from = append(from, load.NewText(hop.From.Name, hop.Pos))
		}
	}
	entry, parts := step.Node, []*load.Node{step.Node}
	if used != nil {
		l.used[step.Name], entry, parts = used, used.input, used.steps
		used.takeOn(step, l.diags)
	}
	if step.Role != graph.Source {
		entry.Set("from", load.NewList(step.Node.KeyPos("from"), from...))
	}
	l.parts[step], l.steps = parts, append(l.steps, parts...)
}

// resolve makes the names of use steps beneath a node those of the steps at which their rows come in or go out.
func (l *level) resolve(n *load.Node) {
	eachReference(n, func(name *load.Node, takesRows bool) {
		switch used := l.used[name.Text()]; {
		case used == nil:
		case takesRows && used.input == nil:
			l.diags.Errorf(name.Pos(), diag.NoInput, "%q is a source, and takes no rows", name.Text()).
				Fixf("send the rows to a step that is not a source")
		case takesRows:
			name.SetText(nameOf(used.input))
		case used.output == nil:
			l.diags.Errorf(name.Pos(), diag.NoInput, "%s has several ends, and does not say whose rows go on from %q",
				used.file, name.Text()).Fixf("add \"output: STEP\" to the fragment")
			name.SetText(nameOf(used.steps[len(used.steps)-1]))
		default:
			name.SetText(nameOf(used.output))
		}
	})
}

func nameOf(step *load.Node) string { return step.Get("name").Text() }

// eachReference visits each name of a step beneath a node once. TakesRows says that rows are sent to that step.
func eachReference(n *load.Node, visit func(name *load.Node, takesRows bool)) {
	n.Walk(func(n *load.Node, key string, above []*load.Node) {
		if n.Attribute("diff").Has("steps") || key == "from" && len(above) == 1 {
			for _, name := range n.Items() {
				visit(name, key == "to" || key == "else")
			}
		}
	})
}

// inherit gives an on_error to the steps that have none. They share its limits.
func inherit(steps []*load.Node, onError *load.Node) (heirs int) {
	for _, step := range steps {
		if !step.Has("on_error") {
			step.Set("on_error", onError.Inherited())
			heirs++
		}
	}
	return heirs
}

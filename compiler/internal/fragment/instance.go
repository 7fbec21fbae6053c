package fragment

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Input is the name by which the steps of a fragment know the rows of its caller.
const Input = "input"

// instance is the steps that one use step stands for, under the names that its caller knows them by.
type instance struct {
	file  string
	steps []*load.Node
	// input takes the caller's rows, and is nil in a source. Output is nil if the fragment does not tell which it is.
	input, output *load.Node
	shape         graph.Shape
}

// instantiate returns nil after a mistake. Outer holds the arguments of the fragment that the step stands in.
func (e *Expander) instantiate(step *load.Node, outer *arguments) *instance {
	options := step.Get("use").LongForm()
	if options.Broken() || options == nil || step.Get("name") == nil {
		return nil
	}
	file := options.Get("file")
	path, ok := e.Locate(file)
	if !ok {
		return nil
	}
	real := load.RealPath(path)
	switch {
	case slices.Contains(e.open, real):
		e.Diags.Errorf(file.Pos(), diag.Cycle, "%s would use itself, by way of this step", filepath.Base(path)).
			Fixf("put the steps that both need in a fragment of their own")
		return nil
	case len(e.open) == mostDepth || e.steps > graph.MaxSteps:
		e.Diags.Errorf(file.Pos(), diag.TooLarge, "fragments are more than %d deep, or have more than %d steps in all",
			mostDepth, graph.MaxSteps).Fixf("split the pipeline, and run the parts from a workflow")
		return nil
	}
	e.open = append(e.open, real)
	defer func() { e.open = e.open[:len(e.open)-1] }()

	usedBy := fmt.Sprintf("%s (%s)", step.Pos(), nameOf(step))
	if source := step.Pos().Source; source != nil && source.UsedBy != "" && len(e.open) > 1 {
		usedBy += " in " + source.UsedBy
	}
	fragment := e.read(path, file)
	if fragment == nil {
		return nil
	}
	fragment = fragment.Copy(usedBy)
	args := e.bind(fragment, options, outer)
	if args == nil {
		return nil
	}
	return e.build(fragment, args, nameOf(step)+"/")
}

// read returns a fragment whose nodes have their attributes, and whose own keys are sound. Its steps cannot be judged
// until its arguments are filled in.
func (e *Expander) read(path string, namedAt *load.Node) *load.Node {
	fragment, known := e.files[load.RealPath(path)]
	if !known {
		var own diag.List
		fragment = load.Path(path, &own)
		if fragment != nil && !fragment.Has("fragment") {
			e.Diags.Errorf(namedAt.Pos(), diag.BadValue, "%s is not a fragment", path).
				Fixf("start it with \"version: 1\" and \"fragment: NAME\"; a pipeline is run from a workflow")
			return nil
		}
		if fragment != nil {
			head := fragment.Copy("").Set("steps", nil).Set("on_error", nil)
			load.NewSchema().Check(head, "#FragmentHead", &own)
			load.NewSchema().Check(fragment, "#Fragment", &diag.List{})
		}
		if own.HasErrors() {
			fragment = nil
		}
		e.Diags.MergeUsedBy(&own, namedAt.Pos().String())
	}
	if e.files == nil {
		e.files = map[string]*load.Node{}
	}
	e.files[load.RealPath(path)] = fragment
	return fragment
}

// build expands a copy of a fragment, and puts a prefix before the names of its steps.
func (e *Expander) build(fragment *load.Node, args *arguments, prefix string) *instance {
	mistakes := e.Diags.Errors()
	args.fill(fragment.Get("steps"))
	args.fill(fragment.Get("on_error"))
	for _, item := range e.LendLists(fragment.Get("steps")) { // only now, since an argument may name the list
		args.fill(item)
	}
	if load.NewSchema().Check(fragment, "#Fragment", e.Diags); e.Diags.Errors() > mistakes {
		return nil
	}
	own := fragment.Get("steps").Items()
	e.steps += len(own)
	instances, ok := e.instantiateAll(own, args)
	if !ok {
		return nil
	}
	steps, input := e.surround(fragment, instances, args)
	l := e.expandLevel(steps, fragment.Get("on_error"), instances)
	if l == nil {
		return nil
	}
	if input != nil {
		input.Set("rows", nil).Set("pass", load.NewMap(input.Pos()))
	}

	used := &instance{file: filepath.Base(fragment.Pos().Source.Name), input: input}
	end := l.end(fragment.Get("output"), own)
	l.resolve(fragment.Get("on_error"))
	for _, step := range l.graph.Steps {
		if step.Node == input || slices.Contains(own, step.Node) {
			used.steps = append(used.steps, l.parts[step]...)
		}
		if step.SharesOnError && step.Node != input {
			inherit(l.parts[step], step.OnError)
		}
	}
	if end != nil {
		used.output = end.Node
		if inner := l.used[end.Name]; inner != nil {
			used.output = inner.output
		}
	}
	used.skipInput()
	used.rename(prefix, args)
	switch {
	case input == nil:
		used.shape.Role = graph.Source
	case end == nil || end.Role == graph.Sink:
		used.shape.Role = graph.Sink
	}
	if e.Diags.Errors() > mistakes {
		return nil
	}
	return used
}

// surround adds steps that stand in for the caller's: one for its rows, if the fragment takes any, and one for each
// argument that is a step.
func (e *Expander) surround(
	fragment *load.Node, instances map[*load.Node]*instance, args *arguments,
) (steps []*load.Node, input *load.Node) {
	own := fragment.Get("steps").Items()
	named, sentTo := map[string]bool{}, map[string]bool{}
	note := func(name *load.Node, takesRows bool) {
		named[name.Text()], sentTo[name.Text()] = true, sentTo[name.Text()] || takesRows
	}
	eachReference(fragment.Get("on_error"), note)
	for _, step := range own {
		eachReference(step, note)
		if used := instances[step.Get("use")]; used != nil {
			for _, inner := range used.steps {
				eachReference(inner, note)
			}
		}
		if name := nameOf(step); name == Input || args.steps[name] != nil {
			e.Diags.Errorf(step.Get("name").Pos(), diag.DuplicateName,
				"in a fragment, %q stands for a step of the caller", name).
				Fixf("rename this one")
		}
	}

	pos := own[0].Pos()
	standIn := func(name string) *load.Node {
		step := load.NewMap(pos).Set("name", load.NewText(name, pos))
		if sentTo[name] && name != Input {
			return step.Set("pass", load.NewMap(pos)).Set("from", load.NewList(pos))
		}
		return step.Set("rows", load.NewMap(pos))
	}
	if named[Input] || !e.isSource(own[0], instances) && !own[0].Has("from") {
		input = standIn(Input)
		steps = append(steps, input)
	}
	return slices.Concat(steps, own, lists.Map(args.stepNames, standIn)), input
}

func (e *Expander) isSource(step *load.Node, instances map[*load.Node]*instance) bool {
	if used := instances[step.Get("use")]; used != nil {
		return used.input == nil
	}
	return slices.ContainsFunc(step.Keys(), func(key string) bool { return e.ShapeOf(key).Role == graph.Source })
}

// end returns the step whose rows go on: the one that is named, or else the only one in which the main rows end.
func (l *level) end(named *load.Node, own []*load.Node) *graph.Step {
	steps := lists.Filter(l.graph.Steps, func(s *graph.Step) bool { return slices.Contains(own, s.Node) })
	if named != nil {
		end := lists.Find(steps, func(s *graph.Step) bool { return s.Name == named.Text() })
		if end == nil {
			l.diags.Errorf(named.Pos(), diag.UnknownStep, "there is no step %q", named.Text()).
				Suggest(named.Text(), lists.Map(own, nameOf))
		}
		return end
	}
	ends := lists.Filter(steps, func(s *graph.Step) bool {
		return !s.OnlyRejects && !s.PassesOn() && (s.SendsAll == nil || !s.SendsAll(s.Options))
	})
	narrow := func(prefer func(*graph.Step) bool) {
		if preferred := lists.Filter(ends, prefer); len(preferred) > 0 {
			ends = preferred
		}
	}
	narrow(takesNoBranch)
	narrow(func(s *graph.Step) bool { return s.Role != graph.Sink })
	if len(ends) != 1 {
		return nil
	}
	return ends[0]
}

// takesNoBranch reports whether some rows can get to a step without an else, a case or an on_error.
func takesNoBranch(step *graph.Step) bool {
	above, _ := lists.Reach([]*graph.Step{step}, func(s *graph.Step) (inputs []*graph.Step) {
		for _, hop := range s.In {
			if hop.Kind == spec.MainHop {
				inputs = append(inputs, hop.From)
			}
		}
		return inputs
	})
	return slices.ContainsFunc(above, func(s *graph.Step) bool { return s.Role == graph.Source })
}

// skipInput lets the caller's rows go straight to the one step that takes them, if only one does.
func (used *instance) skipInput() {
	var takers []*load.Node
	for _, step := range used.steps {
		eachReference(step, func(name *load.Node, _ bool) {
			if name.Text() == Input {
				takers = append(takers, step)
			}
		})
	}
	if len(takers) == 1 && slices.Equal(takers[0].Get("from").Texts(), []string{Input}) {
		used.steps = slices.DeleteFunc(used.steps, func(step *load.Node) bool { return step == used.input })
		used.input = takers[0].Set("from", nil)
	}
}

// rename gives the steps the names that they have outside, and the arguments those that the caller has passed.
func (used *instance) rename(prefix string, args *arguments) {
	var targets []*load.Node
	for _, step := range used.steps {
		step.Get("name").SetText(prefix + nameOf(step))
		eachReference(step, func(name *load.Node, takesRows bool) {
			passed := args.steps[name.Text()]
			if passed == nil {
				name.SetText(prefix + name.Text())
				return
			}
			if name.Become(passed); takesRows {
				targets = append(targets, passed)
			}
		})
	}
	used.shape.Branches = func(*load.Node) []*load.Node { return targets }
}

// takeOn applies the keys that stand beside use.
func (used *instance) takeOn(step *graph.Step, diags *diag.List) {
	node := step.Node
	for _, key := range []string{"copies", "partition", "per_run"} {
		if node.Has(key) {
			diags.Errorf(node.KeyPos(key), diag.Conflict, "%s applies to one step, and use stands for several", key).
				Fixf("put it on the steps of %s", used.file)
		}
	}
	if onError := node.Get("on_error"); onError != nil && inherit(used.steps, onError) == 0 {
		diags.Errorf(node.KeyPos("on_error"), diag.Conflict, "every step of %s has an on_error of its own", used.file).
			Fixf("remove this one")
	}
	switch expect := node.Get("expect"); {
	case expect == nil:
	case used.output == nil || used.output.Has("expect"):
		diags.Errorf(node.KeyPos("expect"), diag.Conflict, "%s has no one end, or that has an expect of its own",
			used.file).
			Fixf("put this one on a pass step that follows")
	default:
		used.output.Set("expect", expect)
	}
}

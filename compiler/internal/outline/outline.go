// Package outline reduces a compiled definition to its meaning, for review. It knows no kind of step or action: what a
// key means is said by its @diff attribute in the schema, and a key without one is compared as text.
package outline

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Of returns the outline of a definition and of all that it calls. Relower starts to lower one of them again.
func Of(definition *plan.Pipeline, relower func(*plan.Pipeline) *lower.Pipeline) []review.Element {
	return outline(definition, "", relower)
}

// OfProject returns the outline of a project's file.
func OfProject(declared *load.Node) []review.Element {
	e := element{Element: review.Element{Topic: review.Settings}, keys: map[string]int{}}
	e.settings(declared)
	return []review.Element{e.Element}
}

func outline(definition *plan.Pipeline, prefix string, relower func(*plan.Pipeline) *lower.Pipeline) []review.Element {
	lowered := relower(definition)
	source := lowered.Definition.Pos().Source.Name
	newElement := func(name, kind string, topic review.Topic) *element {
		return &element{
			Element: review.Element{Name: prefix + name, Kind: kind, Source: source, Topic: topic},
			prefix:  prefix, params: definition.Params, functions: lowered.Builder, keys: map[string]int{},
		}
	}
	settings := newElement("", "", review.Settings)
	settings.settings(lowered.Definition)
	if definition.Workflow == nil {
		elements := []review.Element{settings.Element}
		lowered.Build()
		for _, step := range lowered.Graph.Steps {
			e := newElement(step.Name, step.Kind, topicOf(step.Options, topicOfRole(step.Role)))
			e.step(lowered, step)
			elements = append(elements, e.Element)
		}
		return elements
	}
	settings.addHops("first action", definition.Workflow.Actions[0].Name)
	elements := []review.Element{settings.Element}
	for i, action := range definition.Workflow.Actions {
		node := lowered.Definition.Get("actions").Items()[i]
		e := newElement(action.Name, action.Kind, topicOf(node.Get(action.Kind), review.Logic))
		e.action(node, action)
		elements = append(elements, e.Element)
		if callee := action.Callee(); callee != nil {
			elements = append(elements, outline(callee, prefix+action.Name+"/", relower)...)
		}
	}
	return elements
}

func topicOfRole(role graph.Role) review.Topic {
	switch role {
	case graph.Sink:
		return review.Destinations
	case graph.Source:
		return review.Sources
	}
	return review.Logic
}

func (e *element) settings(definition *load.Node) {
	for _, entry := range definition.Entries() {
		at := place{topic: topicOf(entry.Value, review.Settings)}.under(entry.Key)
		if entry.Key == "state" && !entry.Value.Has("name") { // so a pipeline's new name shows as the new state that it is
			entry.Value = entry.Value.With("name", definition.Get("pipeline").Text())
		}
		if entry.Key == "functions" { // each is written out where it is called
			continue
		}
		if entry.Key != "params" {
			e.flatten(entry.Value, at)
			continue
		}
		for _, param := range entry.Value.Entries() {
			e.param(param.Value.LongForm(), at.under(param.Key))
		}
	}
}

// param gives a parameter's default under the parameter's own name.
func (e *element) param(options *load.Node, at place) {
	if !options.Has("default") {
		e.add(review.Fact{Key: at.key, Value: "required", Topic: at.topic})
	}
	for _, entry := range options.Entries() {
		if entry.Key == "default" {
			e.flatten(entry.Value, at)
		} else {
			e.flatten(entry.Value, at.under(entry.Key))
		}
	}
}

func (e *element) step(lowered *lower.Pipeline, step *graph.Step) {
	e.add(review.Fact{Key: "step", Value: step.Kind, Topic: e.optionTopic()})
	// Only the main inputs are listed here: any other hop is an option of some step.
	var inputs []string
	for _, hop := range step.In {
		if hop.Kind == spec.MainHop {
			inputs = append(inputs, hop.From.Name)
		}
	}
	e.addHops("from", inputs...)
	e.options(step.Node)
	if step.Role == graph.Sink {
		fields, _ := lowered.FieldsAt(step.Index, lower.Output)
		e.columns(fields, step.Options)
	}
}

// columns adds the columns that a sink writes of the fields that reach it.
func (e *element) columns(fields []spec.Field, options *load.Node) {
	types := map[string]string{}
	var written []string
	for _, field := range fields {
		types[field.Name], written = field.Type.String(), append(written, field.Name)
	}
	for _, option := range options.Entries() {
		switch meaning := option.Value.Attribute("diff"); {
		case meaning.Has("no_columns") && option.Value.Bool():
			return
		case meaning.Has("columns") && len(option.Value.Items()) > 0:
			written = option.Value.Texts()
		case meaning.Has("added"):
			written = slices.DeleteFunc(written, option.Value.Has)
		}
	}
	for _, name := range written {
		e.add(review.Fact{Key: "column " + name, Value: types[name], Topic: review.Columns})
	}
	e.addOrder("columns", written, review.Columns)
}

func (e *element) action(node *load.Node, action plan.Action) {
	e.add(review.Fact{Key: "action", Value: action.Kind, Topic: e.Topic})
	triggers := []spec.Trigger{spec.OnSuccess, spec.OnTrue, spec.OnFalse, spec.OnStopped, spec.OnFailure, spec.Always}
	for _, on := range triggers {
		hops := lists.Filter(action.Hops, func(hop spec.ActionHop) bool { return hop.On == on })
		e.addHops(string(on), targetsOf(hops)...)
	}
	e.addHops("followed before always", beforeAlways(action)...)
	e.addHops("wait_for", slices.Sorted(slices.Values(action.WaitFor))...)
	e.options(node)
}

// beforeAlways returns the targets of the hops that are written above always. The other hops exclude each other, so
// their own order means nothing.
func beforeAlways(action plan.Action) []string {
	at := slices.IndexFunc(action.Hops, func(hop spec.ActionHop) bool { return hop.On == spec.Always })
	if at < 0 || action.Parallel {
		return nil
	}
	return slices.Sorted(slices.Values(targetsOf(action.Hops[:at])))
}

func targetsOf(hops []spec.ActionHop) []string {
	return lists.Map(hops, func(hop spec.ActionHop) string { return hop.To })
}

// optionTopic is that of a changed option, unless the change is known to loosen or tighten.
func (e *element) optionTopic() review.Topic {
	if e.Topic == review.Tightened {
		return review.Logic
	}
	return e.Topic
}

// options adds the options of a step's or an action's kind, and then the keys that stand beside the kind.
func (e *element) options(node *load.Node) {
	options, at := node.Get(e.Kind), place{topic: e.optionTopic()}.under(e.Kind)
	// An option that two kinds share is the same fact in both. Names that the user chose stay behind their kind.
	if !options.Attribute("diff").Has("ordered") {
		at.prefix = ""
	}
	e.flatten(options, at)
	for _, entry := range node.Entries() {
		if entry.Key != e.Kind && entry.Key != "from" { // that comes from the graph
			e.flatten(entry.Value, place{topic: topicOf(entry.Value, e.optionTopic())}.under(entry.Key))
		}
	}
}

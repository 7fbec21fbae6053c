// Package outline reduces a compiled definition to its meaning, for review. It knows no kind of step or action: what a
// key means is said by its @diff attribute in the schema, and a key without one is compared as text.
package outline

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Of returns the outline of a definition and of all that it calls. Relower starts to lower one of them again.
func Of(definition *plan.Pipeline, relower func(*plan.Pipeline) *lower.Pipeline) []review.Part {
	return outline(definition, "", relower)
}

// OfProject returns the outline of a project's file.
func OfProject(declared *load.Node) []review.Part {
	p := part{Part: review.Part{Topic: review.Settings}, keys: map[string]int{}}
	p.settings(declared)
	return []review.Part{p.Part}
}

func outline(definition *plan.Pipeline, prefix string, relower func(*plan.Pipeline) *lower.Pipeline) []review.Part {
	lowered := relower(definition)
	source := lowered.Definition.Pos().Source.Name
	newPart := func(name, kind string, topic review.Topic) *part {
		return &part{
			Part:   review.Part{Name: prefix + name, Kind: kind, Source: source, Topic: topic},
			prefix: prefix, params: definition.Params, keys: map[string]int{},
		}
	}
	settings := newPart("", "", review.Settings)
	settings.settings(lowered.Definition)
	if definition.Workflow == nil {
		parts := []review.Part{settings.Part}
		lowered.Build()
		for _, step := range lowered.Graph.Steps {
			p := newPart(step.Name, step.Kind, topicOf(step.Options, topicOfRole(step.Role)))
			p.step(lowered, step)
			parts = append(parts, p.Part)
		}
		return parts
	}
	settings.addHops("first action", definition.Workflow.Actions[0].Name)
	parts := []review.Part{settings.Part}
	for i, action := range definition.Workflow.Actions {
		node := lowered.Definition.Get("actions").Items()[i]
		p := newPart(action.Name, action.Kind, topicOf(node.Get(action.Kind), review.Logic))
		p.action(node, action)
		parts = append(parts, p.Part)
		if callee := action.Callee(); callee != nil {
			parts = append(parts, outline(callee, prefix+action.Name+"/", relower)...)
		}
	}
	return parts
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

func (p *part) settings(definition *load.Node) {
	for _, entry := range definition.Entries() {
		at := place{topic: topicOf(entry.Value, review.Settings)}.under(entry.Key)
		if entry.Key != "params" {
			p.flatten(entry.Value, at)
			continue
		}
		for _, param := range entry.Value.Entries() {
			p.param(param.Value.LongForm(), at.under(param.Key))
		}
	}
}

// param gives a parameter's default under the parameter's own name.
func (p *part) param(options *load.Node, at place) {
	if !options.Has("default") {
		p.add(review.Fact{Key: at.key, Value: "required", Topic: at.topic})
	}
	for _, entry := range options.Entries() {
		if entry.Key == "default" {
			p.flatten(entry.Value, at)
		} else {
			p.flatten(entry.Value, at.under(entry.Key))
		}
	}
}

func (p *part) step(lowered *lower.Pipeline, step *graph.Step) {
	p.add(review.Fact{Key: "step", Value: step.Kind, Topic: p.optionTopic()})
	// Only the main inputs are listed here: any other hop is an option of some step.
	var inputs []string
	for _, hop := range step.In {
		if hop.Kind == spec.MainHop {
			inputs = append(inputs, hop.From.Name)
		}
	}
	p.addHops("from", inputs...)
	p.options(step.Node)
	if step.Role == graph.Sink {
		fields, _ := lowered.FieldsAt(step.Index, lower.Output)
		p.columns(fields, step.Options)
	}
}

// columns adds the columns that a sink writes of the fields that reach it.
func (p *part) columns(fields []spec.Field, options *load.Node) {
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
		}
	}
	for _, name := range written {
		p.add(review.Fact{Key: "column " + name, Value: types[name], Topic: review.Columns})
	}
	p.addOrder("columns", written, review.Columns)
}

func (p *part) action(node *load.Node, action plan.Action) {
	p.add(review.Fact{Key: "action", Value: action.Kind, Topic: p.Topic})
	triggers := []spec.Trigger{spec.OnSuccess, spec.OnTrue, spec.OnFalse, spec.OnStopped, spec.OnFailure, spec.Always}
	for _, on := range triggers {
		var targets []string
		for _, hop := range action.Hops {
			if hop.On == on {
				targets = append(targets, hop.To)
			}
		}
		p.addHops(string(on), targets...)
	}
	p.addHops("followed before always", beforeAlways(action)...)
	p.addHops("wait_for", slices.Sorted(slices.Values(action.WaitFor))...)
	p.options(node)
}

// beforeAlways returns the targets of the hops that are written above always. The other hops exclude each other, so
// their own order means nothing.
func beforeAlways(action plan.Action) (targets []string) {
	at := slices.IndexFunc(action.Hops, func(hop spec.ActionHop) bool { return hop.On == spec.Always })
	if at < 0 || action.Parallel {
		return nil
	}
	for _, hop := range action.Hops[:at] {
		targets = append(targets, hop.To)
	}
	return slices.Sorted(slices.Values(targets))
}

// optionTopic is that of a changed option, unless the change is known to loosen or tighten.
func (p *part) optionTopic() review.Topic {
	if p.Topic == review.Tightened {
		return review.Logic
	}
	return p.Topic
}

// options adds the options of a step's or an action's kind, and then the keys that stand beside the kind.
func (p *part) options(element *load.Node) {
	options, at := element.Get(p.Kind), place{topic: p.optionTopic()}.under(p.Kind)
	// An option that two kinds share is the same fact in both. Names that the user chose stay behind their kind.
	if !options.Attribute("diff").Has("ordered") {
		at.prefix = ""
	}
	p.flatten(options, at)
	for _, entry := range element.Entries() {
		if entry.Key != p.Kind {
			p.flatten(entry.Value, place{topic: topicOf(entry.Value, p.optionTopic())}.under(entry.Key))
		}
	}
}

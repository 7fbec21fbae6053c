// Package outline reduces a compiled definition to its meaning, for review.
package outline

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Of returns the outline of a definition and of all that it calls. Again starts to lower one of them anew.
func Of(definition *plan.Pipeline, again func(*plan.Pipeline) *lower.Pipeline) []review.Part {
	return outline(definition, "", again)
}

func outline(definition *plan.Pipeline, prefix string, again func(*plan.Pipeline) *lower.Pipeline) []review.Part {
	p := again(definition)
	newPart := func(name, kind string, topic review.Topic) *part {
		return &part{Part: review.Part{Name: prefix + name, Kind: kind, Topic: topic}, prefix: prefix, params: definition.Params, keys: map[string]int{}}
	}
	parts := []review.Part{newPart("", "", review.Settings).settings(p.Definition, definition)}
	if definition.Workflow == nil {
		p.Build()
		for _, step := range p.Graph.Steps {
			parts = append(parts, newPart(step.Name, step.Kind, topicOf(step)).step(p, step))
		}
		return parts
	}
	for i, action := range definition.Workflow.Actions {
		parts = append(parts, newPart(action.Name, action.Kind, topicOfAction(action.Kind)).action(p.Definition.Get("actions").Items()[i], action))
		if callee := action.Callee(); callee != nil {
			parts = append(parts, outline(callee, prefix+action.Name+"/", again)...)
		}
	}
	return parts
}

func topicOf(step *graph.Step) review.Topic {
	switch {
	case step.Role == graph.Sink:
		return review.Destinations
	case step.Role == graph.Source:
		return review.Sources
	case step.Kind == "validate" || step.Kind == "abort":
		return review.Tightened
	}
	return review.Logic
}

func topicOfAction(kind string) review.Topic {
	if slices.Contains([]string{"mail", "http", "files", "sql", "command"}, kind) {
		return review.Destinations
	}
	return review.Logic
}

func (p *part) settings(node *load.Node, definition *plan.Pipeline) review.Part {
	for _, entry := range node.Entries() {
		switch entry.Key {
		case "version", "steps", "actions", "description", "on_failure": // a workflow's on_failure shows in the hops of its actions
		case "pipeline", "workflow":
			p.add(review.Fact{Key: entry.Key, Value: entry.Value.Text(), Topic: review.Settings})
		case "connections":
			p.flatten([]string{entry.Key}, entry.Value, review.Destinations)
		case "partition_schemas", "on_error":
			p.flatten([]string{entry.Key}, entry.Value, review.Routing)
		default:
			p.flatten([]string{entry.Key}, entry.Value, review.Settings)
		}
	}
	if definition.Workflow != nil {
		p.wire("first action", definition.Workflow.Actions[0].Name)
	}
	return p.Part
}

func (p *part) step(lowered *lower.Pipeline, step *graph.Step) review.Part {
	p.add(review.Fact{Key: "step", Value: step.Kind, Topic: p.optionTopic()})
	// Only the main inputs are told here: any other hop is an option of some step.
	var inputs []string
	for _, hop := range step.In {
		if hop.Kind == spec.MainHop {
			inputs = append(inputs, hop.From.Name)
		}
	}
	p.wire("from", inputs...)
	p.options(step.Options)
	for _, key := range []string{"copies", "partition", "on_error", "expect"} {
		p.flatten([]string{key}, step.Node.Get(key), review.Routing)
	}
	if step.Role == graph.Sink && !step.Options.Get("original").Bool() {
		fields, _ := lowered.FieldsAt(step.Index, lower.Output)
		p.columns(fields, step.Options.Get("fields").Texts())
	}
	return p.Part
}

func (p *part) columns(fields []spec.Field, chosen []string) {
	types := map[string]string{}
	var all []string
	for _, field := range fields {
		types[field.Name], all = field.Type.String(), append(all, field.Name)
	}
	if chosen == nil {
		chosen = all
	}
	for _, name := range chosen {
		p.add(review.Fact{Key: "column " + name, Value: types[name], Topic: review.Columns})
	}
	p.add(review.Fact{Key: "order of columns", Items: chosen, Sense: review.Order, Topic: review.Columns})
}

func (p *part) action(node *load.Node, action plan.Action) review.Part {
	p.add(review.Fact{Key: "action", Value: action.Kind, Topic: p.Topic})
	for _, on := range []spec.Trigger{spec.OnSuccess, spec.OnTrue, spec.OnFalse, spec.OnStopped, spec.OnFailure, spec.Always} {
		var targets []string
		for _, hop := range action.Hops {
			if hop.On == on {
				targets = append(targets, hop.To)
			}
		}
		p.wire(string(on), targets...)
	}
	p.wire("followed before always", beforeAlways(action)...)
	p.wire("wait_for", slices.Sorted(slices.Values(action.WaitFor))...)
	p.options(node.Get(action.Kind))
	p.flatten([]string{"parallel"}, node.Get("parallel"), review.Routing)
	for _, key := range []string{"timeout", "retry"} {
		p.flatten([]string{key}, node.Get(key), review.Settings)
	}
	return p.Part
}

// beforeAlways returns the targets of the hops above always. Other hops exclude each other, so their order means nothing.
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

func (p *part) options(options *load.Node) {
	if p.Kind != "validate" {
		p.flatten([]string{p.Kind}, options, p.optionTopic())
		return
	}
	// A rule is known by its field and its check, so that it can move or be split without a word.
	var order []string
	for _, rule := range options.Get("rules").Items() {
		field := cmp.Or(rule.Get("field").Text(), rule.Get("code").Text(), "row")
		if !slices.Contains(order, field) {
			order = append(order, field)
		}
		for _, entry := range rule.Entries() {
			if entry.Key == "field" || isSwitch(entry.Key) && !entry.Value.Bool() {
				continue
			}
			p.flatten([]string{p.Kind, "rule", field, entry.Key}, entry.Value, review.Logic)
		}
	}
	p.add(review.Fact{Key: "order of rules", Items: order, Sense: review.Order, Topic: review.Logic})
	for _, key := range []string{"report", "separator"} {
		p.flatten([]string{p.Kind, key}, options.Get(key), review.Logic)
	}
}

func isSwitch(check string) bool {
	return check == "required" || check == "only_null" || check == "digits_only"
}

package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/suite"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// attributeOf returns an attribute that the schema gives an action's kind.
func attributeOf(action plan.Action, name string) load.Attribute {
	return load.NewSchema().Attribute("#ActionKinds."+action.Kind, name)
}

// survey finds the pipelines and actions of a definition. A callee's go by the name of its action and a slash.
func (t *test) survey(definition *plan.Pipeline, prefix string) {
	if definition.Workflow == nil {
		t.pipelines = append(t.pipelines, t.newPipeline(definition, prefix))
		return
	}
	for _, action := range definition.Workflow.Actions {
		t.actions[prefix+action.Name] = action
		if callee := action.Callee(); callee != nil {
			t.survey(callee, prefix+action.Name+"/")
		}
	}
}

func (d *draft) decideActions() {
	names := slices.Sorted(maps.Keys(d.actions))
	for _, entry := range d.node.Get("outcomes").Entries() {
		if !d.known(entry.Key, names, entry.Pos, diag.UnknownStep, "action") {
			continue
		}
		action, outcome := d.actions[entry.Key], entry.Value.Text()
		possible := []string{"success", "failed"}
		if attributeOf(action, "question") != nil {
			possible = []string{"true", "false", "failed"}
		} else if action.Callee() != nil {
			possible = append(possible, "stopped")
		}
		d.outcomes[entry.Key], d.FailsAction = outcome, d.FailsAction || outcome == "failed"
		if !slices.Contains(possible, outcome) {
			d.diags.Errorf(entry.Value.Pos(), diag.BadValue, "a %s action cannot end as %s", action.Kind, outcome).Fixf("write one of: %s", strings.Join(possible, ", "))
		}
	}
	for _, entry := range d.node.Get("expect_actions").Entries() {
		if d.known(entry.Key, names, entry.Pos, diag.UnknownStep, "action") {
			d.Actions = append(d.Actions, suite.Outcome{Pos: entry.Pos, Action: entry.Key, Outcome: entry.Value.Text()})
		}
	}
}

// decidedBy returns the action whose stated outcome keeps a pipeline from running, or "".
func (d *draft) decidedBy(p *pipeline) string {
	for _, action := range slices.Sorted(maps.Keys(d.outcomes)) {
		if strings.HasPrefix(p.prefix, action+"/") {
			return action
		}
	}
	return ""
}

// program returns a definition as the case runs it, and a text that differs if and only if that does.
func (d *draft) program(definition *plan.Pipeline, prefix string) (program *plan.Pipeline, key string) {
	if definition.Workflow == nil {
		p := d.pipelines[slices.IndexFunc(d.pipelines, func(p *pipeline) bool { return p.prefix == prefix })]
		return d.build(p), prefix + d.variants[p].key()
	}
	changed, workflow := *definition, *definition.Workflow
	changed.Workflow, workflow.Actions, changed.Params = &workflow, slices.Clone(workflow.Actions), slices.Clone(changed.Params)
	for i, param := range changed.Params {
		if param.Secret { // only actions that do not run can use one
			changed.Params[i] = spec.Param{Name: param.Name, Type: expr.String, Secret: true}
		}
	}
	key = prefix
	for i := range workflow.Actions {
		key += fmt.Sprintf("(%s)", d.changeAction(&workflow.Actions[i], prefix+workflow.Actions[i].Name))
	}
	if d.programs[key] == nil {
		d.programs[key] = &changed
	}
	return d.programs[key], key
}

// changeAction keeps an action from waiting, and from touching anything. It returns its part of the program's key.
func (d *draft) changeAction(action *plan.Action, name string) (key string) {
	action.Retry.Delay = ""
	outcome, decided := d.outcomes[name]
	if decided || !attributeOf(*action, "test").Has("runs") {
		action.Task = plan.Invoke{Package: expr.Runtime("workflow"), Name: "StandIn", Args: []any{outcome}}
		return outcome
	}
	action.Task.Args = slices.Clone(action.Task.Args)
	for i, arg := range action.Task.Args {
		switch arg := arg.(type) {
		case *plan.Pipeline:
			action.Task.Args[i], key = d.program(arg, name+"/")
		case spec.FileExists:
			action.Task.Args[i] = spec.FileExists{Path: arg.Path}
		}
	}
	return key
}

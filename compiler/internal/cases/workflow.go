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

// collect finds the pipelines and actions of a definition. A callee's go by the name of its action and a slash.
func (t *test) collect(definition *plan.Pipeline, prefix string) {
	if definition.Workflow == nil {
		t.pipelines = append(t.pipelines, t.newPipeline(definition, prefix))
		return
	}
	for _, action := range definition.Workflow.Actions {
		t.actions[prefix+action.Name] = action
		if callee := action.Callee(); callee != nil {
			t.collect(callee, prefix+action.Name+"/")
		}
	}
}

func (c *testCase) decideActions() {
	names := slices.Sorted(maps.Keys(c.actions))
	for _, entry := range c.node.Get("outcomes").Entries() {
		if !c.known(entry.Key, names, entry.Pos, diag.UnknownStep, "action") {
			continue
		}
		action, outcome := c.actions[entry.Key], entry.Value.Text()
		possible := []string{"success", "failed"}
		if attributeOf(action, "question") != nil {
			possible = []string{"true", "false", "failed"}
		} else if action.Callee() != nil {
			possible = append(possible, "stopped")
		}
		c.outcomes[entry.Key], c.FailsAction = outcome, c.FailsAction || outcome == "failed"
		if !slices.Contains(possible, outcome) {
			c.diags.Errorf(entry.Value.Pos(), diag.BadValue, "a %s action cannot end as %s", action.Kind, outcome).
				Fixf("write one of: %s", strings.Join(possible, ", "))
		}
	}
	for _, entry := range c.node.Get("expect_actions").Entries() {
		if c.known(entry.Key, names, entry.Pos, diag.UnknownStep, "action") {
			c.Actions = append(c.Actions, suite.Outcome{Pos: entry.Pos, Action: entry.Key, Outcome: entry.Value.Text()})
		}
	}
}

// decidedBy returns the action whose stated outcome keeps a pipeline from running, or "".
func (c *testCase) decidedBy(p *pipeline) string {
	for _, action := range slices.Sorted(maps.Keys(c.outcomes)) {
		if strings.HasPrefix(p.prefix, action+"/") {
			return action
		}
	}
	return ""
}

// program returns a definition as the case runs it, and a text that differs if and only if that does.
func (c *testCase) program(definition *plan.Pipeline, prefix string) (program *plan.Pipeline, key string) {
	if definition.Workflow == nil {
		p := c.pipelines[slices.IndexFunc(c.pipelines, func(p *pipeline) bool { return p.prefix == prefix })]
		return c.build(p), prefix + c.variants[p].key()
	}
	changed, workflow := *definition, *definition.Workflow
	changed.Workflow, changed.Params = &workflow, slices.Clone(changed.Params)
	workflow.Actions = slices.Clone(workflow.Actions)
	for i, param := range changed.Params {
		if param.Secret { // only actions that do not run can use one
			changed.Params[i] = spec.Param{Name: param.Name, Type: expr.String, Secret: true}
		}
	}
	key = prefix
	for i := range workflow.Actions {
		key += fmt.Sprintf("(%s)", c.changeAction(&workflow.Actions[i], prefix+workflow.Actions[i].Name))
	}
	if c.programs[key] == nil {
		c.programs[key] = &changed
	}
	return c.programs[key], key
}

// changeAction keeps an action from waiting, and from touching anything. It returns its part of the program's key.
func (c *testCase) changeAction(action *plan.Action, name string) (key string) {
	action.Retry.Delay = ""
	outcome, decided := c.outcomes[name]
	if decided || !attributeOf(*action, "test").Has("runs") {
		action.Task = plan.Invoke{Package: expr.Runtime("workflow"), Name: "StandIn", Args: []any{outcome}}
		return outcome
	}
	action.Task.Args = slices.Clone(action.Task.Args)
	for i, arg := range action.Task.Args {
		switch arg := arg.(type) {
		case *plan.Pipeline:
			action.Task.Args[i], key = c.program(arg, name+"/")
		case spec.FileExists:
			action.Task.Args[i] = spec.FileExists{Path: arg.Path}
		}
	}
	return key
}

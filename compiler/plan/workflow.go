package plan

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Workflow is what a workflow has in place of steps and phases.
type Workflow struct {
	// Actions is in written order.
	Actions []Action
	// Result names the action whose result rows are handed up to a caller.
	Result string
}

// Watch names a step of a pipeline that a workflow runs.
type Watch struct {
	Callee *Pipeline
	Step   string
}

// Action is a checked action.
type Action struct {
	spec.Action
	Line int
	// Detail says in a few words what the action works on.
	Detail string
	// Task makes its work. Besides the usual arguments, it may take a callee's *Pipeline, a *Expr that is a bool,
	// and any number of [Assignment].
	Task Invoke
}

// Assignment gives a variable the value of a text expression if it has one, and else that of a template.
type Assignment struct {
	Name, Template string
	Compute        *Expr
}

// Handover is what a definition exchanges with a workflow that calls it.
type Handover struct {
	Variables []spec.Field
	// Result holds the fields of the rows that it hands up, and Reads names those that it needs of rows it is given.
	Result []spec.Field
	Reads  []string
}

// Callee returns the pipeline or workflow that the action runs, or nil.
func (a Action) Callee() *Pipeline {
	for _, arg := range a.Task.Args {
		if callee, ok := arg.(*Pipeline); ok {
			return callee
		}
	}
	return nil
}

// ParamNames returns the names of the definition's parameters.
func (p *Pipeline) ParamNames() []string {
	return lists.Map(p.Params, func(param spec.Param) string { return param.Name })
}

// Actions returns those of a workflow. A pipeline has none.
func (p *Pipeline) Actions() []Action {
	if p.Workflow == nil {
		return nil
	}
	return p.Workflow.Actions
}

// Callees returns what the definition's own actions run.
func (p *Pipeline) Callees() []*Pipeline {
	return lists.Filter(lists.Map(p.Actions(), Action.Callee), func(callee *Pipeline) bool { return callee != nil })
}

// WithCallees returns the definition and all that it calls, each once and after those that it calls itself.
func (p *Pipeline) WithCallees() (all []*Pipeline) {
	seen := map[*Pipeline]bool{}
	var visit func(*Pipeline)
	visit = func(p *Pipeline) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, callee := range p.Callees() {
			visit(callee)
		}
		all = append(all, p)
	}
	visit(p)
	return all
}

// LinksStorage reports whether any definition of a binary asks for s3:// paths. All of them then take such paths,
// since a workflow hands its parameters down.
func (p *Pipeline) LinksStorage() bool {
	return slices.ContainsFunc(p.WithCallees(), func(p *Pipeline) bool { return p.Storage })
}

// AllEndpoints returns the endpoints of a pipeline, or those of the pipelines that a workflow runs. A definition that
// several actions run is listed under the first, so the list cannot grow faster than the project.
func (p *Pipeline) AllEndpoints() (all []spec.Endpoint) {
	seen := map[*Pipeline]bool{nil: true}
	var visit func(p *Pipeline, prefix string)
	visit = func(p *Pipeline, prefix string) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, endpoint := range p.Endpoints {
			endpoint.Step = prefix + endpoint.Step
			all = append(all, endpoint)
		}
		for _, action := range p.Actions() {
			visit(action.Callee(), prefix+action.Name+"/")
		}
	}
	visit(p, "")
	return all
}

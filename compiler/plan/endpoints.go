package plan

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
)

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
		if p.Workflow != nil {
			for _, action := range p.Workflow.Actions {
				visit(action.Callee(), prefix+action.Name+"/")
			}
		}
	}
	visit(p, "")
	return all
}

package workflow

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Bind returns a run without steps, for a task that borrows a part of pipelines. Its parameters are those of the
// workflow and the wanted names, which may be variables. Present lists those of the names that are not null.
func (a *Attempt) Bind(wanted []spec.Param) (run *engine.Run, present []spec.Param, err error) {
	config, params := a.run.config, slices.Clone(a.run.Params)
	for _, p := range wanted {
		text, isVariable := a.run.variable(p.Name)
		if isVariable && text == "" {
			continue
		}
		if present = append(present, p); isVariable || strings.HasPrefix(p.Name, "failure.") {
			params = append(params, p)
		}
	}
	config.Params, config.Log = map[string]string{}, a.run.log.Within(a.action.Name)
	for _, p := range params {
		config.Params[p.Name] = a.Value(p.Name)
	}
	run, err = engine.Bind(a.Context, params, a.run.Zone, config)
	return run, present, err
}

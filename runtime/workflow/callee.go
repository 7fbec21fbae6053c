package workflow

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
)

type pipelineCallee struct{ *engine.Pipeline }

func (p pipelineCallee) check(a *Attempt, config engine.Config, pending names) error {
	if len(pending) == 0 {
		return p.Check(a.Context, config)
	}
	_, err := engine.Bind(a.Context, pending.without(p.Params), p.Zone, config)
	return err
}

func (p pipelineCallee) call(a *Attempt, config engine.Config) (*report.Run, tally) {
	config.Memory = max(config.Memory/a.run.branches.Load(), 1)
	running, ended := p.Start(a.Context, config), func() {}
	if a.run.watch != nil {
		ended = a.run.watch(running)
	}
	for running.Next() {
	}
	ended()
	account := running.Finish()

	rows := tally{steps: map[string]report.Totals{}}
	for i, step := range account.Steps {
		rows.steps[step.Name] = report.Totals{Read: step.Read, Written: step.Written, Rejected: step.Rejected}
		rows.Rejected += step.Rejected
		switch {
		case len(p.Steps[i].From) == 0:
			rows.Read += step.Read
		case strings.HasPrefix(step.Kind, "write_") && !p.Steps[i].RejectSink && (account.Status == report.Success || account.Committed):
			rows.Written += step.Written
		}
	}
	return account, rows
}

type workflowCallee struct{ *Workflow }

func (w workflowCallee) check(a *Attempt, config engine.Config, pending names) error {
	r, err := w.prepare(a.Context, config, a.run.night, "", pending)
	defer r.abort(nil)
	if err != nil {
		return err
	}
	return r.preflight(pending)
}

func (w workflowCallee) call(a *Attempt, config engine.Config) (*report.Run, tally) {
	r, err := w.prepare(a.Context, config, a.run.night, "", nil)
	defer r.abort(nil)
	if err == nil {
		err = r.preflight(nil)
	}
	if err != nil {
		return r.refuse(err), tally{}
	}
	account := r.walk("")
	config.Handover.Variables = r.variables
	if w.Result != "" {
		config.Handover.Result = r.latest(w.Result).result
	}
	return account, tally{Totals: account.Totals()}
}

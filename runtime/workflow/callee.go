package workflow

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// callee is a pipeline or a workflow that an action runs.
type callee interface {
	// check validates the parameters that are not pending.
	check(a *Attempt, config engine.Config, pending pendingParams) error
	call(a *Attempt, config engine.Config) called
}

// called is what one run of a callee gives back.
type called struct {
	account *report.Run
	rows    rowCounts
	held    []*heldRejects
	// addedRejects says that it has published rejects which another run would add again.
	addedRejects bool
}

type pipelineCallee struct{ *engine.Pipeline }

func (p pipelineCallee) check(a *Attempt, config engine.Config, pending pendingParams) error {
	if len(pending) == 0 {
		return p.Check(a.Context, config)
	}
	_, err := engine.BindParams(pending.without(p.Params), p.Zone, config)
	return err
}

func (p pipelineCallee) call(a *Attempt, config engine.Config) called {
	config.Memory = max(config.Memory/a.run.branches.Load(), 1)
	config.Handover.MayRetry = a.mayRetry()

	// The pipeline's context follows that of the attempt only while it runs, since rejects that it holds outlast both.
	attempt := a.Context
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(attempt))
	interrupt := func() { cancel(context.Cause(attempt)) }
	if attempt.Err() != nil {
		interrupt()
	}
	detach := context.AfterFunc(attempt, interrupt)
	running, ended := p.Start(ctx, config), func() {}
	if a.run.watch != nil {
		ended = a.run.watch(running)
	}
	for running.Next() {
	}
	ended()
	account := running.Finish()
	detach()

	c := called{account: account, rows: p.rowCounts(running, account), addedRejects: config.Handover.AddedRejects}
	if held := config.Handover.Held; held != nil {
		c.held = []*heldRejects{{HeldRejects: held, cancel: func() { cancel(nil) }}}
	} else {
		cancel(nil)
	}
	return c
}

func (p pipelineCallee) rowCounts(run *engine.Run, account *report.Run) rowCounts {
	published := map[string]int64{}
	for _, file := range account.Files {
		published[file.Step] += file.Rows
	}
	rows := rowCounts{steps: map[string]report.Totals{}}
	for i, step := range account.Steps {
		rows.steps[step.Name] = report.Totals{Read: step.Read, Written: step.Written, Rejected: step.Rejected}
		rows.Rejected += step.Rejected
		switch {
		case len(p.Steps[i].From) == 0:
			rows.Read += step.Read
		case p.Steps[i].Access != spec.Writes || p.Steps[i].RejectSink:
		case account.Status == report.Failed:
			rows.Written += published[step.Name] + run.Ledger.RowsCommitted(i)
		case account.Status == report.Success || account.Committed:
			rows.Written += step.Written
		}
	}
	return rows
}

type workflowCallee struct{ *Workflow }

func (w workflowCallee) check(a *Attempt, config engine.Config, pending pendingParams) error {
	r := w.newRun(a.Context, a.run.sharedState)
	defer r.abort(nil)
	r.pending = pending
	return r.prepare(config, "")
}

func (w workflowCallee) call(a *Attempt, config engine.Config) called {
	r := w.newRun(a.Context, a.run.sharedState)
	defer r.abort(nil)
	if err := r.prepare(config, ""); err != nil {
		return called{account: r.refuse(err)}
	}
	r.caller, r.prefix, r.callerMayRetry = a, a.run.prefix+a.action.Name+"/", a.mayRetry()
	account := r.walk("", a.place)
	config.Handover.Variables = r.variables
	if w.Result != "" {
		config.Handover.Result = r.latest(w.Result).result
	}
	return called{account, rowCounts{Totals: account.Totals()}, r.takeHeld(), r.addedRejects}
}

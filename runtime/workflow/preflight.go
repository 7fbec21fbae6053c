package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A preflight performs no action. It looks at each one that the run could reach, once, and in the order of a run. Only
// parameters have values. What an action would make is noted, so that later ones are not blamed for its absence.

// Checked is a task with a check for a preflight, which follows the rules of [engine.Run.OnPreflight].
type Checked struct {
	Task
	Check func(*Attempt) error
}

func (t Checked) preflight(a *Attempt) error { return t.Check(a) }

// RunPreflight adds the workflow's findings to config.Preflight. Start is as for [Workflow.Run].
func (w *Workflow) RunPreflight(ctx context.Context, config engine.Config, start string) {
	r := w.newRun(ctx, &sharedState{reserve: config.Reserve, claims: map[string]claim{}})
	defer r.abort(nil)
	if err := r.prepare(config, start); err != nil {
		config.Preflight.Note(w.Name, err, r.causeOfKind(report.BadUsage))
		return
	}
	r.preflight(start)
}

func (r *run) causeOfKind(kind report.CauseKind) func(error) *report.Cause {
	return func(err error) *report.Cause {
		if e, ok := errors.AsType[*causeError](err); ok {
			kind = e.Kind
		}
		return &report.Cause{Kind: kind, Message: r.log.Mask(err.Error())}
	}
}

func (r *run) preflight(start string) {
	findings := r.config.Preflight
	defer func(outer string) { findings.Action = outer }(findings.Action)
	for _, action := range r.inOrder(cmp.Or(start, r.Actions[0].Name)) {
		if r.context.Err() != nil {
			return
		}
		findings.Action = r.prefix + action.Name
		var err error
		attempt := &Attempt{Context: r.context, run: r, action: action, validating: true}
		if findings.Visit != nil {
			if call, ok := action.Task.(callTask); ok {
				_ = call.preflight(attempt) // without its rows, the callee is visited with unknown parameters
			}
		} else if task, ok := action.Task.(interface{ preflight(*Attempt) error }); ok {
			err = task.preflight(attempt)
		} else if action.Kind == "mail" || action.Kind == "http" {
			err = engine.Uncheckedf("its server, since a preflight sends nothing")
		}
		findings.Note("", err, r.causeOfKind(report.System))
	}
}

// inOrder returns the actions that one leads to, each after all that lead to it. What follows a failure comes last.
func (r *run) inOrder(start string) (order []*Action) {
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		action := r.records[name].action
		for _, failing := range []bool{true, false} {
			for _, hop := range slices.Backward(action.Hops) {
				if failing == (hop.On == spec.OnFailure) {
					visit(hop.To)
				}
			}
		}
		order = append(order, action)
	}
	visit(start)
	slices.Reverse(order)
	return order
}

// Known returns an [engine.Uncheckedf] if a template has a value that a preflight does not know.
func (a *Attempt) Known(templates ...string) error {
	for _, template := range templates {
		for piece := range spec.Pieces(template) {
			if piece.IsName && !a.knows(piece.Text) {
				return engine.Uncheckedf("what depends on ${%s}, since only a run gives it a value", piece.Text)
			}
		}
	}
	return nil
}

// outline expands a template, with a star for each value that a preflight does not know.
func (a *Attempt) outline(template string) string {
	return spec.Expand(template, func(name string) string {
		if !a.knows(name) {
			return "*"
		}
		return a.Value(name)
	})
}

// Expect notes what the action would make.
func (a *Attempt) Expect(product engine.Product) { a.run.config.Preflight.Expect(product) }

// preflight checks the callee for each row, if those can be known, and else once.
func (t callTask) preflight(a *Attempt) error {
	rows, err := t.foresee(a)
	if len(rows.Rows) == 0 {
		config, pending := t.configureKnown(a)
		t.callee.preflight(a, config, pending)
	}
	for ; a.done < len(rows.Rows) && a.Context.Err() == nil; a.done++ {
		a.takeRow(rows)
		config, pending := t.configureKnown(a)
		t.callee.preflight(a, config, pending)
	}
	return err
}

func (p pipelineCallee) preflight(a *Attempt, config engine.Config, pending pendingParams) {
	pending.addDependents(p.Params)
	p.RunPreflight(a.Context, config, pending)
}

func (w workflowCallee) preflight(a *Attempt, config engine.Config, pending pendingParams) {
	r := w.newRun(a.Context, a.run.sharedState)
	defer r.abort(nil)
	r.pending, r.caller, r.prefix = pending, a, a.run.prefix+a.action.Name+"/"
	if err := r.prepare(config, ""); err != nil {
		config.Preflight.Note("", err, r.causeOfKind(report.BadInput))
		return
	}
	r.preflight("")
}

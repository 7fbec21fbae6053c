package workflow

import (
	"context"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
)

// The rejects of a failed attempt are published, but a retry would add them to a table a second time. So they are held
// while a retry may follow, here or in a calling workflow. A retry discards them; without one they are published.

// lastRejectsTime is how long held rejects may take once the workflow is interrupted. Kubernetes allows 30 seconds.
const lastRejectsTime = 20 * time.Second

// heldRejects are those of one failed pipeline.
type heldRejects struct {
	*engine.HeldRejects
	// cancel ends the pipeline's context.
	cancel func()
	// reports are those to add their files to: the pipeline's, and then that of each workflow around it.
	reports []calleeReport
}

// calleeReport is the report of what an action has called.
type calleeReport struct {
	action  string
	account *report.Run
}

// mayRetry reports whether the action, or one that has called its workflow, may make another attempt.
func (a *Attempt) mayRetry() bool { return a.RetriesLeft() || a.run.callerMayRetry }

func (a *Attempt) discardRejects() {
	for _, held := range a.held {
		held.Discard()
		held.cancel()
	}
	a.held = nil
}

// handOverRejects publishes the rejects of an action's last attempt, unless the calling workflow may still retry.
func (a *Attempt) handOverRejects() {
	r := a.run
	if r.callerMayRetry && a.unrepeatable == "" {
		r.mu.Lock()
		r.held = append(r.held, a.held...)
		r.mu.Unlock()
	} else {
		r.publishRejects(a.held)
	}
	a.held = nil
}

// AwaitRejects publishes the rejects that earlier actions have held back, for an action that may look at them.
// The calling workflow can then make no further attempt.
func (a *Attempt) AwaitRejects() { a.run.publishRejects(a.run.takeHeld()) }

func (r *run) takeHeld() (held []*heldRejects) {
	r.mu.Lock()
	defer r.mu.Unlock()
	held, r.held = r.held, nil
	return held
}

func (r *run) publishRejects(all []*heldRejects) {
	for _, held := range all {
		added := held.publish(r.context)
		r.mu.Lock()
		for _, callee := range held.reports {
			gather(callee.account, "", added)
			outer := &report.Run{}
			gather(outer, callee.action+"/", added)
			added = outer
		}
		gather(&r.gathered, "", added)
		r.addedRejects = true
		r.mu.Unlock()
	}
}

// publish goes on for up to lastRejectsTime after the workflow is interrupted.
func (h *heldRejects) publish(workflow context.Context) *report.Run {
	defer h.cancel()
	stop := context.AfterFunc(workflow, func() { time.AfterFunc(lastRejectsTime, h.cancel) })
	defer stop()
	return h.Publish()
}

// gather adds the files and the warnings of one report to another.
func gather(to *report.Run, prefix string, from *report.Run) {
	for _, file := range from.Files {
		file.Step = prefix + file.Step
		to.Files = append(to.Files, file)
	}
	for _, file := range from.Removed {
		file.Step = prefix + file.Step
		to.Removed = append(to.Removed, file)
	}
	for _, warning := range from.Warnings {
		to.Warnings = append(to.Warnings, prefix+warning)
	}
	for _, warning := range from.PublicWarnings {
		to.PublicWarnings = append(to.PublicWarnings, prefix+warning)
	}
}

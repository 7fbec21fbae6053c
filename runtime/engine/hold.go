package engine

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/report"
)

// HeldRejects are the rejects of a failed run, which wait until it is known whether the run is tried again. They are
// held only where a second attempt would add its own to them: in a table, or in a file with append.
//
// One of the two methods must be called, once. The run's context must last until then.
type HeldRejects struct {
	run       *Run
	changes   []*change
	epilogues []epilogue
	cleanups  []func()
}

// addsRejects reports whether publishing would add rejects to those of earlier runs.
func (r *Run) addsRejects() bool {
	if r.Torn() || len(r.epilogues) == 0 && !r.unrepeatable {
		return false
	}
	return slices.ContainsFunc(r.steps, func(s stepRun) bool { return s.RejectSink && sum(r.counts, s.Read) > 0 })
}

// holdRejects comes once the transactions have ended, before any file is published.
func (r *Run) holdRejects() {
	h := r.Handover
	if h == nil || !r.addsRejects() {
		return
	}
	if !h.MayRetry || r.committed || r.ending == nil || r.ending.status != report.Failed {
		h.AddedRejects = true
		return
	}
	h.Held = &HeldRejects{r, r.changes, r.epilogues, r.cleanups}
	r.changes, r.epilogues, r.cleanups = nil, nil, nil
	r.preparations = nil // what they have staged is among the changes
}

// Publish returns the files and warnings that the run's report lacks.
func (h *HeldRejects) Publish() *report.Run {
	r := h.run
	r.Handover = nil
	r.changes, r.epilogues, r.cleanups = h.changes, h.epilogues, h.cleanups
	r.warnings, r.publicWarnings = nil, nil
	r.publish()
	r.Leave()
	return &report.Run{Files: r.published, Removed: r.removed, Warnings: r.warnings, PublicWarnings: r.publicWarnings}
}

// Discard drops the rejects, since another attempt will have its own.
func (h *HeldRejects) Discard() {
	h.run.cleanups = h.cleanups
	h.run.Leave()
}

package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Handover is what passes between a pipeline and the workflow that runs it.
type Handover struct {
	// Given holds the rows for read_result.
	Given Result
	// Result and Variables are filled in by write_result and set_variables.
	Result    Result
	Variables map[string]string
	// Blanked holds the [Path.Blanked] of those variables that have one.
	Blanked map[string]string
	// MetWildcard says that the run has listed, or was given, a file's name that a glob would mistake.
	MetWildcard atomic.Bool

	// MayRetry says that another attempt may follow if the run fails. Its rejects may then come back as Held.
	MayRetry bool
	Held     *HeldRejects
	// AddedRejects says that the run has published rejects which another would add again.
	AddedRejects bool
}

// Result holds rows as text, in which a null is empty.
type Result struct {
	Fields []string
	Rows   [][]string
	// Plain says that the texts may hold the names of listed files, so that none of them is a glob.
	Plain bool
}

// Path returns a text of the rows as a path.
func (r Result) Path(text string) Path {
	if r.Plain {
		return PlainPath(text)
	}
	return Path{text, text}
}

// Check returns the reason for which the pipeline would refuse its parameters, or nil. It touches nothing.
func (p *Pipeline) Check(ctx context.Context, config Config) error {
	r := p.Start(ctx, config)
	defer r.Leave()
	return r.refusal()
}

// Idle starts a run that has parameters and no steps, for using a reader or a connection outside a pipeline.
func Idle(ctx context.Context, params []spec.Param, zone *value.Zone, config Config) (*Run, error) {
	p := Pipeline{Pipeline: spec.Pipeline{Params: params}, Zone: zone, Build: func(*Run) []Phase { return nil }}
	r := p.Start(ctx, config)
	return r, r.refusal()
}

func (r *Run) refusal() error {
	if r.ending == nil {
		return nil
	}
	return errors.New(r.ending.Cause.Message)
}

// HeldRejects are the rejects of a failed run, which wait until it is known whether the run is tried again. They are
// held only where a second attempt would add its own to them: in a table, or in a file with append.
//
// One of the two methods must be called, once. The run's context must last until then.
type HeldRejects struct {
	run *Run
	staged
}

// addsRejects reports whether publishing would add rejects to those of earlier runs.
func (r *Run) addsRejects() bool {
	p, l := r.Publisher, r.Ledger
	if r.PublishesNothing() || len(p.lateWrites) == 0 && !p.unrepeatable {
		return false
	}
	return slices.ContainsFunc(l.steps, func(s stepLedger) bool { return s.RejectSink && sum(l.counts, s.Read) > 0 })
}

// holdRejects comes once the transactions have ended, before any file is published.
func (r *Run) holdRejects() {
	h, p := r.Handover, r.Publisher
	if h == nil || !r.addsRejects() {
		return
	}
	if !h.MayRetry || p.committed || r.ending == nil || r.ending.Status != report.Failed {
		h.AddedRejects = true
		return
	}
	p.preparations = nil // what they have staged is among the changes
	h.Held, p.staged = &HeldRejects{r, p.staged}, staged{}
}

// Publish returns the files and warnings that the run's report lacks.
func (h *HeldRejects) Publish() *report.Run {
	r, p := h.run, h.run.Publisher
	r.Handover, p.staged = nil, h.staged
	r.warnings, r.publicWarnings = nil, nil
	r.publish()
	r.Leave()
	return &report.Run{Files: p.published, Removed: p.removed, Warnings: r.warnings, PublicWarnings: r.publicWarnings}
}

// Discard drops the rejects, since another attempt will have its own.
func (h *HeldRejects) Discard() {
	h.run.Publisher.staged = h.staged
	h.run.Leave()
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// noStep is the index of the pipeline as a whole.
const noStep = -1

// Ending is how a run ends early.
type Ending struct {
	Cause  *report.Cause
	Status report.Status
	// inputOnly ends one source, and lets the rest of the run go on as if the input had ended there.
	inputOnly bool
	// publishNothing marks a run that did not end at a known row, so that not even its rejects can be trusted.
	publishNothing bool
}

// Failure returns the ending of a run that fails at a known row. Its rejects are still published.
func Failure(cause *report.Cause) *Ending { return &Ending{Cause: cause, Status: report.Failed} }

// fatal returns the ending of a run that fails and publishes nothing.
func fatal(cause *report.Cause) *Ending {
	return &Ending{Cause: cause, Status: report.Failed, publishNothing: true}
}

// Outcome is how a run stands: what has ended it, if anything has, and what it has warned of.
type Outcome struct {
	// Retried says that a failure which may pass is followed by another attempt, which does the publishing.
	Retried bool

	context  context.Context
	log      *logs.Logger
	pipeline *spec.Pipeline
	params   *Params
	ending   *Ending

	// mu guards the warnings, which come from any goroutine. Each has a public form.
	mu                       sync.Mutex
	warnings, publicWarnings []string
}

// Step describes a step of the pipeline.
func (o *Outcome) Step(step int) *spec.Step { return &o.pipeline.Steps[step] }

func (o *Outcome) stepNames(steps []int) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = o.Step(step).Name
	}
	return names
}

// Ending returns what has ended the run, or nil.
func (o *Outcome) Ending() *Ending { return o.ending }

// PublishesNothing reports whether the run has ended at no known row, so that not even its rejects are published.
func (o *Outcome) PublishesNothing() bool { return o.ending != nil && o.ending.publishNothing }

// healthy reports whether the run is still on its way to publishing everything.
func (o *Outcome) healthy() bool { return o.ending == nil || o.ending.inputOnly }

// Refuse ends a run that is being built, before anything is touched: a parameter is unusable.
func (o *Outcome) Refuse(step int, err error) {
	if o.ending == nil {
		o.ending = fatal(o.cause(report.BadUsage, step, Origin{}, err.Error()))
	}
}

// End records what has ended the run; nil is nothing. The first failure stays the cause, and a later one becomes a
// warning.
func (o *Outcome) End(e *Ending) {
	if e == nil {
		return
	}
	e.publishNothing = e.publishNothing || o.Retried && e.Cause.Transient
	switch first := o.ending; {
	case first == nil, first.inputOnly && !e.inputOnly, first.Status == report.Stopped && e.Status == report.Failed:
		o.ending = e
	case e.Status == report.Failed:
		first.publishNothing = first.publishNothing || e.publishNothing
		if e.Cause.Step != first.Cause.Step || e.Cause.Message != first.Cause.Message {
			o.Logf(logs.Error, noStep, "%s", about(e.Cause.Step, e.Cause.Message))
			o.keepWarning(e.Cause.Step, e.Cause.Message, e.Cause.Public)
		}
	}
}

// EndOnPanic, when deferred, turns a panic into the run's ending.
func (o *Outcome) EndOnPanic() {
	if thrown := recover(); thrown != nil {
		o.End(fatal(o.panicked(thrown)))
	}
}

// Logf logs a message about a step.
func (o *Outcome) Logf(level logs.Level, step int, format string, args ...any) {
	subject := o.pipeline.Name
	if step != noStep {
		subject = o.Step(step).Name
	}
	o.log.Printf(level, subject, format, args...)
}

// Warnf logs a warning about a step, and keeps it for the report.
func (o *Outcome) Warnf(step int, format string, args ...any) {
	message := o.log.Mask(fmt.Sprintf(format, args...))
	o.Logf(logs.Minimal, step, "WARNING: %s", message)
	o.keepWarning(o.Step(step).Name, message, report.Publicf(format, args...))
}

func (o *Outcome) keepWarning(step, message, public string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.warnings = append(o.warnings, about(step, message))
	o.publicWarnings = append(o.publicWarnings, about(step, o.log.Mask(cmp.Or(public, "see the log"))))
}

// about puts the name of a step, if there is one, before a message.
func about(step, message string) string { return strings.TrimPrefix(step+": "+message, ": ") }

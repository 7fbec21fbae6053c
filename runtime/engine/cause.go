package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// InputError is an input that is missing or cannot be understood, with its place if it has one.
type InputError struct {
	Origin
	Message string
	public  string
}

// InputErrorf returns an [InputError]. The line is 0 for the file as a whole.
func InputErrorf(file string, line int64, format string, args ...any) error {
	return &InputError{Origin{file, line}, fmt.Sprintf(format, args...), report.Publicf(format, args...)}
}

func (e *InputError) Error() string { return e.prefix(e.Message) }

func (o Origin) prefix(message string) string {
	switch {
	case o.File == "":
		return message
	case o.Line == 0:
		return o.File + ": " + message
	}
	return fmt.Sprintf("%s, line %d: %s", o.File, o.Line, message)
}

// cause returns a cause whose public form, which an alert may carry off the machine, goes by its kind alone.
func (o *Outcome) cause(kind report.CauseKind, step int, origin Origin, message string) *report.Cause {
	public := kind.Words()
	switch kind {
	case report.Threshold, report.Expectation, report.Interrupted: // made of counts, codes and names
		public = message
	case report.Abort:
		public = cmp.Or(o.wording(step), public)
	}
	return o.publicCause(kind, step, origin, message, public)
}

// publicCause returns a cause that has a public form of its own. If that is empty, the kind's words stand for it.
func (o *Outcome) publicCause(kind report.CauseKind, step int, origin Origin, message, public string) *report.Cause {
	// The texts may be views into a block.
	cause := &report.Cause{
		Kind:    kind,
		File:    strings.Clone(o.log.Mask(origin.File)),
		Line:    origin.Line,
		Message: strings.Clone(o.log.Mask(origin.prefix(message))),
		Public:  strings.Clone(o.log.Mask(origin.prefix(cmp.Or(public, kind.Words())))),
	}
	if step != noStep {
		cause.Step = o.Step(step).Name
	}
	return cause
}

// wording returns a step's [spec.Step.Wording] with its parameters filled in, and no field of a row.
func (o *Outcome) wording(step int) string {
	return o.log.Mask(o.params.expandKnown(o.Step(step).Wording))
}

// causeOf sorts an error: an InputError is bad input, and any other is of the given kind.
func (o *Outcome) causeOf(step int, err error, kind report.CauseKind) *report.Cause {
	if done := o.context.Err(); done != nil && errors.Is(err, done) {
		return o.interruption()
	}
	if storage.IsFault(err) {
		kind = report.System
	} else if input, ok := errors.AsType[*InputError](err); ok {
		return o.publicCause(report.BadInput, step, input.Origin, input.Message, input.public)
	}
	cause := o.publicCause(kind, step, Origin{}, err.Error(), report.Public(err))
	cause.Transient = storage.MayPass(err) || kind == report.System && step != noStep && o.Step(step).Transient
	return cause
}

// EndingBy returns the ending for an error of a source or a target, which an interruption may have brought about.
// Only bad input ends a run at a known row.
func (o *Outcome) EndingBy(step int, err error, kind report.CauseKind) *Ending {
	if o.context.Err() != nil {
		return fatal(o.interruption())
	}
	cause := o.causeOf(step, err, kind)
	if cause.Kind == report.BadInput {
		return Failure(cause)
	}
	return fatal(cause)
}

// FatalBy is [Outcome.EndingBy] for an error that leaves no output whole, whatever its kind.
func (o *Outcome) FatalBy(step int, err error) *Ending {
	return fatal(o.EndingBy(step, err, report.System).Cause)
}

func (o *Outcome) interruption() *report.Cause {
	reason := cmp.Or(context.Cause(o.context), context.Canceled)
	cause := o.cause(report.Interrupted, noStep, Origin{}, fmt.Sprint("interrupted: ", reason))
	cause.Transient = true
	return cause
}

func (o *Outcome) panicked(thrown any) *report.Cause {
	message := fmt.Sprintf("internal error, which is a fault in Sluice: %v\n%s", thrown, debug.Stack())
	return o.cause(report.Panic, noStep, Origin{}, strings.TrimSpace(message))
}

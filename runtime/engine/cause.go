package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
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

// ending is how a run ends early.
type ending struct {
	cause  *report.Cause
	status report.Status
	// inputOnly ends one source, and lets the rest of the run go on as if the input had ended there.
	inputOnly bool
	// torn marks a run that did not end at a known row, so that not even its rejects are published.
	torn bool
}

func failure(cause *report.Cause) *ending { return &ending{cause: cause, status: report.Failed} }

func tornBy(cause *report.Cause) *ending {
	return &ending{cause: cause, status: report.Failed, torn: true}
}

// noStep is the index of the pipeline as a whole.
const noStep = -1

func (r *Run) cause(kind report.CauseKind, step int, origin Origin, message string) *report.Cause {
	// The texts may be views into a block.
	cause := &report.Cause{
		Kind:    kind,
		File:    strings.Clone(r.Log.Mask(origin.File)),
		Line:    origin.Line,
		Message: strings.Clone(r.Log.Mask(origin.prefix(message))),
		Public:  strings.Clone(r.Log.Mask(origin.prefix(r.usualPublic(kind, step, message)))),
	}
	if step != noStep {
		cause.Step = r.steps[step].Name
	}
	return cause
}

// causeOf sorts an error: an InputError is bad input, and any other is of the given kind.
func (r *Run) causeOf(step int, err error, kind report.CauseKind) *report.Cause {
	if done := r.Context.Err(); done != nil && errors.Is(err, done) {
		return r.interruption()
	}
	if storage.IsFault(err) {
		kind = report.System
	} else if damage, ok := errors.AsType[*exchange.DamageError](err); ok {
		return r.cause(report.BadInput, step, Origin{}, damage.Error())
	} else if input, ok := errors.AsType[*InputError](err); ok {
		return r.publicCause(report.BadInput, step, input.Origin, input.Message, input.public)
	}
	cause := r.publicCause(kind, step, Origin{}, err.Error(), report.Public(err))
	cause.Transient = storage.MayPass(err) || kind == report.System && step != noStep && r.steps[step].Transient
	return cause
}

// causeUnlessInterrupted is causeOf for an error that an interruption may have brought about.
func (r *Run) causeUnlessInterrupted(step int, err error, kind report.CauseKind) *report.Cause {
	if r.Context.Err() != nil {
		return r.interruption()
	}
	return r.causeOf(step, err, kind)
}

// endingBy returns the ending for an error of a source or a target. Only bad input ends a run at a known row.
func (r *Run) endingBy(step int, err error, kind report.CauseKind) *ending {
	cause := r.causeUnlessInterrupted(step, err, kind)
	return &ending{cause: cause, status: report.Failed, torn: cause.Kind != report.BadInput}
}

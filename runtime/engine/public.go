package engine

import (
	"cmp"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// publicCause is [Run.cause] for a message that has a public form of its own, which may be empty.
func (r *Run) publicCause(kind report.CauseKind, step int, origin Origin, message, public string) *report.Cause {
	cause := r.cause(kind, step, origin, message)
	if public != "" {
		cause.Public = r.Log.Mask(origin.prefix(public))
	}
	return cause
}

// usualPublic returns the public form of a message by its kind alone.
func (r *Run) usualPublic(kind report.CauseKind, step int, message string) string {
	switch kind {
	case report.Threshold, report.Expectation, report.Interrupted: // made of counts, codes and names
		return message
	case report.Abort:
		return cmp.Or(r.wording(step), kind.Words())
	}
	return kind.Words()
}

// wording returns a step's [spec.Step.Wording] with its parameters filled in, and no field of a row.
func (r *Run) wording(step int) string { return r.Log.Mask(r.expandParams(r.steps[step].Wording)) }

// expandParams leaves the names that differ from row to row as they are.
func (r *Run) expandParams(template string) string {
	return spec.Expand(template, func(name string) string {
		if text, known := r.params[name]; known {
			return text
		}
		return "${" + name + "}"
	})
}

// appendPublic names a fault by its field and its code.
func (f *fault) appendPublic(dst []byte) []byte {
	return append(dst, cmp.Or(f.field, "the row")+" is bad ["+f.code+"]"...)
}

// keepWarning adds a warning to the report. Its subject, if it has one, is a step.
func (r *Run) keepWarning(subject, message, public string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	public = r.Log.Mask(cmp.Or(public, "see the log"))
	r.warnings = append(r.warnings, strings.TrimPrefix(subject+": "+message, ": "))
	r.publicWarnings = append(r.publicWarnings, strings.TrimPrefix(subject+": "+public, ": "))
}

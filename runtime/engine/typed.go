package engine

import (
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// These methods give parameters to expressions. Every parameter was checked against its type when the run started.

func checked[T any](v T, _ value.Fault) T { return v }

// IntParam returns a parameter of type int.
func (r *Run) IntParam(name string) int64 { return checked(value.ParseInt(r.Param(name), nil)) }

// FloatParam returns a parameter of type float.
func (r *Run) FloatParam(name string) float64 { return checked(value.ParseFloat(r.Param(name), nil)) }

// BoolParam returns a parameter of type bool.
func (r *Run) BoolParam(name string) bool { return checked(value.ParseBool(r.Param(name))) }

// DateParam returns a parameter of type date.
func (r *Run) DateParam(name string) int64 { return checked(value.ParseDate(r.Param(name), nil)) }

// TimestampParam returns a parameter of type timestamp.
func (r *Run) TimestampParam(name string) int64 {
	return checked(value.ParseTimestamp(r.Param(name), nil, r.pipeline.Zone))
}

// BytesParam returns a parameter of type bytes.
func (r *Run) BytesParam(name string) string {
	return checked(value.ParseBytes(new(value.Arena), r.Param(name)))
}

// DecimalParam returns a parameter of a decimal type.
func (r *Run) DecimalParam(name string, scale int) value.Int128 {
	return checked(value.ParseDecimal(r.Param(name), nil, spec.MaxDigits, scale))
}

// Zone returns the time zone of the definition; nil is UTC.
func (r *Run) Zone() *value.Zone { return r.pipeline.Zone }

// Instant returns the time at which the run started, as a timestamp.
func (r *Run) Instant() int64 { return r.Now.UnixMicro() }

// CopyCount is [Run.Copies] as a value of the language.
func (r *Run) CopyCount(step int) int64 { return int64(r.Copies(step)) }

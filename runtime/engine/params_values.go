package engine

import (
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Text returns the value of a parameter, or of a built-in such as run.date.
func (ps *Params) Text(name string) string { return ps.texts[name] }

// Expand replaces each ${name} of a template with its value.
func (ps *Params) Expand(template string) string { return spec.Expand(template, ps.Text) }

// expandKnown is Expand for a template that may also have names which differ from row to row. It leaves those.
func (ps *Params) expandKnown(template string) string {
	return spec.Expand(template, func(name string) string {
		if text, known := ps.texts[name]; known {
			return text
		}
		return "${" + name + "}"
	})
}

// checked drops the fault of a parser. Every parameter was checked against its type when it was bound.
func checked[T any](v T, _ value.Fault) T { return v }

// Int returns a parameter of type int.
func (ps *Params) Int(name string) int64 { return checked(value.ParseInt(ps.Text(name), nil)) }

// Float returns a parameter of type float.
func (ps *Params) Float(name string) float64 { return checked(value.ParseFloat(ps.Text(name), nil)) }

// Bool returns a parameter of type bool.
func (ps *Params) Bool(name string) bool { return checked(value.ParseBool(ps.Text(name))) }

// Date returns a parameter of type date.
func (ps *Params) Date(name string) int64 { return checked(value.ParseDate(ps.Text(name), nil)) }

// Timestamp returns a parameter of type timestamp.
func (ps *Params) Timestamp(name string) int64 {
	return checked(value.ParseTimestamp(ps.Text(name), nil, ps.Zone))
}

// Bytes returns a parameter of type bytes.
func (ps *Params) Bytes(name string) string {
	return checked(value.ParseBytes(new(value.Arena), ps.Text(name)))
}

// Decimal returns a parameter of a decimal type.
func (ps *Params) Decimal(name string, scale int) value.Int128 {
	return checked(value.ParseDecimal(ps.Text(name), nil, spec.MaxDigits, scale))
}

// Now returns the time at which the run started, as a timestamp.
func (ps *Params) Now() int64 { return ps.now.UnixMicro() }

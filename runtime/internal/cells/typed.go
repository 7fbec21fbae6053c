package cells

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Typed prepares fields for the numbers and dates that a format marks as such. Those have one spelling, whatever marks
// and formats are declared for text.
func Typed(fields []spec.Field, zone *value.Zone) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Format, fields[i].Marks = "", spec.Marks{}
	}
	return Compile(fields, spec.Marks{Decimal: "."}, zone, false)
}

// Typed is the function [Typed] for one field.
func (f *Field) Typed() Field {
	typed := Typed([]spec.Field{f.Field}, f.Zone)[0]
	typed.index = f.index
	return typed
}

// IsNumber reports whether the field is an int, a float or a decimal.
func (f *Field) IsNumber() bool {
	kind := f.Type.Kind
	return kind == spec.Int || kind == spec.Float || kind == spec.Decimal
}

// IsTime reports whether the field is a date or a timestamp.
func (f *Field) IsTime() bool { return f.Type.Kind == spec.Date || f.Type.Kind == spec.Timestamp }

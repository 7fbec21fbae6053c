package cells

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// noPoint is a decimal mark that no UTF-8 text holds. With it, the fast parsers read only whole numbers.
const noPoint = 0xFF

// Plain reports whether the fast parsers of numbers apply to the field.
func (f *Field) Plain() bool { return f.Notation.Mask == nil }

// Point returns the decimal mark for the fast parsers.
func (f *Field) Point() byte {
	if !f.Notation.Declared() && !f.holdsPlaces() {
		return noPoint
	}
	point, _ := f.Notation.Point()
	return point
}

// Unseen returns the conventions that the field's numbers have yet to show a block's worker. A number that shows one
// must go through [Field.Read]. There are none if the marks are declared, or once the decimal point is sure.
func (f *Field) Unseen(b *engine.Block) value.Convention {
	if !f.holdsPlaces() || f.Notation.Declared() || b.Shown(f.index)&value.SurePoint != 0 {
		return 0
	}
	return (value.DecimalPoint | value.SurePoint | value.PaddedPoint | value.FewPlaces) &^ b.Shown(f.index)
}

func (f *Field) holdsPlaces() bool { return f.Type.Kind == spec.Float || f.Type.Scale > 0 }

// conventions returns those that a value shows, if the definition leaves them open.
func (f *Field) conventions(text string) value.Convention {
	switch {
	case f.IsTime() && f.Format == "":
		return value.DateConvention(text)
	case !f.IsNumber() || f.Notation.Declared():
		return 0
	case value.RejectsThreePlaces(f.Type, f.Spelling):
		return value.ShortNumberConventions(text)
	}
	return value.NumberConventions(text)
}

package cells

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// NoPoint is a decimal mark that no UTF-8 text holds. With it, the fast parsers read only whole numbers.
const NoPoint = 0xFF

// Plain reports whether the fast parsers of numbers apply to the field.
func (f *Field) Plain() bool { return f.Notation.Mask == nil }

// Point returns the decimal mark for the fast parsers of a block's worker. Where none is declared, it is [NoPoint]
// until a getter of the field has met a decimal point, since the block must be shown the first.
func (f *Field) Point(b *engine.Block) byte {
	point, _ := f.Notation.Point()
	if f.Notation.Declared() || f.holdsPlaces() && b.Shown(f.index)&value.DecimalPoint != 0 {
		return point
	}
	return NoPoint
}

func (f *Field) holdsPlaces() bool { return f.Type.Kind == spec.Float || f.Type.Scale > 0 }

// convention returns the one that a value shows, if the definition leaves that open.
func (f *Field) convention(text string) value.Convention {
	switch {
	case f.IsNumber() && !f.Notation.Declared():
		return value.NumberConvention(text)
	case f.IsTime() && f.Format == "":
		return value.DateConvention(text)
	}
	return 0
}

package cells

import (
	"strings"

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

// ShowsAny reports whether a number that a fast parser accepts may show one of some conventions. It is quick for
// those that can keep a column in doubt to its end: whole ones, and those such as 12.345.
func ShowsAny(number string, unseen value.Convention) bool {
	switch n := len(number); {
	case n >= len("1.500") && n <= len("123.500") && number[n-4] == '.' && number[0] > '0':
		return unseen&value.DecimalPoint != 0 || unseen&value.PaddedPoint != 0 && number[n-1] == '0'
	case strings.IndexByte(number, '.') < 0:
		return unseen&value.FewPlaces != 0 && number != "0"
	}
	return value.NumberConventions(number)&unseen != 0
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

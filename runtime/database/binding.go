package database

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// binding is a field, and how it gets its values from a column of a result.
type binding struct {
	cells.Field
	// place is the index of the column.
	place  int
	padded bool
	strays strays
	// same is the kind of cell that is the field's value as it stands. It is Null if there is none.
	same driver.Kind
	// typed says that no mark, format or null_if of the field applies to a cell that is a number.
	typed bool
}

var sameKinds = map[spec.Kind]driver.Kind{
	spec.Int: driver.Int, spec.Date: driver.Date, spec.Timestamp: driver.Timestamp,
}

func (f *binding) bind(place int, column *driver.Column) {
	f.place, f.padded = place, column.Padded
	if !textual(column.Kind) && f.Format == "" {
		f.Field = f.Typed()
		f.typed = f.Direct()
	}
	switch kind := f.Type.Kind; {
	case kind == spec.String:
		if len(f.NullIf) == 0 && !f.padded && (f.Trim == spec.TrimBare || f.Trim == spec.TrimNone) {
			f.same = driver.String
		}
	case kind == spec.Bytes:
		if len(f.NullIf) == 0 {
			f.same = driver.Bytes
		}
	case f.Direct() && f.Format == "":
		f.same = sameKinds[kind]
	}
}

// powers holds those of ten that both an int and a float hold.
var powers = func() (p [19]int64) {
	for n := range p {
		p[n] = value.Narrow(value.Pow10(n))
	}
	return p
}()

// convert puts a number in a place of a column, if it is sure that the number's text would give the same.
func (f *binding) convert(cell driver.Cell, into *format.Column, at int) (ok bool) {
	switch into.Kind {
	case format.Decimal:
		into.Ints[at], ok = f.unscaled(cell)
	case format.Wide:
		var v int64
		v, ok = f.unscaled(cell)
		into.Wides[at] = value.Widen(v)
	case format.Float:
		if cell.Kind == driver.Float {
			into.Floats[at], ok = cell.Float(), math.Abs(cell.Float()) <= math.MaxFloat64
		} else {
			into.Floats[at], ok = float64(cell.Number), cell.Kind == driver.Int && fitsFloat(cell.Number)
		}
	case format.Bool:
		into.Bools[at], ok = cell.Number == 1, cell.Kind == driver.Int && cell.Number&^1 == 0
	}
	return ok
}

func fitsFloat(n int64) bool {
	const most = 1 << 53
	return -most <= n && n <= most
}

// unscaled returns a number at the scale of the field, if that is exact and has few digits.
func (f *binding) unscaled(cell driver.Cell) (int64, bool) {
	digits, scale := min(f.Type.Precision, len(powers)-1), f.Type.Scale
	switch {
	case scale > digits:
	case cell.Kind == driver.Int:
		limit := powers[digits-scale]
		return cell.Number * powers[scale], -limit < cell.Number && cell.Number < limit
	case cell.Kind == driver.Float:
		// Two numbers of so few digits never share a float, so one that reads back as it is its shortest text.
		unit := float64(powers[scale])
		n := math.RoundToEven(cell.Float() * unit)
		return int64(n), math.Abs(n) < float64(powers[min(digits, value.FloatDigits)]) && n/unit == cell.Float()
	}
	return 0, false
}

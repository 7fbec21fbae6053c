package driver

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Value is a value on its way to a database. Its kind says which fields count.
type Value struct {
	// Text is a string, or bytes.
	Text string
	// Number is a decimal, or holds any other value in Lo: a float by its bits, a bool as 0 or 1.
	Number value.Int128
	Kind   Kind
	Scale  uint8
}

// Kind is [spec.Kind] in one byte, with a kind for null.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	String
	Int
	Float
	Decimal
	Bool
	Date
	Timestamp
	Bytes
)

// Second is a second, as timestamps count.
const Second = 1_000_000

// Whole returns a value of a kind that is counted in an int64.
func Whole(kind Kind, v int64) Value { return Value{Kind: kind, Number: value.Widen(v)} }

// FloatValue returns a float.
func FloatValue(v float64) Value { return Whole(Float, int64(math.Float64bits(v))) }

// Int returns an int, a bool, a date or a timestamp.
func (v *Value) Int() int64 { return int64(v.Number.Lo) }

// Float returns a float.
func (v *Value) Float() float64 { return math.Float64frombits(v.Number.Lo) }

// AppendText appends the default text of a value. A null has none.
func (v *Value) AppendText(dst []byte, zone *value.Zone) []byte {
	switch v.Kind {
	case Int:
		return value.AppendInt(dst, v.Int())
	case Float:
		return value.AppendFloat(dst, v.Float())
	case Decimal:
		return value.AppendWide(dst, v.Number, int(v.Scale))
	case Bool:
		return value.AppendBool(dst, v.Int() != 0)
	case Date:
		return value.AppendDate(dst, v.Int())
	case Timestamp:
		return value.AppendTimestamp(dst, v.Int(), zone)
	case Bytes:
		return value.AppendBytes(dst, v.Text)
	default:
		return append(dst, v.Text...)
	}
}

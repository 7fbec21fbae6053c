package cells

import (
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Append appends the text of a value that is not null, with the field's marks and format.
func (f *Field) Append(dst []byte, from *format.Column, at int) []byte {
	switch from.Kind {
	case format.Bytes:
		return value.AppendBytes(dst, from.Texts[at])
	case format.Int:
		return f.Notation.AppendInt(dst, from.Ints[at])
	case format.Decimal:
		return f.Notation.AppendWide(dst, value.Widen(from.Ints[at]), f.Type.Scale)
	case format.Wide:
		return f.Notation.AppendWide(dst, from.Wides[at], f.Type.Scale)
	case format.Float:
		return f.Notation.AppendFloat(dst, from.Floats[at])
	case format.Bool:
		return value.AppendBool(dst, from.Bools[at])
	case format.Date:
		return f.Mask.AppendDate(dst, from.Ints[at])
	case format.Timestamp:
		return f.Mask.AppendTimestamp(dst, from.Ints[at], f.Zone)
	}
	return append(dst, from.Texts[at]...)
}

// AppendPlain is [Field.Append] for a field that has no marks and no format. It is faster.
func (f *Field) AppendPlain(dst []byte, from *format.Column, at int) []byte {
	switch from.Kind {
	case format.Int:
		return value.AppendInt(dst, from.Ints[at])
	case format.Decimal:
		return value.AppendDecimal(dst, from.Ints[at], f.Type.Scale)
	case format.Wide:
		return value.AppendWide(dst, from.Wides[at], f.Type.Scale)
	case format.Float:
		return value.AppendFloat(dst, from.Floats[at])
	case format.Date:
		return value.AppendDate(dst, from.Ints[at])
	case format.Timestamp:
		return value.AppendTimestamp(dst, from.Ints[at], f.Zone)
	}
	return f.Append(dst, from, at)
}

package cells

import (
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// ReadUsual is a quick try before [Field.Read], for a text that has nothing around it and the usual spelling of its
// type, and whose decimal mark is point. It reports whether it has read the value, and may spoil the place if not.
// It reads no strings or bytes, no number that shows one of the unseen conventions, and notes no fault.
func (f *Field) ReadUsual(text string, point byte, unseen value.Convention, into *format.Column, at int) (ok bool) {
	switch into.Kind {
	case format.Int:
		into.Ints[at], ok = value.FastInt(text)
	case format.Decimal:
		into.Ints[at], ok = value.FastDecimal(text, point, f.Type.Precision, f.Type.Scale)
		ok = ok && !f.doubts(text, unseen)
	case format.Wide:
		var v int64
		v, ok = value.FastDecimal(text, point, f.Type.Precision, f.Type.Scale)
		into.Wides[at], ok = value.Widen(v), ok && !f.doubts(text, unseen)
	case format.Float:
		into.Floats[at], ok = value.FastFloat(text, point)
		ok = ok && !f.doubts(text, unseen)
	case format.Date:
		into.Ints[at], ok = f.UsualDate(text)
	case format.Timestamp:
		into.Ints[at], ok = f.UsualTimestamp(text)
	case format.Bool:
		var fault value.Fault
		into.Bools[at], fault = value.ParseBool(text)
		ok = fault == value.OK && len(f.NullIf) == 0
	}
	into.SetNull(at, false)
	return ok && f.direct && f.Plain()
}

func (f *Field) doubts(text string, unseen value.Convention) bool {
	return f.Notation.DoubtPoint && f.Notation.Doubtful(text) || unseen != 0 && ShowsAny(text, unseen)
}

// UsualDate reads a date in the field's format, or else as ISO 8601.
func (f *Field) UsualDate(text string) (int64, bool) {
	if f.Mask == nil {
		return value.FastDate(text)
	}
	v, fault := value.ParseDate(text, f.Mask)
	return v, fault == value.OK
}

// UsualTimestamp reads a timestamp in the field's format, or else as ISO 8601.
func (f *Field) UsualTimestamp(text string) (int64, bool) {
	if f.Mask == nil {
		return value.FastTimestampIn(text, f.Zone)
	}
	v, fault := value.ParseTimestamp(text, f.Mask, f.Zone)
	return v, fault == value.OK
}

// Package cells turns the text of a cell into a field's value. It is the path that every reader falls back on: it
// trims, applies null_if, default and required, and notes a fault on the block.
package cells

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Cell is a value as a file has it. Its zero value is null.
type Cell struct {
	Text string
	// Quoted says that white space around the text is part of it, unless the field asks for a trim.
	Quoted bool
	// KeepEmpty says that empty text is a string and not a null.
	KeepEmpty bool
}

// Exact returns a cell for a format that marks strings and nulls itself.
func Exact(text string) Cell { return Cell{Text: text, Quoted: true, KeepEmpty: true} }

// Field reads the cells of one field. Goroutines may share it.
//
// Each getter returns the value and whether it is null. A fault gives a null, and a null has the zero value.
type Field struct {
	spec.Field
	Notation value.Notation
	// Mask is the format of a date or timestamp, if it has one.
	Mask *value.DateMask
	Zone *value.Zone

	// dates is Mask, but also holds the spelling of a field that has no format.
	dates *value.DateMask
	// index is the field's place among those of its step.
	index  int
	direct bool
}

// Compile prepares fields, whose formats the compiler has checked. DoubtPoint is that of [value.Notation].
func Compile(fields []spec.Field, marks spec.Marks, zone *value.Zone, doubtPoint bool) []Field {
	compiled := make([]Field, len(fields))
	for i, field := range fields {
		f := Field{Field: field, Zone: zone, index: i}
		own := cmp.Or(field.Marks, marks)
		f.Notation = value.Notation{Decimal: own.Decimal, Grouping: own.Grouping, ExtraDigits: field.Spelling.ExtraDigits}
		f.Notation.DoubtPoint = doubtPoint && own == spec.Marks{}
		switch {
		case f.IsTime():
			f.dates = value.MustDates(field.Format, field.Spelling)
			if field.Format != "" {
				f.Mask = f.dates
			}
		case f.IsNumber() && field.Format != "":
			f.Notation.Mask = value.MustNumberMask(field.Format)
		}
		f.direct = !slices.ContainsFunc(f.NullIf, f.mayBeValue)
		compiled[i] = f
	}
	return compiled
}

// Direct reports whether a number, date or timestamp that a parser accepts is the field's value: no null_if is one.
func (f *Field) Direct() bool { return f.direct }

// mayBeValue reports whether a parser might accept a text, however the reader spells its values.
func (f *Field) mayBeValue(text string) bool {
	if !f.IsTime() {
		return strings.ContainsAny(text, "0123456789")
	}
	_, asDeclared := value.ParseTimestamp(text, f.dates, f.Zone)
	if f.Type.Kind == spec.Date {
		_, asDeclared = value.ParseDate(text, f.dates)
	}
	_, asTyped := value.ParseTimestamp(text, nil, nil)
	return asDeclared == value.OK || asTyped == value.OK
}

// Missing is for a reader that meets a null and has no text for it. It notes the fault if the field is required and
// has no default.
func (f *Field) Missing(b *engine.Block) {
	if f.Required && f.Default == nil {
		b.FaultIn(f.Name, "REQUIRED", "is empty, but is required")
	}
}

func (f *Field) isNullText(text string) bool { return slices.Contains(f.NullIf, text) }

// String reads a string.
func (f *Field) String(b *engine.Block, c Cell) (string, bool) {
	text := c.Text
	switch {
	case f.Trim == spec.TrimBoth, f.Trim == spec.TrimBare && !c.Quoted:
		text = value.Trim(text)
	case f.Trim == spec.TrimLeft:
		text = value.TrimLeft(text)
	case f.Trim == spec.TrimRight:
		text = value.TrimRight(text)
	}
	switch {
	case (text != "" || c.KeepEmpty) && !f.isNullText(text):
		return text, false
	case f.Default != nil:
		return *f.Default, false
	}
	f.Missing(b)
	return "", true
}

// read parses a cell of any other type. The parser uses the declared marks and format only if asked to.
func read[T any](f *Field, b *engine.Block, c Cell, parse func(f *Field, text string, declared bool) (T, value.Fault)) (T, bool) {
	var (
		v     T
		fault value.Fault
	)
	text := c.Text
	switch trimmed := value.Trim(text); {
	case trimmed != "" && !f.isNullText(trimmed):
		v, fault = parse(f, text, true)
		if fault.ShowsConvention() {
			b.Show(f.index, f.Name, f.convention(trimmed))
		}
	case f.Default != nil:
		// A default may be spelled as the file would, or as the language does.
		text = *f.Default
		if v, fault = parse(f, text, true); fault != value.OK {
			v, fault = parse(f, text, false)
		}
	default:
		f.Missing(b)
		return v, true
	}
	if fault != value.OK {
		b.Fault(f.Name, fault.Code(), text, fault.OnField(text))
	}
	return v, fault != value.OK
}

func (f *Field) notation(declared bool) *value.Notation {
	if declared {
		return &f.Notation
	}
	return nil
}

func (f *Field) mask(declared bool) *value.DateMask {
	if declared {
		return f.dates
	}
	return nil
}

// unpadded gives the fast parsers a second try at a number that follows a space, as all do in some files.
func (f *Field) unpadded(text string) (bare string, point byte, ok bool) {
	if !strings.HasPrefix(text, " ") {
		return "", 0, false
	}
	bare = value.Trim(text)
	point, ok = f.Notation.Point()
	return bare, point, ok && f.holdsPlaces() && !f.Notation.Doubtful(bare)
}

// Int reads an int.
func (f *Field) Int(b *engine.Block, c Cell) (int64, bool) {
	return read(f, b, c, func(f *Field, text string, declared bool) (int64, value.Fault) {
		if v, ok := value.FastInt(value.Trim(text)); ok && f.Notation.Mask == nil {
			return v, value.OK
		}
		return value.ParseInt(text, f.notation(declared))
	})
}

// Float reads a float.
func (f *Field) Float(b *engine.Block, c Cell) (float64, bool) {
	return read(f, b, c, func(f *Field, text string, declared bool) (float64, value.Fault) {
		return value.ParseFloat(text, f.notation(declared))
	})
}

// Decimal reads a decimal of up to 18 digits.
func (f *Field) Decimal(b *engine.Block, c Cell) (int64, bool) {
	v, null := f.Wide(b, c)
	return value.Narrow(v), null
}

// Wide reads a decimal of any precision.
func (f *Field) Wide(b *engine.Block, c Cell) (value.Int128, bool) {
	return read(f, b, c, func(f *Field, text string, declared bool) (value.Int128, value.Fault) {
		if bare, point, ok := f.unpadded(text); ok {
			if v, ok := value.FastDecimal(bare, point, f.Type.Precision, f.Type.Scale); ok {
				return value.Widen(v), value.OK
			}
		}
		return value.ParseDecimal(text, f.notation(declared), f.Type.Precision, f.Type.Scale)
	})
}

// Bool reads a bool.
func (f *Field) Bool(b *engine.Block, c Cell) (v, null bool) {
	return read(f, b, c, func(_ *Field, text string, _ bool) (bool, value.Fault) { return value.ParseBool(text) })
}

// Date reads a date.
func (f *Field) Date(b *engine.Block, c Cell) (int64, bool) {
	return read(f, b, c, func(f *Field, text string, declared bool) (int64, value.Fault) {
		if v, ok := value.FastDate(value.Trim(text)); ok && f.Mask == nil {
			return v, value.OK
		}
		return value.ParseDate(text, f.mask(declared))
	})
}

// Timestamp reads a timestamp.
func (f *Field) Timestamp(b *engine.Block, c Cell) (int64, bool) {
	return read(f, b, c, func(f *Field, text string, declared bool) (int64, value.Fault) {
		return value.ParseTimestamp(text, f.mask(declared), f.Zone)
	})
}

// Bytes reads bytes. They last until the block is committed.
func (f *Field) Bytes(b *engine.Block, c Cell) (string, bool) {
	return read(f, b, c, func(_ *Field, text string, _ bool) (string, value.Fault) { return value.ParseBytes(&b.Text, text) })
}

// Check notes the fault, if any, that the field's getter would.
func (f *Field) Check(b *engine.Block, c Cell) {
	switch f.Type.Kind {
	case spec.String:
		f.String(b, c)
	case spec.Int:
		f.Int(b, c)
	case spec.Float:
		f.Float(b, c)
	case spec.Decimal:
		f.Wide(b, c)
	case spec.Bool:
		f.Bool(b, c)
	case spec.Date:
		f.Date(b, c)
	case spec.Timestamp:
		f.Timestamp(b, c)
	case spec.Bytes:
		f.Bytes(b, c)
	}
}

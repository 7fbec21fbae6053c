package json

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Encoder is a worker's handle on a [Writer]. A row is one call for each field, in order, and then End. Each call
// takes the index of the field, its value, and whether that is null.
type Encoder struct {
	out outputs.Buffer
	layout
	fields []cells.Field
	// starts holds where each field of the current row starts in the buffer.
	starts  []int
	scratch []byte
	// unwritable is a field that held something other than text in this block.
	unwritable *cells.Field
}

// Route gives the values that fill the holes of the path, before a row.
func (e *Encoder) Route(values ...string) { e.out.Route(values...) }

// begin writes a field's key, and reports whether its value is still to be written.
func (e *Encoder) begin(k int, null bool) bool {
	e.starts[k] = len(e.out.Bytes)
	if e.out.Bytes = append(e.out.Bytes, e.leads[k]...); null {
		e.out.Bytes = append(e.out.Bytes, "null"...)
	}
	return !null
}

// String writes a string.
func (e *Encoder) String(k int, v string, null bool) {
	if e.begin(k, null) {
		var valid bool
		if e.out.Bytes, valid = appendString(e.out.Bytes, v); !valid {
			e.unwritable = &e.fields[k]
		}
	}
}

// Bytes writes bytes, as a string that spells them.
func (e *Encoder) Bytes(k int, v string, null bool) {
	if e.begin(k, null) {
		e.out.Bytes = append(value.AppendBytes(append(e.out.Bytes, `"\`...), v), '"')
	}
}

// Int writes an int.
func (e *Encoder) Int(k int, v int64, null bool) {
	switch f := &e.fields[k]; {
	case !e.begin(k, null):
	case f.Format == "":
		e.out.Bytes = value.AppendInt(e.out.Bytes, v)
	default:
		e.writeMasked(f.Notation.AppendInt(e.scratch, v))
	}
}

// Float writes a float.
func (e *Encoder) Float(k int, v float64, null bool) {
	switch f := &e.fields[k]; {
	case !e.begin(k, null):
	case f.Format == "":
		e.out.Bytes = value.AppendFloat(e.out.Bytes, v)
	default:
		e.writeMasked(f.Notation.AppendFloat(e.scratch, v))
	}
}

// Decimal writes a decimal of up to 18 digits.
func (e *Encoder) Decimal(k int, v int64, null bool) {
	if f := &e.fields[k]; f.Format != "" {
		e.Wide(k, value.Widen(v), null)
	} else if e.begin(k, null) {
		e.out.Bytes = value.AppendDecimal(e.out.Bytes, v, f.Type.Scale)
	}
}

// Wide writes a decimal of over 18 digits.
func (e *Encoder) Wide(k int, v value.Int128, null bool) {
	switch f := &e.fields[k]; {
	case !e.begin(k, null):
	case f.Format == "":
		e.out.Bytes = value.AppendWide(e.out.Bytes, v, f.Type.Scale)
	default:
		e.writeMasked(f.Notation.AppendWide(e.scratch, v, f.Type.Scale))
	}
}

// Bool writes a bool.
func (e *Encoder) Bool(k int, v, null bool) {
	if e.begin(k, null) {
		e.out.Bytes = value.AppendBool(e.out.Bytes, v)
	}
}

// Date writes a date.
func (e *Encoder) Date(k int, v int64, null bool) {
	switch f := &e.fields[k]; {
	case !e.begin(k, null):
	case f.Format == "":
		e.out.Bytes = append(value.AppendDate(append(e.out.Bytes, '"'), v), '"')
	default:
		e.writeMasked(f.Mask.AppendDate(e.scratch, v))
	}
}

// Timestamp writes a timestamp, by default as RFC 3339 does.
func (e *Encoder) Timestamp(k int, v int64, null bool) {
	switch f := &e.fields[k]; {
	case !e.begin(k, null):
	case f.Format == "":
		e.out.Bytes = append(value.AppendRFC3339(append(e.out.Bytes, '"'), v, f.Zone), '"')
	default:
		e.writeMasked(f.Mask.AppendTimestamp(e.scratch, v, f.Zone))
	}
}

// writeMasked writes a value that was spelled into the scratch buffer.
func (e *Encoder) writeMasked(text []byte) {
	e.scratch = text[:0]
	e.out.Bytes, _ = appendString(e.out.Bytes, value.View(text))
}

// End finishes a row.
func (e *Encoder) End() {
	if e.order != nil {
		e.starts[len(e.fields)] = len(e.out.Bytes)
		row := e.scratch
		for _, k := range e.order {
			row = append(row, e.out.Bytes[e.starts[k]:e.starts[k+1]]...)
		}
		copy(e.out.Bytes[e.starts[0]:], row)
		e.scratch = row[:0]
	}
	e.out.Bytes = append(e.out.Bytes, e.tail...)
	e.out.Rows++
}

// appendString appends a text in quotes, and reports whether it was valid UTF-8.
func appendString(dst []byte, text string) (_ []byte, valid bool) {
	at := len(dst) + 1
	dst = append(append(append(dst, '"'), text...), "\"       "...)
	// The copy is checked a word at a time, up to the closing quote. Most texts need nothing more.
	end := at + len(text)
	if plainEnd(value.View(dst[:end+1]), at) == end {
		return dst[:end+1], true
	}

	dst = dst[:at]
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if letter := strings.IndexByte(escapedBytes, c); letter >= 0 {
			dst = append(dst, '\\', escapeLetters[letter])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(dst, '"'), utf8.ValidString(text)
}

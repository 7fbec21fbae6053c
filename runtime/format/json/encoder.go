package json

import (
	"math"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// encoder is the [format.Encoder] of a [Writer]. It makes the texts of a batch a column at a time, and then has a
// kernel join them into rows.
type encoder struct {
	out outputs.Buffer
	layout
	fields []cells.Field
	// columns and shorts are in the order of the object.
	columns []scan.Cells
	shorts  [][format.BatchRows]value.Short
	// scratch holds the other texts of the batch that are not the values themselves.
	scratch []byte
	// unwritable is a field that held something other than text in this block.
	unwritable *cells.Field
}

func newEncoder(l layout, fields []cells.Field) *encoder {
	e := &encoder{layout: l, fields: fields, shorts: make([][format.BatchRows]value.Short, len(fields))}
	for _, lead := range l.leads {
		e.columns = append(e.columns, scan.Cells{Lead: lead, Texts: new([format.BatchRows]string)})
	}
	return e
}

func (e *encoder) Encode(batch *format.Batch) {
	e.scratch = e.scratch[:0]
	for i, k := range e.order {
		e.formatColumn(&e.columns[i], &e.shorts[i], &e.fields[k], &batch.Columns[k], batch.Rows)
	}
	start, holes, step := len(e.out.Bytes), batch.Columns[len(e.fields):], batch.Rows
	if len(holes) > 0 {
		step = 1
	}
	for at := 0; at < batch.Rows; at += step {
		e.out.Route(holes, at)
		e.out.Bytes = scan.AppendRows(e.out.Bytes, e.columns, e.tail, at, at+step)
		e.out.Rows += step
	}
	if !scan.ValidUTF8(e.out.Bytes[start:]) {
		e.findUnwritable(batch)
	}
}

func (e *encoder) findUnwritable(batch *format.Batch) {
	for at := range batch.Rows {
		for k := range e.fields {
			if c := &batch.Columns[k]; c.Kind == format.String && !c.Null(at) && !utf8.ValidString(c.Texts[at]) {
				e.unwritable = &e.fields[k]
			}
		}
	}
}

func (e *encoder) formatColumn(
	into *scan.Cells, shorts *[format.BatchRows]value.Short, f *cells.Field, values *format.Column, rows int,
) {
	texts, kind := into.Texts, values.Kind
	isText := (kind == format.String || kind == format.Bytes || f.Format != "") && !f.AsJSON
	left := (uint64(1)<<rows - 1) &^ values.Nulls
	switch {
	case kind == format.String:
		copy(texts[:], values.Texts[:rows])
		left = 0
	case !isText:
		left &= formatShorts(texts, shorts, f, values, rows)
	}

	scratch := e.scratch
	for ; left != 0; left &= left - 1 {
		at, start := place(left), len(scratch)
		switch {
		case isText:
			scratch = f.Append(scratch, values, at)
		case kind == format.Float:
			scratch = value.AppendFloat(scratch, values.Floats[at])
		case kind == format.Timestamp:
			scratch = value.AppendRFC3339(scratch, values.Ints[at], f.Zone)
		default:
			scratch = f.AppendPlain(scratch, values, at)
		}
		texts[at] = value.View(scratch[start:])
	}
	e.scratch = scratch

	for nulls := values.Nulls; nulls != 0; nulls &= nulls - 1 {
		texts[place(nulls)] = "null"
	}
	if isText {
		e.escape(texts[:rows])
	}
	if isText || f.IsTime() {
		into.Quoted = ^values.Nulls
	}
}

// formatShorts takes the values that need no call each, and returns a bit for each of the others.
func formatShorts(
	texts *[format.BatchRows]string, shorts *[format.BatchRows]value.Short, f *cells.Field, values *format.Column,
	rows int,
) (left uint64) {
	switch values.Kind {
	case format.Int, format.Decimal:
		left = value.ShortDecimals(shorts, values.Ints[:rows], f.Type.Scale)
	case format.Date:
		left = value.ShortDates(shorts, values.Ints[:rows])
	case format.Bool:
		for at, truth := range values.Bools[:rows] {
			texts[at] = boolWords[value.BoolToInt(truth)]
		}
		return 0
	default:
		return math.MaxUint64
	}
	for at := range texts[:rows] {
		texts[at] = value.View(shorts[at][:shorts[at].Len()&15])
	}
	return left
}

var boolWords = [...]string{"false", "true"}

// escape replaces each text that needs escapes with a copy that has them.
func (e *encoder) escape(texts []string) {
	for {
		index, offset := scan.FindEscape(texts)
		if index == len(texts) {
			return
		}
		start, text := len(e.scratch), texts[index]
		e.scratch = scan.AppendEscaped(append(e.scratch, text[:offset]...), text[offset:])
		texts[index], texts = value.View(e.scratch[start:]), texts[index+1:]
	}
}

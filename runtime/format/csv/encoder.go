package csv

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Encoder is a worker's handle on a [Writer]. A row is one call for each field, in order, and then End. Each call
// takes the index of the field, its value, and whether that is null.
type Encoder struct {
	out outputs.Buffer
	// rowStart is where the current row starts in the buffer. Every cell is followed by a separator until End.
	rowStart int
	style
	scratch []byte
	// lacksRecord says that a row of the block had no raw record to write.
	lacksRecord bool
}

// Route gives, before a row, the values that fill the holes of the path.
func (e *Encoder) Route(values ...string) { e.out.Route(values...) }

// Int writes an int.
func (e *Encoder) Int(k int, v int64, null bool) {
	switch {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendInt(e.out.Bytes, v), e.separator)
	default:
		e.writeSpelled(e.fields[k].Notation.AppendInt(e.scratch, v))
	}
}

// Float writes a float.
func (e *Encoder) Float(k int, v float64, null bool) {
	switch {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendFloat(e.out.Bytes, v), e.separator)
	default:
		e.writeSpelled(e.fields[k].Notation.AppendFloat(e.scratch, v))
	}
}

// Decimal writes a decimal of up to 18 digits.
func (e *Encoder) Decimal(k int, v int64, null bool) {
	if null || !e.plain[k] {
		e.Wide(k, value.Widen(v), null)
		return
	}
	e.out.Bytes = append(value.AppendDecimal(e.out.Bytes, v, e.fields[k].Type.Scale), e.separator)
}

// Wide writes a decimal of over 18 digits.
func (e *Encoder) Wide(k int, v value.Int128, null bool) {
	switch f := &e.fields[k]; {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendWide(e.out.Bytes, v, f.Type.Scale), e.separator)
	default:
		e.writeSpelled(f.Notation.AppendWide(e.scratch, v, f.Type.Scale))
	}
}

// Bool writes a bool.
func (e *Encoder) Bool(k int, v, null bool) {
	switch {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendBool(e.out.Bytes, v), e.separator)
	default:
		e.writeSpelled(value.AppendBool(e.scratch, v))
	}
}

// Date writes a date.
func (e *Encoder) Date(k int, v int64, null bool) {
	switch {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendDate(e.out.Bytes, v), e.separator)
	default:
		e.writeSpelled(e.fields[k].Mask.AppendDate(e.scratch, v))
	}
}

// Timestamp writes a timestamp.
func (e *Encoder) Timestamp(k int, v int64, null bool) {
	switch f := &e.fields[k]; {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendTimestamp(e.out.Bytes, v, f.Zone), e.separator)
	default:
		e.writeSpelled(f.Mask.AppendTimestamp(e.scratch, v, f.Zone))
	}
}

// Bytes writes bytes.
func (e *Encoder) Bytes(k int, v string, null bool) {
	switch {
	case null:
		e.writeNull()
	case e.plain[k]:
		e.out.Bytes = append(value.AppendBytes(e.out.Bytes, v), e.separator)
	default:
		e.writeSpelled(value.AppendBytes(e.scratch, v))
	}
}

const (
	ones     = 0x0101010101010101
	highBits = 0x80 * ones
)

// suspects sets the high bit of some byte if w holds a separator, a quote or a control character up to CR.
func (s *style) suspects(w uint64) uint64 {
	return ((w ^ s.separators - ones) | (w ^ s.quotes - ones) | (w - ('\r'+1)*ones)) &^ w
}

// writeString writes a string that [Encoder.String] could not simply copy.
func (e *Encoder) writeString(v string, null bool) {
	if null {
		e.writeNull()
		return
	}
	if e.escapeFormulas && isFormula(v) {
		text := append(append(e.scratch, '\''), v...)
		v, e.scratch = value.View(text), text[:0]
	}
	e.writeText(v, e.quoting != spec.QuoteNeeded)
}

func (e *Encoder) writeNull() {
	if e.nullCell != "" {
		e.out.Bytes = append(e.out.Bytes, e.nullCell...)
	}
	e.endCell()
}

func (e *Encoder) endCell() {
	if len(e.wholeSeparator) > 1 {
		e.out.Bytes = append(e.out.Bytes, e.wholeSeparator...)
	} else {
		e.out.Bytes = append(e.out.Bytes, e.separator)
	}
}

// writeSpelled writes a value that was spelled into the scratch buffer.
func (e *Encoder) writeSpelled(text []byte) {
	e.scratch = text[:0]
	e.writeText(value.View(text), e.quoting == spec.QuoteAll)
}

func (e *Encoder) writeText(text string, quoted bool) {
	if quoted || e.needsQuotes(text) {
		e.out.Bytes = e.appendQuoted(e.out.Bytes, text)
	} else {
		e.out.Bytes = append(e.out.Bytes, text...)
	}
	e.endCell()
}

// End finishes a row.
func (e *Encoder) End() {
	if len(e.out.Bytes)-e.rowStart <= e.reviewUpTo {
		e.review()
	}
	e.out.Bytes[len(e.out.Bytes)-1] = e.lineEnd[0]
	if len(e.lineEnd) > 1 {
		e.out.Bytes = append(e.out.Bytes, '\n')
	}
	e.rowStart = len(e.out.Bytes)
	e.out.Rows++
}

// review keeps a row from being read as anything else, and leaves one byte of its last separator.
func (e *Encoder) review() {
	if len(e.out.Bytes)-e.rowStart <= len(e.plain)*len(e.wholeSeparator) {
		// Separators alone would be a blank line, which is not a row.
		e.out.Bytes = slices.Insert(e.out.Bytes, e.rowStart+e.nullRowAt, e.quote, e.quote)
	}
	if e.lookalikes != nil {
		e.quoteLookalike()
	}
	e.out.Bytes = e.out.Bytes[:len(e.out.Bytes)-len(e.wholeSeparator)+1]
}

// quoteLookalike puts the first cell in quotes if the row reads like the header or its rule, which tells a reader
// that it is neither.
func (e *Encoder) quoteLookalike() {
	row := e.out.Bytes[e.rowStart:]
	if !e.lookalikes.starts.has(row) || row[0] == e.quote {
		return
	}
	end := strings.Index(value.View(row), e.wholeSeparator)
	row = row[:len(row)-len(e.wholeSeparator)]
	if end > 0 && (e.lookalikes.judge(row) != inputs.IsRow || e.lookalikes.underlines(row)) {
		e.out.Bytes = slices.Insert(slices.Insert(e.out.Bytes, e.rowStart+end, e.quote), e.rowStart, e.quote)
	}
}

// Original writes a raw record, in place of the fields and End. The raw header of its source is written before the
// first record, and again whenever it changes.
func (e *Encoder) Original(header, record string) {
	e.lacksRecord = e.lacksRecord || record == ""
	if !e.noHeader {
		e.out.Under(header)
	}
	e.out.Bytes = append(append(e.out.Bytes, record...), e.lineEnd...)
	e.out.Rows++
}

func (e *Encoder) checkRecords() error {
	if !e.lacksRecord {
		return nil
	}
	return report.Errorf("a row has no source record for original to write, as after a group or from a table; " +
		"remove original, or give the step that rejects such rows an on_error of its own")
}

// Speller returns an encoder that writes nothing. It lets a row be spelled before it is sorted.
func (w *Writer) Speller(*engine.Block) *Encoder { return &Encoder{style: w.style} }

// Take returns the row that a speller has just ended. It lasts until the next row is begun.
func (e *Encoder) Take() string {
	row := e.out.Bytes
	e.out.Bytes, e.rowStart = row[:0], 0
	return value.View(row)
}

// Spelled writes a row from a speller, in place of the fields and End.
func (e *Encoder) Spelled(row string) {
	e.out.Bytes = append(e.out.Bytes, row...)
	e.out.Rows++
}

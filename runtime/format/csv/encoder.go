package csv

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// encoder is the [format.Encoder] of a [Writer].
type encoder struct {
	out outputs.Buffer
	// rowStart is where the current row starts in the buffer. Every cell is followed by a separator until endRow.
	rowStart int
	style
	columns []outputColumn
	scratch []byte
}

// outputColumn is a field, and the way in which it is written.
type outputColumn struct {
	*cells.Field
	// plain says that the values, unless they are strings, go out bare and in their default spelling.
	plain bool
	// copied has a bit for each row of the batch in which a [Copier] has left the text of the columns up to runEnd.
	copied uint64
	runEnd int
}

func (w *Writer) newEncoder(b *engine.Block) *encoder {
	e := &encoder{style: w.style}
	for k := range e.fields {
		e.columns = append(e.columns, outputColumn{Field: &e.fields[k], plain: e.plain[k]})
	}
	b.OnReset(func() {
		e.rowStart = 0
		e.forgetCopies()
	})
	return e
}

func (e *encoder) Encode(batch *format.Batch) {
	columns := e.columns
	fields, holes := batch.Columns[:len(columns)], batch.Columns[len(columns):]
	for at := range batch.Rows {
		at &= 63
		e.out.Route(holes, at)
		for k := 0; k < len(columns); k++ {
			switch col, values := &columns[k], &fields[k]; {
			case col.copied>>at&1 != 0:
				e.out.Bytes = append(append(e.out.Bytes, values.Texts[at]...), e.separator)
				k = col.runEnd
			case values.Null(at):
				e.writeNull()
			case values.Kind == format.String:
				e.copyString(values.Texts[at])
			case !col.plain:
				e.writeFormatted(col.Append(e.scratch, values, at))
			case values.Kind == format.Int:
				e.out.Bytes = append(value.AppendInt(e.out.Bytes, values.Ints[at]), e.separator)
			case values.Kind == format.Decimal:
				e.out.Bytes = append(value.AppendDecimal(e.out.Bytes, values.Ints[at], col.Type.Scale), e.separator)
			default:
				e.out.Bytes = append(col.AppendPlain(e.out.Bytes, values, at), e.separator)
			}
		}
		e.endRow()
	}
	e.forgetCopies()
}

func (e *encoder) forgetCopies() {
	for k := range e.columns {
		e.columns[k].copied = 0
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

// writeString writes a string that copyString could not simply copy.
func (e *encoder) writeString(v string) {
	if e.escapeFormulas && isFormula(v) {
		text := append(append(e.scratch, '\''), v...)
		v, e.scratch = value.View(text), text[:0]
	}
	e.writeText(v, e.quoting != spec.QuoteNeeded)
}

func (e *encoder) writeNull() {
	if e.nullCell != "" {
		e.out.Bytes = append(e.out.Bytes, e.nullCell...)
	}
	e.endCell()
}

func (e *encoder) endCell() {
	if len(e.wholeSeparator) > 1 {
		e.out.Bytes = append(e.out.Bytes, e.wholeSeparator...)
	} else {
		e.out.Bytes = append(e.out.Bytes, e.separator)
	}
}

// writeFormatted writes a value that was formatted in the scratch buffer.
func (e *encoder) writeFormatted(text []byte) {
	e.scratch = text[:0]
	e.writeText(value.View(text), e.quoting == spec.QuoteAll)
}

func (e *encoder) writeText(text string, quoted bool) {
	if quoted || e.needsQuotes(text) {
		e.out.Bytes = e.appendQuoted(e.out.Bytes, text)
	} else {
		e.out.Bytes = append(e.out.Bytes, text...)
	}
	e.endCell()
}

func (e *encoder) endRow() {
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
func (e *encoder) review() {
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
func (e *encoder) quoteLookalike() {
	row := e.out.Bytes[e.rowStart:]
	if !e.lookalikes.starts.has(row) || row[0] == e.quote {
		return
	}
	end := strings.Index(value.View(row), e.wholeSeparator)
	row = row[:len(row)-len(e.wholeSeparator)]
	if x := e.lookalikes; end > 0 && (x.classify(row) != inputs.IsRow || x.classifyBelowHeader(row) != inputs.IsRow) {
		e.out.Bytes = slices.Insert(slices.Insert(e.out.Bytes, e.rowStart+end, e.quote), e.rowStart, e.quote)
	}
}

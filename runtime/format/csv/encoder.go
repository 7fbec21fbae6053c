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
	style
	// formatsOnly marks that of a [Formatter], which has taken each row by the time that the batch is full.
	formatsOnly bool
	columns     []outputColumn
	scratch     []byte
}

// outputColumn is a field, and the way in which it is written.
type outputColumn struct {
	*cells.Field
	index int
	// plain says that the values, unless they are strings, go out bare and in their default spelling.
	plain bool
	// copied has a bit for each row of the batch in which a [Copier] has left the text of the columns up to runEnd.
	copied uint64
	runEnd *outputColumn

	// ready has a bit for each row of the batch whose cell is in shorts.
	ready  uint64
	shorts *[format.BatchRows]value.Short

	values *format.Column
	next   *outputColumn
}

// bind prepares the encoder for the batch that it will be given.
func (e *encoder) bind(b *engine.Block, batch *format.Batch) {
	e.columns = make([]outputColumn, len(e.fields))
	var next *outputColumn
	for k := range slices.Backward(e.columns) {
		e.columns[k] = outputColumn{
			Field: &e.fields[k], index: k, plain: e.plain[k], values: &batch.Columns[k], next: next,
		}
		next = &e.columns[k]
	}
	b.OnReset(e.forgetCopies)
}

func (e *encoder) Encode(batch *format.Batch) {
	defer e.forgetCopies()
	if e.formatsOnly {
		return
	}
	e.formatColumns(batch.Rows)
	holes := batch.Columns[len(e.columns):]
	for at := range batch.Rows {
		e.out.Route(holes, at)
		e.out.Bytes = e.appendRow(e.out.Bytes, at)
		e.out.Rows++
	}
}

// appendRow appends each cell with a separator after it, and then turns the last of those into the line's end.
//
// It follows pointers, since Go saves and reloads every live variable around each call, and an index takes three.
func (e *encoder) appendRow(dst []byte, at int) []byte {
	start, bit := len(dst), uint64(1)<<(at&63)
	for col := &e.columns[0]; col != nil; col = col.next {
		if col.ready&bit != 0 {
			dst, col = e.appendShorts(dst, col, at)
			if col == nil {
				break
			}
		}
		switch values := col.values; {
		case (col.copied|values.Nulls)&bit != 0:
			if values.Nulls&bit != 0 {
				dst = e.appendNull(dst)
			} else {
				dst, col = append(append(dst, values.Texts[at&63]...), e.separator), col.runEnd
			}
		case values.Kind == format.String:
			dst = e.copyString(dst, values.Texts[at&63])
		case !col.plain:
			e.scratch = col.Append(e.scratch[:0], values, at)
			dst = e.appendText(dst, value.View(e.scratch), e.quoting == spec.QuoteAll)
		case values.Kind == format.Int:
			dst = append(value.AppendInt(dst, values.Ints[at&63]), e.separator)
		case values.Kind == format.Decimal:
			dst = append(value.AppendDecimal(dst, values.Ints[at&63], col.Type.Scale), e.separator)
		case values.Kind == format.Wide:
			dst = append(value.AppendWide(dst, values.Wides[at&63], col.Type.Scale), e.separator)
		default:
			dst = append(col.AppendPlain(dst, values, at), e.separator)
		}
	}
	if len(dst)-start <= e.reviewUpTo {
		dst = e.review(dst, start)
	}
	dst[len(dst)-1] = e.lineEnd[0]
	if len(e.lineEnd) > 1 {
		dst = append(dst, '\n')
	}
	return dst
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

// appendString appends the cell of a string that copyString could not simply copy.
func (e *encoder) appendString(dst []byte, v string) []byte {
	if e.escapeFormulas && isFormula(v) {
		e.scratch = append(append(e.scratch[:0], '\''), v...)
		v = value.View(e.scratch)
	}
	return e.appendText(dst, v, e.quoting != spec.QuoteNeeded)
}

func (e *encoder) appendText(dst []byte, text string, quoted bool) []byte {
	if quoted || e.needsQuotes(text) {
		return e.endCell(e.appendQuoted(dst, text))
	}
	return e.endCell(append(dst, text...))
}

func (e *encoder) appendNull(dst []byte) []byte {
	if e.nullCell != "" {
		dst = append(dst, e.nullCell...)
	}
	return e.endCell(dst)
}

func (e *encoder) endCell(dst []byte) []byte {
	if len(e.wholeSeparator) > 1 {
		return append(dst, e.wholeSeparator...)
	}
	return append(dst, e.separator)
}

// review keeps the row that starts at an offset from being read as anything else, and leaves one byte of its last
// separator.
func (e *encoder) review(dst []byte, start int) []byte {
	if len(dst)-start <= len(e.plain)*len(e.wholeSeparator) {
		// Separators alone would be a blank line, which is not a row.
		dst = slices.Insert(dst, start+e.nullRowAt, e.quote, e.quote)
	}
	if end := e.lookalikeCell(dst[start:]); end > 0 {
		dst = slices.Insert(slices.Insert(dst, start+end, e.quote), start, e.quote)
	}
	return dst[:len(dst)-len(e.wholeSeparator)+1]
}

// lookalikeCell returns the length of a row's first cell if the row reads like the header or its rule, and else 0.
// Quotes around that cell tell a reader that the row is neither.
func (e *encoder) lookalikeCell(row []byte) int {
	x := e.lookalikes
	if x == nil || !x.starts.has(row) || row[0] == e.quote {
		return 0
	}
	line := row[:len(row)-len(e.wholeSeparator)]
	if x.classify(line) == inputs.IsRow && x.classifyBelowHeader(line) == inputs.IsRow {
		return 0
	}
	return strings.Index(value.View(row), e.wholeSeparator)
}

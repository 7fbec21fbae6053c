package csv

import (
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// readColumn reads one field of every row of the batch. The loops for each type make no calls. They take only what is
// spelled as a writer would spell it, and return a bit for each row that is not.
func (t *Batch) readColumn(rows []row, col *column, slot int) {
	c := t.cursor
	s := newStrip(c.chunk.text, c.chunk.index.Bounds[col.index:], t.cells[slot:], len(t.fields))
	odd := uint64(math.MaxUint64) >> (batchRows - len(rows))
	switch kind, scale := col.Type.Kind, col.Type.Scale; {
	case kind == spec.String:
		odd = readStrings(s, rows, &c.needsCare, col.leastBare)
	case !col.direct:
	case kind == spec.Int:
		odd = readInts(s, rows)
	case kind == spec.Decimal && scale > 0 && scale <= 6 && (scale != 3 || !col.Notation.DoubtPoint):
		if odd = readDecimals(s, rows, col); col.point != '.' {
			t.respelled[slot] = math.MaxUint64
		}
	case kind == spec.Date && col.Mask == nil:
		odd = readDates(s, rows)
	}
	for ; odd != 0; odd &= odd - 1 {
		i := bits.TrailingZeros64(odd)
		text, cell, flag := s.textOf(rows[i]), s.cell(i), uint64(1)<<i
		switch {
		case text == "" && !col.Required && col.Default == nil && col.NullIf == nil:
			*cell = Cell{Null: true}
			continue
		case col.Type.Kind == spec.String && !t.readQuoted(s, rows[i], col, cell), col.Type.Kind != spec.String && !t.readOther(text, col, cell):
			t.pending[slot] |= flag
			t.anyPending |= flag
		}
		t.respelled[slot] |= flag
	}
}

func readStrings(s strip, rows []row, needsCare *[256]uint8, least int) (odd uint64) {
	for i, r := range rows {
		text, cell := s.textOf(r), s.cell(i)
		cell.Text, cell.Null = text, text == ""
		odd |= uint64(needsCare[firstByte(text)]|needsCare[lastByte(text)]|uint8(uint(len(text)-least)>>63)) << (i & 63)
	}
	return odd
}

func readInts(s strip, rows []row) (odd uint64) {
	for i, r := range rows {
		text, cell := s.textOf(r), s.cell(i)
		word := firstWord(text)
		v, ok := value.WordInt(word, len(text))
		if cell.Int, cell.Null = int64(v), false; !ok || uint(len(text)-1) >= 8 || byte(word) == '0' && len(text) > 1 {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

func readDecimals(s strip, rows []row, col *column) (odd uint64) {
	point, shortest := value.NewWordPoint(col.point, col.Type.Scale), col.Type.Scale+2
	lengths := uint(max(min(8, col.Type.Precision+1)-shortest+1, 0))
	for i, r := range rows {
		text, cell := s.textOf(r), s.cell(i)
		word := firstWord(text)
		digits, ok := point.Digits(word, len(text))
		cell.Int, cell.high, cell.Null = int64(value.WordValue(digits)), 0, false
		if !ok || uint(len(text)-shortest) >= lengths || byte(word) == '0' && len(text) > shortest {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

func readDates(s strip, rows []row) (odd uint64) {
	for i, r := range rows {
		v, ok := value.FastDate(s.textOf(r))
		cell := s.cell(i)
		if cell.Int, cell.Null = v, false; !ok {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

// readQuoted reads a string that is all that stands between two quotes.
func (t *Batch) readQuoted(s strip, r row, col *column, cell *Cell) bool {
	text, x := s.textOf(r), &t.cursor.chunk.index
	if int(firstByte(text)) != t.cursor.quote || len(text)-2 < col.leastQuoted || !x.Regular || x.NearDoubledQuote(s.span(r)) {
		return false
	}
	cell.Text, cell.Null = text[1:len(text)-1], len(text) == 2
	return true
}

// readOther reads a value that is quoted, long or negative, or of a type that has no loop of its own.
func (t *Batch) readOther(text string, col *column, cell *Cell) bool {
	if len(text) > 1 && int(text[0]) == t.cursor.quote {
		text = text[1 : len(text)-1] // no fast parser accepts what else quotes may hold
	}
	var v int64
	var ok bool
	switch col.Type.Kind {
	case spec.Int:
		v, ok = value.FastInt(text)
	case spec.Decimal:
		v, ok = value.FastDecimal(text, col.point, col.Type.Precision, col.Type.Scale)
		ok = ok && !col.doubts(text)
	case spec.Float:
		f, parsed := value.FastFloat(text, col.point)
		v, ok = int64(math.Float64bits(f)), parsed && !col.doubts(text)
	case spec.Date:
		v, ok = col.fastDate(text)
	case spec.Timestamp:
		v, ok = col.fastTimestamp(text)
	case spec.String, spec.Bool:
	}
	cell.Int, cell.high, cell.Null = v, v>>63, false
	return ok && col.direct
}

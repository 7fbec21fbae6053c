package csv

import (
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// readColumn reads one field of every row of the batch.
func (t *Batch) readColumn(rows []row, col *column, slot int) {
	if col.absent {
		t.readAbsent(rows, col, slot)
		return
	}
	c := t.cursor
	s := newStrip(c.chunk.text, c.chunk.index.Bounds[col.index:], t.cells[slot:], len(t.fields))
	var odd uint64
	if first, last := s.textOf(rows[0]), s.textOf(rows[len(rows)-1]); c.chunk.index.Regular && (c.opensQuote(first) || c.opensQuote(last)) {
		t.respelled[slot] = t.peeled.peel(s, rows, byte(c.quote))
		inner := newStrip(c.chunk.text, t.peeled.bounds[:], t.cells[slot:], len(t.fields))
		if odd = t.readUsual(inner, t.peeled.rows[:len(rows)], col, slot, max(col.leastBare, col.leastQuoted)); col.Type.Kind == spec.String {
			odd |= t.respelled[slot] & t.nearDoubledQuotes(rows)
		}
	} else {
		odd = t.readUsual(s, rows, col, slot, col.leastBare)
	}
	for ; odd != 0; odd &= odd - 1 {
		i := bits.TrailingZeros64(odd)
		text, cell := s.textOf(rows[i]), s.cell(i)
		var ok, plain bool
		switch {
		case text == "" && !col.Required && col.Default == nil:
			*cell, ok, plain = Cell{Null: true}, true, true
		case col.Type.Kind == spec.String:
			ok = t.readQuoted(s, rows[i], col, cell)
		default:
			ok = t.readOther(text, col, cell)
			plain = ok && isPlainNumber(text, cell.Int, &col.Type)
		}
		if !ok {
			t.pending[slot] |= 1 << i
		}
		if !plain {
			t.respelled[slot] |= 1 << i
		}
	}
	t.anyPending |= t.pending[slot]
}

// readAbsent reads an optional field that the file lacks.
func (t *Batch) readAbsent(rows []row, col *column, slot int) {
	for i := range rows {
		t.cells[i*len(t.fields)+slot] = Cell{Null: true}
	}
	t.respelled[slot] = math.MaxUint64
	if col.Required || col.Default != nil {
		t.pending[slot], t.anyPending = math.MaxUint64, math.MaxUint64
	}
}

func (c *Cursor) opensQuote(text string) bool { return int(byteOf(text, 0)) == c.quote }

// readUsual runs the loop for a type. It takes only the usual spelling, and returns a bit for each row that has another.
func (t *Batch) readUsual(s strip, rows []row, col *column, slot, leastString int) (odd uint64) {
	odd = uint64(math.MaxUint64) >> (batchRows - len(rows))
	switch kind := col.Type.Kind; {
	case kind == spec.String:
		odd = readStrings(s, rows, &t.cursor.needsCare, leastString)
	case kind == spec.Date && col.direct && col.Mask == nil:
		odd = t.months.readDates(s, rows)
	case kind == spec.Float && col.direct && !col.Notation.DoubtPoint:
		odd, t.respelled[slot] = readFloats(s, rows, col.point), math.MaxUint64
	case (kind == spec.Timestamp || kind == spec.Date) && col.direct:
		odd, t.respelled[slot] = readTimes(s, rows, col), math.MaxUint64
	case col.short.longest > 0 && !t.cursor.chunk.index.Portable:
		odd &^= readShortNumbers(s, rows, &col.short)
	}
	if col.point == ',' && col.Type.Scale > 0 {
		t.respelled[slot] = math.MaxUint64
	}
	return odd
}

// isPlainNumber reports whether an int or a decimal that a fast parser has read is spelled as a writer would spell it.
func isPlainNumber(text string, v int64, t *spec.Type) bool {
	if v < 0 {
		text = text[1:]
	}
	whole := len(text)
	if t.Scale > 0 {
		whole -= t.Scale + 1
	}
	return (t.Kind == spec.Int || t.Scale > 0 && whole > 0 && text[whole] == '.') && text[0]-'0' <= 9 && (text[0] != '0' || whole == 1)
}

func readStrings(s strip, rows []row, needsCare *[256]uint8, least int) (odd uint64) {
	for i, r := range rows {
		text, cell := s.textOf(r), s.cell(i)
		cell.Text, cell.Null = text, text == ""
		odd |= uint64(needsCare[byteOf(text, 0)]|needsCare[byteOf(text, len(text)-1)]|uint8(uint(len(text)-least)>>63)) << (i & 63)
	}
	return odd
}

func readFloats(s strip, rows []row, point byte) (odd uint64) {
	for i, r := range rows {
		v, ok := value.FastFloat(s.textOf(r), point)
		cell := s.cell(i)
		if cell.Int, cell.Null = int64(math.Float64bits(v)), false; !ok {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

func readTimes(s strip, rows []row, col *column) (odd uint64) {
	parse := col.fastTimestamp
	switch {
	case col.Type.Kind == spec.Date:
		parse = col.fastDate
	case col.Mask == nil && col.Zone == nil:
		parse = value.FastTimestamp
	}
	for i, r := range rows {
		v, ok := parse(s.textOf(r))
		cell := s.cell(i)
		if cell.Int, cell.Null = v, false; !ok {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

// monthCache knows the months that dates have been in, by their spelling. Most files have few.
type monthCache [512]struct {
	spelling uint64
	before   int32 // the day before the first
	length   uint32
}

func monthSlot(spelling uint64) uint64 { return spelling * 0x9E3779B97F4A7C15 >> 55 }

func (months *monthCache) readDates(s strip, rows []row) (odd uint64) {
	for i, r := range rows {
		text, cell := s.textOf(r), s.cell(i)
		spelling, tens, units := firstWord(text), uint32(byteOf(text, 8))-'0', uint32(byteOf(text, 9))-'0'
		month, day := &months[monthSlot(spelling)], tens*10+units
		if cell.Int, cell.Null = int64(month.before)+int64(day), false; month.spelling != spelling || len(text) != len("2024-01-05") || units > 9 || day-1 >= month.length || tens > 3 {
			odd |= 1 << (i & 63)
		}
	}
	for unknown := odd; unknown != 0; unknown &= unknown - 1 {
		i := bits.TrailingZeros64(unknown)
		text := s.textOf(rows[i])
		if v, ok := value.FastDate(text); ok {
			s.cell(i).Int, odd = v, odd&^(1<<i)
			month, before := &months[monthSlot(firstWord(text))], value.StartOfMonth(v)-1
			month.spelling, month.before, month.length = firstWord(text), int32(before), uint32(value.EndOfMonth(v)-before)
		}
	}
	return odd
}

// readQuoted reads a string that is all that stands between two quotes.
func (t *Batch) readQuoted(s strip, r row, col *column, cell *Cell) bool {
	text, x := s.textOf(r), &t.cursor.chunk.index
	if !t.cursor.opensQuote(text) || len(text)-2 < col.leastQuoted || !x.Regular || x.NearDoubledQuote(s.span(r)) {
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
	case spec.String, spec.Bool, spec.Bytes:
	}
	cell.Int, cell.high, cell.Null = v, v>>63, false
	return ok && col.direct
}

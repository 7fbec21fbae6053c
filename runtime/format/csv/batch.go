package csv

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// batchState is what a cursor keeps for reading a column at a time. A loop over one column makes no calls and can
// use vectors, so it is several times as fast as Read.
type batchState struct {
	// first is the row of the block at which the batch starts, and filled the number of its rows.
	first, filled int
	copiers       []*Copier
	months        monthCache

	peeled peeled
	// doubled, once it is known, has a bit for each row that may hold a doubled quote.
	doubled      uint64
	doubledKnown bool
}

// Fill stops before a malformed row. That has no cells to look at, and is a batch by itself.
func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	c.first, c.doubledKnown = first, false
	rows := c.rows[first:][:batch.Rows]
	if flawed := slices.IndexFunc(rows, func(r row) bool { return r.flaw != wellFormed }); flawed >= 0 {
		rows, batch.Rows = rows[:flawed], max(flawed, 1)
	}
	c.filled = len(rows)
	for _, copier := range c.copiers {
		copier.refused, copier.unexamined = math.MaxUint64, len(rows) > 0
	}
	if len(rows) == 0 {
		return format.RowByRow{}.Fill(batch, first, fields)
	}
	for _, k := range fields {
		c.fillColumn(rows, &c.columns[k], &batch.Columns[k])
		pending |= batch.Columns[k].Pending
	}
	return pending
}

// fillColumn reads one field of every row of the batch.
func (c *cursor) fillColumn(rows []row, col *column, into *format.Column) {
	into.Nulls, into.Pending, col.rewritten = 0, 0, 0
	if col.absent {
		fillAbsent(len(rows), col, into)
		return
	}
	s := newStrip(c.chunk.text, c.chunk.index.Bounds[col.index:])
	var odd, empty uint64
	if col.sparse {
		empty = emptyCells(s, rows)
	}
	wanted := (1<<len(rows) - 1) &^ empty
	if c.chunk.index.Regular && (c.opensQuote(s.textOf(rows[0])) || c.opensQuote(s.textOf(rows[len(rows)-1]))) {
		col.rewritten = c.peeled.peel(s, rows, byte(c.quote))
		inner := newStrip(c.chunk.text, c.peeled.bounds[:])
		odd = c.fillUsual(inner, peeledRows[:len(rows)], wanted, col, into, max(col.leastBare, col.leastQuoted))
		if into.Kind == format.String {
			odd |= col.rewritten & c.nearDoubledQuotes(rows)
		}
	} else {
		odd = c.fillUsual(s, rows, wanted, col, into, col.leastBare)
	}
	clearPlaces(into, empty)
	for ; odd != 0; odd &= odd - 1 {
		at := bits.TrailingZeros64(odd)
		text := s.textOf(rows[at])
		var ok, plain bool
		switch {
		case text == "" && !col.readsEmpty:
			into.Clear(at)
			ok, plain = true, true
		case into.Kind == format.String:
			ok = c.readQuoted(s, rows[at], col, into, at)
		default:
			ok = col.ReadUsual(c.bareText(text), col.point, col.unseen, into, at)
			plain = ok && isPlainNumber(text, isNegative(into, at), &col.Type)
		}
		if !ok {
			into.Pending |= 1 << at
		}
		if !plain {
			col.rewritten |= 1 << at
		}
	}
	const fewNulls = 2
	col.sparse = into.Kind > format.Bytes && !col.readsEmpty && bits.OnesCount64(into.Nulls) > fewNulls
}

// fillAbsent reads an optional field that the file lacks.
func fillAbsent(rows int, col *column, into *format.Column) {
	for at := range rows {
		into.Clear(at)
	}
	col.rewritten = math.MaxUint64
	if col.readsEmpty {
		into.Pending = math.MaxUint64
	}
}

func (c *cursor) opensQuote(text string) bool { return int(byteOf(text, 0)) == c.quote }

// fillUsual runs the loop for a type. It takes only the usual spelling, and returns a bit for each other row that is
// wanted. It may spoil the places of the rest.
func (c *cursor) fillUsual(
	s strip, rows []row, wanted uint64, col *column, into *format.Column, leastString int,
) (odd uint64) {
	odd = wanted
	switch kind := into.Kind; {
	case kind == format.String && leastString <= 1:
		odd, into.Nulls = readStrings(s, rows, &c.needsCare, &into.Texts)
		if leastString == 1 {
			odd |= into.Nulls
		}
	case kind == format.Date && col.direct && col.Mask == nil:
		odd = c.months.readDates(s, rows, wanted, &into.Ints)
	case kind == format.Float && col.direct && !col.Notation.DoubtPoint:
		odd, col.rewritten = readFloats(s, rows, wanted, col.point, &into.Floats), math.MaxUint64
	case (kind == format.Timestamp || kind == format.Date) && col.direct:
		odd, col.rewritten = readTimes(s, rows, wanted, col, &into.Ints), math.MaxUint64
	case kind == format.Bool && col.direct && col.Plain() && len(col.NullIf) == 0:
		odd, col.rewritten = readBools(s, rows, wanted, &into.Bools), math.MaxUint64
	case col.short.longest > 0 && !c.chunk.index.Portable:
		odd &^= readShortNumbers(s, rows, &col.short, &into.Ints)
		if kind == format.Wide {
			for at := range rows {
				into.Wides[at] = value.Widen(into.Ints[at])
			}
		}
	}
	if col.unseen != 0 && odd != wanted {
		odd |= wanted & showUnseen(s, rows, col.unseen)
	}
	if col.point == ',' && col.Type.Scale > 0 {
		col.rewritten = math.MaxUint64
	}
	return odd
}

// showUnseen returns a bit for each row whose number shows one of some conventions.
func showUnseen(s strip, rows []row, unseen value.Convention) (odd uint64) {
	for i, r := range rows {
		if cells.ShowsAny(s.textOf(r), unseen) {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

// isPlainNumber reports whether an int or a decimal that a fast parser has read is just as a writer would format it.
func isPlainNumber(text string, negative bool, t *spec.Type) bool {
	if negative {
		text = text[1:]
	}
	whole := len(text)
	if t.Scale > 0 {
		whole -= t.Scale + 1
	}
	hasAllPlaces := t.Kind == spec.Int || t.Scale > 0 && whole > 0 && text[whole] == '.'
	return hasAllPlaces && text[0]-'0' <= 9 && (text[0] != '0' || whole == 1)
}

func isNegative(column *format.Column, at int) bool {
	if column.Kind == format.Wide {
		return column.Wides[at].Hi < 0
	}
	return column.Ints[at] < 0
}

// readQuoted reads a string that is all that stands between two quotes.
func (c *cursor) readQuoted(s strip, r row, col *column, into *format.Column, at int) bool {
	text, x := s.textOf(r), &c.chunk.index
	if !c.opensQuote(text) || len(text)-2 < col.leastQuoted || !x.Regular || x.NearDoubledQuote(s.span(r)) {
		return false
	}
	into.Texts[at] = text[1 : len(text)-1]
	into.SetNull(at, len(text) == 2)
	return true
}

// bareText returns a cell less its first and last byte if the first is a quote. That is its content whenever a fast
// parser accepts it, since none accepts a quote or an escape.
func (c *cursor) bareText(text string) string {
	if len(text) > 1 && int(text[0]) == c.quote {
		return text[1 : len(text)-1]
	}
	return text
}

// peeled holds the bounds of one column of a batch without its quotes, so that a file in which every cell is quoted
// can take the same loops as any other.
type peeled struct{ bounds [2 * format.BatchRows]uint32 }

// peeledRows lead to those bounds.
var peeledRows = func() (rows [format.BatchRows]row) {
	for i := range rows {
		rows[i].first = uint32(2 * i)
	}
	return rows
}()

// peel takes a strip of regular text, and returns a bit for each row whose cell was quoted.
func (p *peeled) peel(s strip, rows []row, quote byte) (quoted uint64) {
	for i, r := range rows {
		start, end := s.span(r)
		q := (uint32(byteOf(s.textOf(r), 0)^quote) - 1) >> 31
		pair := p.bounds[2*(i&63):]
		pair[0], pair[1] = start+q, end+1-q
		quoted |= uint64(q) << (i & 63)
	}
	return quoted
}

// nearDoubledQuotes returns a bit for each row of the batch that may hold a doubled quote.
func (c *cursor) nearDoubledQuotes(rows []row) uint64 {
	if !c.doubledKnown {
		x := &c.chunk.index
		c.doubled, c.doubledKnown = 0, true
		for i, r := range rows {
			if x.NearDoubledQuote(x.Bounds[r.first], x.Bounds[r.first+uint32(r.bounds)]-1) {
				c.doubled |= 1 << i
			}
		}
	}
	return c.doubled
}

package csv

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/strips"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// batchState is what a cursor keeps for reading a column at a time.
type batchState struct {
	// first is the row of the block at which the batch starts, and filled the number of its rows.
	first, filled int
	copiers       []*Copier
	parser        strips.Parser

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
		empty = strips.Empty(s.Strip, stripRows(rows))
	}
	wanted := (1<<len(rows) - 1) &^ empty
	if c.chunk.index.Regular && (c.opensQuote(s.textOf(rows[0])) || c.opensQuote(s.textOf(rows[len(rows)-1]))) {
		col.rewritten = c.peeled.peel(s, rows, byte(c.quote))
		inner := newStrip(c.chunk.text, c.peeled.bounds[:])
		odd = c.fillUsual(inner, strips.PairRows[:len(rows)], wanted, col, into, max(col.leastBare, col.leastQuoted))
		if into.Kind == format.String {
			odd |= col.rewritten & c.nearDoubledQuotes(rows)
		}
	} else {
		odd = c.fillUsual(s, stripRows(rows), wanted, col, into, col.leastBare)
	}
	strips.Clear(into, empty)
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
			ok = col.ReadUsual(c.bareText(text), col.Point, col.Unseen, into, at)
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

func (c *cursor) opensQuote(text string) bool { return int(strips.ByteOf(text, 0)) == c.quote }

// fillUsual is [strips.Parser.Read] for any type.
func (c *cursor) fillUsual(
	s strip, rows []strips.Row, wanted uint64, col *column, into *format.Column, leastString int,
) (odd uint64) {
	if into.Kind == format.String && leastString <= 1 {
		odd, into.Nulls = strips.ReadStrings(s.Strip, rows, &c.needsCare, &into.Texts)
		if leastString == 1 {
			odd |= into.Nulls
		}
		return odd
	}
	kind := into.Kind
	if kind == format.Float || kind == format.Timestamp || kind == format.Bool || col.Mask != nil ||
		col.Point == ',' && col.Type.Scale > 0 {
		col.rewritten = math.MaxUint64
	}
	c.parser.Portable = c.chunk.index.Portable
	return c.parser.Read(s.Strip, rows, wanted, &col.Column, into)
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
type peeled struct{ bounds strips.Pairs }

// peel takes a strip of regular text, and returns a bit for each row whose cell was quoted.
func (p *peeled) peel(s strip, rows []row, quote byte) (quoted uint64) {
	for i, r := range rows {
		start, end := s.span(r)
		q := (uint32(strips.ByteOf(s.textOf(r), 0)^quote) - 1) >> 31
		p.bounds.Set(i, start+q, end-q)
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

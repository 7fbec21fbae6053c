package csv

import "github.com/sluice-etl/sluice/runtime/format"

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

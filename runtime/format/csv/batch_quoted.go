package csv

// peeled holds the bounds of one column of a batch without its quotes, so that a file in which every cell is quoted
// can take the same loops as any other.
type peeled struct {
	bounds [2 * batchRows]uint32
	rows   [batchRows]row
}

func (p *peeled) init() {
	for i := range p.rows {
		p.rows[i].first = uint32(2 * i)
	}
}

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
func (t *Batch) nearDoubledQuotes(rows []row) uint64 {
	if !t.doubledKnown {
		x := &t.cursor.chunk.index
		t.doubled, t.doubledKnown = 0, true
		for i, r := range rows {
			if x.NearDoubledQuote(x.Bounds[r.first], x.Bounds[r.first+uint32(r.bounds)]-1) {
				t.doubled |= 1 << i
			}
		}
	}
	return t.doubled
}

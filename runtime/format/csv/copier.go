package csv

import "math"

// Copier copies a run of cells from a [Batch] to a writer that has a separator and no other options.
type Copier struct {
	batch *Batch
	// The run is of these fields of the batch, which the current file has in the columns from and to.
	first, last, from, to int
	separator             byte
	// refused has a bit for each row of the batch in which the run cannot be copied.
	refused uint64
}

// Copier returns the handle by which a writer copies the batch's cells from first to last.
func (t *Batch) Copier(first, last int, separator byte) *Copier {
	copier := &Copier{batch: t, first: first, last: last, separator: separator}
	t.copiers = append(t.copiers, copier)
	return copier
}

// Copy writes the cells of the current row in one move, if their text is just what the writer would make of their
// values. If not, it writes nothing and returns false.
func (r *Copier) Copy(row int, to *Encoder) bool {
	if r.refused>>((row-r.batch.first)&63)&1 != 0 {
		return false
	}
	c := r.batch.cursor
	bounds := c.chunk.index.Bounds[c.rows[row].first:]
	to.out.Bytes = append(to.out.Bytes, c.chunk.text[bounds[r.from]:bounds[r.to+1]]...)
	to.out.Bytes[len(to.out.Bytes)-1] = r.separator
	return true
}

// examine decides for all the rows that the batch has just read.
func (r *Copier) examine() {
	t, c := r.batch, r.batch.cursor
	r.from, r.to, r.refused = c.columns[t.fields[r.first]].index, c.columns[t.fields[r.last]].index, 0
	// Under another quote, or beside a stray one, a bare cell may hold what the writer must quote.
	possible := c.chunk.index.Regular && c.quote == '"' && c.source.dialect.Separator == string(r.separator)
	for slot := r.first; slot <= r.last; slot++ {
		r.refused |= t.respelled[slot]
		possible = possible && c.columns[t.fields[slot]].index == r.from+slot-r.first
	}
	if !possible {
		r.refused = math.MaxUint64
	}
}

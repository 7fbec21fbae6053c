package csv

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/format"
)

// Copier copies a run of cells from a reader to a writer that has a separator and no other options.
type Copier struct {
	cursor *cursor
	out    *format.Output
	// start is the writer's first column of the run, and texts takes the cells of each row in its place.
	start *outputColumn
	texts *[format.BatchRows]string
	// The run is of these fields of the reader, whose cells are in the strips from and to.
	first, last int
	from, to    strip
	separator   string
	// refused has a bit for each row of the reader's batch in which the run cannot be copied.
	refused uint64
}

// NewCopier returns the handle by which the reader's fields from first to last go to the writer's columns from one
// on. Both must be of this package.
func NewCopier(in *format.Input, first, last int, out *format.Output, column int) *Copier {
	c, e := in.Cursor.(*cursor), out.Encoder.(*encoder)
	r := &Copier{
		cursor: c, out: out, start: &e.columns[column], texts: &out.Columns[column].Texts,
		first: first, last: last, separator: e.wholeSeparator,
	}
	r.start.runEnd = &e.columns[column+last-first]
	c.copiers = append(c.copiers, r)
	return r
}

// Copy gives the writer the cells of the current row in one piece, if their text is just what it would make of their
// values. If not, it returns false.
func (r *Copier) Copy(row int) bool {
	c := r.cursor
	if r.refused>>((row-c.first)&63)&1 != 0 {
		return false
	}
	at := r.out.Rows & 63
	r.texts[at] = r.from.textThrough(r.to, c.rows[row])
	r.start.copied |= 1 << at
	return true
}

// examine decides for all the rows that the cursor has just read.
func (r *Copier) examine() {
	c := r.cursor
	from, to := c.columns[r.first].index, c.columns[r.last].index
	text, bounds := c.chunk.text, c.chunk.index.Bounds
	r.from, r.to, r.refused = newStrip(text, bounds[from:]), newStrip(text, bounds[to:]), 0
	// Under another quote, or beside a stray one, a bare cell may hold what the writer must quote.
	possible := c.chunk.index.Regular && c.quote == '"' && c.source.dialect.Separator == r.separator
	for k := r.first; k <= r.last; k++ {
		r.refused |= c.columns[k].rewritten
		possible = possible && c.columns[k].index == from+k-r.first
	}
	if !possible {
		r.refused = math.MaxUint64
	}
}

package csv

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/strips"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Copier copies a run of cells from a reader to a writer that has no options but a separator and the escaping of
// formulas.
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
	// refused has a bit for each row of the reader's batch in which the run cannot be copied. They are all set while
	// the batch is unexamined, as it stays where only rejects are copied and there is none.
	refused    uint64
	unexamined bool
	// escapes says that the writer escapes formulas.
	escapes bool
}

// NewCopier returns the handle by which the reader's fields from first to last go to the writer's columns from one
// on. Both must be of this package.
func NewCopier(in *format.Input, first, last int, out *format.Output, column int) *Copier {
	c, e := in.Cursor.(*cursor), out.Encoder.(*encoder)
	r := &Copier{
		cursor: c, out: out, start: &e.columns[column], texts: &out.Columns[column].Texts,
		first: first, last: last, separator: e.wholeSeparator, escapes: e.escapeFormulas,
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
		if !r.unexamined {
			return false
		}
		r.examine()
		return r.Copy(row)
	}
	at := r.out.Rows & 63
	r.texts[at] = r.from.TextThrough(r.to.Strip, c.rows[row].first)
	r.start.copied |= 1 << at
	return true
}

// examine decides for all the rows that the cursor has just read.
func (r *Copier) examine() {
	c := r.cursor
	r.unexamined = false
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
		return
	}
	for k := r.first; r.escapes && k <= r.last; k++ {
		if col := &c.columns[k]; col.Type.Kind == spec.String && !col.absent {
			r.refused |= startFormulas(newStrip(text, bounds[col.index:]), c.rows[c.first:][:c.filled])
		}
	}
}

// startFormulas returns a bit for each row whose cell starts as a formula does.
func startFormulas(s strip, rows []row) (found uint64) {
	for i := len(rows) - 1; i >= 0; i-- {
		found += found + uint64(startsFormula[strips.ByteOf(s.textOf(rows[i]), 0)])
	}
	return found
}

var startsFormula = func() (starts [256]uint8) {
	for _, c := range []byte(formulaStarts) {
		starts[c] = 1
	}
	return starts
}()

package csv

import (
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Cell is the value of one field in the current row. Int holds an int, a date, a timestamp or a narrow decimal.
type Cell struct {
	Text string
	Int  int64
	high int64
	Null bool
}

// Float returns the value of a float.
func (c *Cell) Float() float64 { return math.Float64frombits(uint64(c.Int)) }

// Bool returns the value of a bool.
func (c *Cell) Bool() bool { return c.Int != 0 }

// Wide returns the value of a decimal of over 18 digits.
func (c *Cell) Wide() value.Int128 { return value.Int128{Lo: uint64(c.Int), Hi: c.high} }

// batchRows is a bit for each in a word, and few enough for the text and the cells to stay in the first cache.
const batchRows = 64

// Batch reads some fields a column at a time, a few rows ahead. A loop over one column makes no calls and repeats its
// branches, so it takes half the time that the getters of a [Cursor] do. Faults are still noted row by row.
type Batch struct {
	cursor *Cursor
	fields []int
	// cells holds the rows of the block from first on, and at is the current one among them.
	cells           []Cell
	first, rows, at int

	// Each field has a bit for each row in which its cell is left to the cursor's getter, and for each in which a
	// writer would not spell it as the file does.
	pending, respelled []uint64
	anyPending         uint64
	runs               []copiedRun
}

type copiedRun struct {
	first, last int
	separator   byte
	// The run lies between these columns, and refused has a bit for each row in which it cannot be copied.
	from, to int
	refused  uint64
}

// Batch returns a faster way to read the fields with some indexes, which must rise.
func (c *Cursor) Batch(fields ...int) *Batch {
	t := &Batch{
		cursor: c, fields: fields, cells: make([]Cell, batchRows*len(fields)),
		pending: make([]uint64, len(fields)), respelled: make([]uint64, len(fields)),
	}
	c.block.OnReset(func() { t.rows = 0 })
	return t
}

// Seek moves the cursor to a row of the block, notes the faults of the batch's fields, and returns their cells.
func (t *Batch) Seek(row int) []Cell {
	at := row - t.first
	if uint(at) >= uint(t.rows) {
		t.fill(row)
		at = 0
	}
	c, width := t.cursor, len(t.fields)
	t.at, c.row = at, c.rows[row]
	c.setBounds(&c.chunk.index.Bounds[c.row.first])
	if t.anyPending>>(at&63)&1 != 0 {
		t.finish()
	}
	return t.cells[t.at*width:]
}

// Copier returns the handle by which a writer copies the batch's cells from first to last.
func (t *Batch) Copier(first, last int, separator byte) Copier {
	t.runs = append(t.runs, copiedRun{first: first, last: last, separator: separator})
	return Copier{t, len(t.runs) - 1}
}

// Copier copies a run of cells from a reader to a writer that has a separator and no other options.
type Copier struct {
	batch *Batch
	run   int
}

// Copy writes the cells of the current row in one move, if their text is just what the writer would make of their
// values. If not, it writes nothing and returns false.
func (c Copier) Copy(to *Encoder) bool {
	t := c.batch
	run := &t.runs[c.run]
	if run.refused>>(t.at&63)&1 != 0 {
		return false
	}
	start, _ := t.cursor.span(run.from)
	_, end := t.cursor.span(run.to)
	to.out.Bytes = append(to.out.Bytes, t.cursor.slice(start, end+1)...)
	to.out.Bytes[len(to.out.Bytes)-1] = run.separator
	return true
}

// fill reads ahead from a row. A malformed one has no cells to look at, and is a batch by itself.
func (t *Batch) fill(first int) {
	c := t.cursor
	rows := c.rows[first:min(first+batchRows, len(c.rows))]
	if flawed := slices.IndexFunc(rows, func(r row) bool { return r.flaw != sound }); flawed >= 0 {
		rows = rows[:flawed]
	}
	t.first, t.rows, t.anyPending = first, max(len(rows), 1), 0
	for slot, k := range t.fields {
		if len(rows) == 0 {
			t.pending[slot], t.respelled[slot], t.anyPending = 1, 1, 1
		} else {
			t.pending[slot], t.respelled[slot] = 0, 0
			t.readColumn(rows, &c.columns[k], slot)
		}
	}
	for i := range t.runs {
		t.examine(&t.runs[i])
	}
}

func (t *Batch) examine(run *copiedRun) {
	c := t.cursor
	run.from, run.to, run.refused = c.columns[t.fields[run.first]].index, c.columns[t.fields[run.last]].index, 0
	// Under another quote, or beside a stray one, a bare cell may hold what the writer must quote.
	possible := c.chunk.index.Regular && c.quote == '"' && c.source.dialect.Separator == run.separator
	for slot := run.first; slot <= run.last; slot++ {
		run.refused |= t.respelled[slot]
		possible = possible && c.columns[t.fields[slot]].index == run.from+slot-run.first
	}
	if !possible {
		run.refused = math.MaxUint64
	}
}

// finish reads the pending cells of the current row.
func (t *Batch) finish() {
	c := t.cursor
	if c.row.flaw != sound {
		c.refuse()
	}
	for slot, k := range t.fields {
		if t.pending[slot]>>t.at&1 == 0 {
			continue
		}
		cell := &t.cells[t.at*len(t.fields)+slot]
		switch kind := &c.columns[k].Type; kind.Kind {
		case spec.String:
			cell.Text, cell.Null = c.String(k)
		case spec.Int:
			cell.Int, cell.Null = c.Int(k)
		case spec.Date:
			cell.Int, cell.Null = c.Date(k)
		case spec.Timestamp:
			cell.Int, cell.Null = c.Timestamp(k)
		case spec.Float:
			v, null := c.Float(k)
			cell.Int, cell.Null = int64(math.Float64bits(v)), null
		case spec.Bool:
			v, null := c.Bool(k)
			cell.Int, cell.Null = value.BoolToInt(v), null
		case spec.Decimal:
			v, null := c.Wide(k)
			cell.Int, cell.high, cell.Null = int64(v.Lo), v.Hi, null
		}
	}
}

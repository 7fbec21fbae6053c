package csv

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Cell is the value of one field in the current row. Text holds a string or bytes, and Int an int, a date, a
// timestamp or a narrow decimal.
type Cell struct {
	Text string
	// The assembly knows that high follows Int.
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

// Batch reads some fields a column at a time, a few rows ahead. A loop over one column makes no calls and can use
// vectors, so it is several times as fast as the getters of a [Cursor]. Faults are still noted row by row.
type Batch struct {
	cursor *Cursor
	fields []int
	// cells holds the rows of the block from first to end. Those before ready need nothing more.
	cells             []Cell
	first, ready, end int

	// Each field has a bit for each row in which its cell is left to the cursor's getter, and for each in which a
	// writer would not spell it as the file does.
	pending, respelled []uint64
	anyPending         uint64
	copiers            []*Copier
	months             monthCache

	peeled peeled
	// doubled, once it is known, has a bit for each row that may hold a doubled quote.
	doubled      uint64
	doubledKnown bool
}

// Batch returns a faster way to read the fields with some indexes, which must rise.
func (c *Cursor) Batch(fields ...int) *Batch {
	t := &Batch{
		cursor: c, fields: fields, cells: make([]Cell, batchRows*len(fields)),
		pending: make([]uint64, len(fields)), respelled: make([]uint64, len(fields)),
	}
	t.peeled.init()
	c.block.OnReset(func() { t.ready, t.end = 0, 0 })
	return t
}

// Seek moves to each row of the block in turn, and notes the faults of the batch's fields.
func (t *Batch) Seek(row int) {
	if row >= t.ready {
		t.prepare(row)
	}
}

// Cells returns those of the current row, in the order of the batch's fields.
func (t *Batch) Cells(row int) []Cell { return t.cells[(row-t.first)*len(t.fields):] }

// Point lets the cursor's getters read the other fields of the current row.
func (t *Batch) Point(row int) {
	c := t.cursor
	c.block.At(row)
	c.row = c.rows[row]
	if c.setBounds(&c.chunk.index.Bounds[c.row.first]); c.row.flaw != sound {
		c.setBounds(&c.emptyCells[0])
	}
}

func (t *Batch) prepare(row int) {
	if row >= t.end {
		t.fill(row)
	}
	at := row - t.first
	if t.anyPending>>at&1 != 0 {
		t.finish(row)
	}
	t.ready = min(row+1+bits.TrailingZeros64(t.anyPending>>at>>1), t.end)
}

// fill reads ahead from a row. A malformed one has no cells to look at, and is a batch by itself.
func (t *Batch) fill(first int) {
	c := t.cursor
	rows := c.rows[first:min(first+batchRows, len(c.rows))]
	if flawed := slices.IndexFunc(rows, func(r row) bool { return r.flaw != sound }); flawed >= 0 {
		rows = rows[:flawed]
	}
	t.first, t.end, t.anyPending, t.doubledKnown = first, first+max(len(rows), 1), 0, false
	for slot, k := range t.fields {
		if len(rows) == 0 {
			t.pending[slot], t.respelled[slot], t.anyPending = 1, 1, 1
		} else {
			t.pending[slot], t.respelled[slot] = 0, 0
			t.readColumn(rows, &c.columns[k], slot)
		}
	}
	for _, copier := range t.copiers {
		copier.examine()
	}
}

// finish reads the pending cells of a row.
func (t *Batch) finish(row int) {
	c, cells := t.cursor, t.Cells(row)
	c.Seek(row)
	for slot, k := range t.fields {
		if t.pending[slot]>>(row-t.first)&1 != 0 {
			c.readCell(k, &cells[slot])
		}
	}
}

func (c *Cursor) readCell(k int, cell *Cell) {
	switch c.columns[k].Type.Kind {
	case spec.String:
		cell.Text, cell.Null = c.String(k)
	case spec.Bytes:
		cell.Text, cell.Null = c.Bytes(k)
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

package xlsx

import (
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// maxBuffered is the size of text, or of cells, at which a buffer takes no more rows.
const maxBuffered = 256 << 10

// kind is what a cell holds.
type kind uint8

const (
	blank kind = iota
	text
	number
	// literal is a bool or a date that was saved in words.
	literal
	// failure is an error such as #N/A, and uncomputed a formula that was saved without its result.
	failure
	uncomputed
	// garbled is text that is not UTF-8.
	garbled
)

// cell is a cell that is not blank. Its text is a stretch of its buffer's.
type cell struct {
	start, end int32
	column     uint16
	kind       kind
	numberFormat
}

// row is a row that is not blank. Its cells are a stretch of its buffer's.
type row struct {
	line       int64
	first, end int
}

// rowBuffer holds copies of some rows of a sheet, so that a worker can read them while another reads on.
type rowBuffer struct {
	rows     []row
	cells    []cell
	text     []byte
	calendar calendar
	scratch  []byte
}

func (b *rowBuffer) reset(c calendar) {
	b.rows, b.cells, b.text, b.calendar = b.rows[:0], b.cells[:0], b.text[:0], c
}

// adopt adds a range of the rows of another buffer.
func (b *rowBuffer) adopt(other *rowBuffer, from, to int) {
	for i := from; i < to; i++ {
		first := len(b.cells)
		for _, c := range other.cellsOf(i) {
			start := len(b.text)
			b.text = append(b.text, other.saved(c)...)
			c.start, c.end = int32(start), int32(len(b.text))
			b.cells = append(b.cells, c)
		}
		b.rows = append(b.rows, row{other.rows[i].line, first, len(b.cells)})
	}
}

// full reports whether the buffer has no room for a row, beside the rows that it was given by another.
func (b *rowBuffer) full(adopted *rowBuffer) bool {
	return len(b.text)-len(adopted.text) >= maxBuffered || len(b.cells)-len(adopted.cells) >= maxBuffered/16
}

func (b *rowBuffer) cellsOf(row int) []cell { return b.cells[b.rows[row].first:b.rows[row].end] }

// saved returns a cell's text as the workbook has it.
func (b *rowBuffer) saved(c cell) string { return value.View(b.text[c.start:c.end]) }

// isVisible reports whether a cell holds more than white space.
func (b *rowBuffer) isVisible(c cell) bool { return c.kind != text || value.Trim(b.saved(c)) != "" }

// textOf returns a cell's value as text that needs no marks or format to be read.
func (b *rowBuffer) textOf(arena *value.Arena, c cell) string {
	saved := b.saved(c)
	if c.kind != number {
		return saved
	}
	saved = withoutIdleZeros(saved)
	if c.shows == asNumber && int(c.digits) <= len(saved) && isShown(saved) {
		return saved
	}
	n, fast := value.FastFloat(saved, '.')
	if !fast {
		var err error
		if n, err = strconv.ParseFloat(saved, 64); err != nil {
			return saved
		}
	}
	var done bool
	if c.shows != asNumber {
		b.scratch, done = b.calendar.appendTime(b.scratch[:0], n, c.shows)
	} else if c.digits > 0 && n >= 0 && n < 1e15 && n == float64(int64(n)) {
		b.scratch, done = appendPadded(b.scratch[:0], int64(n), int(c.digits)), true
	}
	if !done {
		b.scratch = appendShown(b.scratch[:0], n)
	}
	return arena.Copy(b.scratch)
}

// texts returns the trimmed text of each column of a row, up to its last cell. They outlast the buffer.
func (b *rowBuffer) texts(row int) []string {
	cells := b.cellsOf(row)
	texts := make([]string, cells[len(cells)-1].column+1)
	var arena value.Arena
	for _, c := range cells {
		texts[c.column] = strings.Clone(value.Trim(b.textOf(&arena, c)))
	}
	return texts
}

package xlsx

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	format.RowByRow
	reader *Reader
	block  *engine.Block
	buffer rowBuffer
	table  *table
	// accounted is the reader's from before the buffer. Trailing counts the lines skipped at the end of a sheet, for
	// which there is a block of no rows.
	accounted, trailing int64
	// row holds the cells of the current row by column, and line is its number.
	row     []cell
	line    int64
	scratch []byte
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b, table: &table{}}
	b.ReadFrom(c.nextBlock)
	b.OnCommit(r.step, c.countSkipped)
	return format.NewInput(b, r.options.Fields, c)
}

func (c *cursor) MoveTo(row int) {
	c.line = c.Line(row)
	c.row = slices.Grow(c.row[:0], c.table.width)[:c.table.width]
	clear(c.row)
	for _, x := range c.buffer.cellsOf(row) {
		if int(x.column) < len(c.row) {
			c.row[x.column] = x
		}
	}
}

// cell returns a field's cell in the current row.
func (c *cursor) cell(k int) cell {
	if column := c.table.columns[k]; column != inputs.Absent {
		return c.row[column]
	}
	return cell{}
}

// Read gives a string field any other value in its default spelling.
func (c *cursor) Read(k int, into *format.Column, at int) {
	into.Clear(at)
	x, f, b := c.cell(k), &c.reader.fields[k], c.block
	content := c.buffer.saved(x)
	if x.kind != number || x.shows != asNumber || f.Type.Kind != spec.Float { // a float keeps every digit
		content = c.buffer.textOf(&b.Text, x)
	}
	switch {
	case x.kind == blank, x.kind == text, slices.Contains(f.NullIf, content) && x.kind != uncomputed:
	case x.kind == failure:
		b.Fault(f.Name, "CELL_ERROR", content, "is the error of a formula; to read it as a null, list it in null_if")
		return
	case x.kind == uncomputed:
		b.FaultIn(f.Name, "NOT_COMPUTED",
			"is a formula that was saved without its result; open the workbook and save it again")
		return
	case x.kind == garbled:
		b.Fault(f.Name, "BAD_ENCODING", content, "is not valid UTF-8")
		return
	case x.kind == number && x.shows == asNumber && mayCountDays(f, content):
		b.Fault(f.Name, notOfType(f), content, "is a plain number; if it counts days, give its cell a date format")
		return
	case f.IsNumber(), (x.kind == literal || x.shows != asNumber) && isDated(content):
		f = &c.reader.typed[k]
	}
	faults := b.Faults()
	f.Read(b, cells.Cell{Text: content}, into, at)
	if b.Faults() > faults && c.mayBeHeader() {
		b.Advise(inputs.SecondHeader(f.Type.Kind))
	}
}

// mayBeHeader reports whether the current row is right under the header, and has only words.
func (c *cursor) mayBeHeader() bool {
	isValue := func(x cell) bool { return x.kind > text || strings.ContainsAny(c.buffer.saved(x), "0123456789") }
	return c.table.line > 0 && c.line == c.table.last+1 && !slices.ContainsFunc(c.row, isValue)
}

// mayCountDays reports whether a field wants a date, and a number is too short to spell one as 20240105 does.
func mayCountDays(f *cells.Field, content string) bool {
	if !f.IsTime() || f.Mask != nil {
		return false
	}
	days, _, _ := strings.Cut(content, ".")
	return len(days) < len("20240105")
}

func notOfType(f *cells.Field) string {
	if f.Type.Kind == spec.Date {
		return value.NotDate.Code()
	}
	return value.NotTimestamp.Code()
}

// isDated tells a date from a time alone, which only a declared format can read.
func isDated(content string) bool { return len(content) > 4 && content[4] == '-' }

// Text returns a cell in its default spelling.
func (c *cursor) Text(k int) (string, bool) {
	content := c.buffer.textOf(&c.block.Text, c.cell(k))
	return content, content == ""
}

// File returns the name of the block's file.
func (c *cursor) File() string { return c.table.file }

// Line returns the number that a row of the block has in its sheet.
func (c *cursor) Line(row int) int64 {
	return c.buffer.rows[row].line
}

// Record returns all the cells of a row of the block, as a CSV record.
func (c *cursor) Record(row int) string {
	record, column := c.scratch[:0], 0
	for _, x := range c.buffer.cellsOf(row) {
		record, column = appendCSV(record, c.buffer.textOf(&c.block.Text, x), int(x.column)-column), int(x.column)
	}
	c.scratch = appendCSV(record, "", c.table.width-1-column)
	return c.block.Text.Copy(c.scratch)
}

// Header returns the header of the block's sheet as a CSV record, or "" if it has none.
func (c *cursor) Header() string { return c.table.header }

// appendCSV appends some commas and then a cell.
func appendCSV(dst []byte, content string, commas int) []byte {
	for range commas {
		dst = append(dst, ',')
	}
	if !strings.ContainsAny(content, ",\"\r\n") {
		return append(dst, content...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(content, `"`, `""`)...), '"')
}

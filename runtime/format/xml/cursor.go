package xml

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	reader *Reader
	block  *engine.Block
	chunk  chunk

	// The batch starts at the row first of the block. It has these cells for each field, and these flaws.
	first   int
	columns [][format.BatchRows]cell
	flaws   [format.BatchRows]cell
	// at is the place of the current row in the batch.
	at int
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b, chunk: chunk{reader: r}, columns: make([][format.BatchRows]cell, len(r.fields))}
	r.chunks.Attach(b, &c.chunk.Chunk, &c.chunk, func() {})
	b.OnCommit(r.step, c.countEmptyParents)
	return format.NewInput(b, r.options.Fields, c)
}

// countEmptyParents counts those up to the last row that the run took.
func (c *cursor) countEmptyParents() error {
	count := c.chunk.emptyParents
	for row := range c.block.Rows {
		count += c.record(row).emptyParents()
	}
	if count > 0 {
		c.reader.run.Ledger.CountEmptyParents(c.reader.step, count)
	}
	return nil
}

func (c *cursor) record(row int) record { return c.chunk.at(c.chunk.FirstRow + row) }

// Fill leaves to Read each value that may have a fault, or that an option may change.
func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	c.first = first
	var flawed uint64
	for at := range batch.Rows {
		r := c.record(first + at)
		var next int
		if c.flaws[at], next = r.flaw(); c.flaws[at].state != absent {
			flawed |= 1 << at
		}
		for _, k := range c.reader.paths.order {
			c.columns[k][at], next = r.cellAt(next)
		}
	}
	for _, k := range fields {
		into := &batch.Columns[k]
		into.Pending = c.fillColumn(&c.reader.fields[k], c.columns[k][:batch.Rows], into) | flawed
		pending |= into.Pending
	}
	return pending | flawed
}

func (c *cursor) fillColumn(f *cells.Field, column []cell, into *format.Column) (pending uint64) {
	into.Nulls = 0
	point, unseen := byte('.'), value.Convention(0)
	if f.IsNumber() {
		point, unseen = f.Point(), f.Unseen(c.block)
	}
	for at, x := range column {
		var ok bool
		switch {
		case x.state == absent || x.state == isNull:
			into.Clear(at)
			ok = !f.Required && f.Default == nil
		case x.state != present || x.text == "":
		case into.Kind == format.String:
			into.Texts[at] = x.text
			ok = f.NullIf == nil && (f.Trim == spec.TrimNone || len(value.Trim(x.text)) == len(x.text))
		default:
			ok = f.ReadUsual(x.text, point, unseen, into, at)
		}
		if !ok {
			pending |= 1 << at
		}
	}
	return pending
}

func (c *cursor) MoveTo(row int) {
	c.at = row - c.first
	if flaw := c.flaws[c.at]; flaw.state != absent {
		c.block.FaultIn("", codes[flaw.state], c.block.Text.Concat("the record is not well-formed XML: ", flaw.text))
		c.block.Seal()
	}
}

func (c *cursor) Read(k int, into *format.Column, at int) {
	f, x := &c.reader.fields[k], c.columns[k][c.at]
	into.Clear(at)
	switch {
	case c.flaws[c.at].state != absent:
	case x.state == absent || x.state == isNull:
		f.Read(c.block, cells.Cell{}, into, at)
	case x.state == present:
		f.Read(c.block, cells.Cell{Text: x.text, KeepEmpty: c.reader.options.KeepEmpty}, into, at)
	case x.state == repeated:
		c.block.FaultIn(f.Name, codes[x.state], "is there more than once; "+chooseOne)
	case x.state == nested:
		c.block.FaultIn(f.Name, codes[x.state],
			"holds other elements; name one of them in the field's column, or end that in //text() for all their text")
	default:
		c.block.FaultIn(f.Name, codes[x.state], c.block.Text.Concat("is not well-formed XML: ", x.text))
	}
}

// Text gives the first of the values that repeat, and of a malformed record those that were made out.
func (c *cursor) Text(k int) (text string, null bool) {
	if x := c.columns[k][c.at]; x.state == present || x.state == repeated {
		return x.text, false
	}
	return "", true
}

func (c *cursor) File() string { return c.chunk.File() }

// Line returns the line on which the element of a row starts.
func (c *cursor) Line(row int) int64 { return c.record(row).line() }

// Record returns the element of a row as the file has it, or the start tag of an empty parent.
func (c *cursor) Record(row int) string {
	raw, _ := c.record(row).cellAt(recordHeader)
	return raw.text
}

// Header returns "": an element needs none.
func (c *cursor) Header() string { return "" }

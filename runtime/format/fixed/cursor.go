package fixed

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/format/internal/strips"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	reader  *Reader
	block   *engine.Block
	chunk   chunk
	columns []column
	// gaps are the slots that no field reads, if other_columns asks for them.
	gaps []spec.Slot
	// rows are those of the block. The batch starts at the row first, and at is the current row's place in it.
	rows      []row
	first, at int
	// examined has what is known of each row of the batch that is not plain.
	examined [format.BatchRows]examined
	// plain has the part of each that the loops may look at.
	plain [format.BatchRows]scan.Record

	line    line
	pairs   strips.Pairs
	parser  strips.Parser
	scratch []byte
}

// column is a field, and what its fast paths may take for granted.
type column struct {
	strips.Column
	spec.Slot
	index int
	// readsEmpty says that an empty cell is not simply a null, and asItIs that a trimmed string is its own value.
	readsEmpty, asItIs bool
	// respelled is set for a number that has a sign or a decimal mark to move.
	respelled *respelled
}

// examined is a record that is not plain.
type examined struct {
	// cells has the text of each slot, and then of each gap.
	cells []string
	// size is the record's length in the unit of its positions.
	size int
	flaw flaw
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b, chunk: chunk{reader: r}}
	for i := range r.fields {
		f := &r.fields[i]
		c.columns = append(c.columns, column{
			Column: strips.NewColumn(f, b), Slot: r.slots[i], index: i, readsEmpty: f.Required || f.Default != nil,
			asItIs:    f.NullIf == nil && (f.Trim == spec.TrimBare || f.Trim == spec.TrimBoth),
			respelled: newRespelled(&r.respelled[i], r.slots[i]),
		})
	}
	if r.options.OtherColumns != spec.IgnoreOthers {
		c.gaps = gapsBetween(r.slots)
	}
	k := &c.chunk
	r.chunks.Attach(b, &k.Chunk, k, func() { c.rows = k.rows[k.FirstRow:][:b.Rows] })
	b.OnCommit(r.step, c.countPassed)
	return format.NewInput(b, r.options.Fields, c)
}

// gapsBetween returns all that some slots leave out of a record.
func gapsBetween(slots []spec.Slot) (gaps []spec.Slot) {
	next := 1
	byStart := func(a, b spec.Slot) int { return a.Start - b.Start }
	for _, slot := range slices.SortedFunc(slices.Values(slots), byStart) {
		if slot.Start > next {
			gaps = append(gaps, spec.Slot{Start: next, Width: slot.Start - next})
		}
		next = max(next, slot.End()+1)
	}
	return append(gaps, spec.Slot{Start: next, Width: maxLine})
}

// countPassed counts the lines passed over before each row that the run took, and notes the unclaimed types.
func (c *cursor) countPassed() error {
	k, r := &c.chunk, c.reader
	from, to := k.passedUpTo(k.FirstRow), k.passedUpTo(k.FirstRow+c.block.Rows)
	if k.Source == nil && k.OpenErr == nil {
		to = k.before
	}
	if to != from {
		r.run.Ledger.CountSkipped(r.step, to.lines-to.unclaimed-(from.lines-from.unclaimed))
		r.run.Ledger.CountUnclaimed(r.step, to.unclaimed-from.unclaimed)
	}
	if k.FirstRow > 0 || r.options.Unclaimed != spec.WarnOfUnclaimed || len(k.unclaimed) == 0 {
		return nil
	}
	file, met := r.run.Params.MaskPath(k.File()), map[string]bool{}
	for _, record := range k.unclaimed {
		c.line.set(k.text(record), k.Source.alphabet)
		if name := k.Source.typeOf(&c.line); !met[name] {
			met[strings.Clone(name)] = true
			r.noteUnclaimed(name, engine.Origin{File: file, Line: k.Line + int64(record.line)})
		}
	}
	return nil
}

// examine finds the cells of a record that is not plain.
func (c *cursor) examine(r row, into *examined) {
	s, l, raw := c.chunk.Source, &c.line, c.chunk.text(r)
	l.set(raw, s.alphabet)
	u, f := s.examine(l, raw)
	if r.unclaimed {
		f = flaw{unknownType, "no step reads a record of type " + strconv.Quote(s.typeOf(l)) + "; " + unclaimedRemedy}
	}
	text := c.lastingText()
	into.cells, into.size, into.flaw = into.cells[:0], l.size[u], f
	for _, slots := range [][]spec.Slot{s.slots, c.gaps} {
		for i := range slots {
			start, end, _ := l.span(&slots[i], u)
			into.cells = append(into.cells, text[start:end])
		}
	}
}

// lastingText returns the text of the cursor's line, in a place that lasts as long as the block.
func (c *cursor) lastingText() string {
	if len(c.line.wides) == 0 || c.chunk.Source.alphabet == utf8Alphabet {
		return c.line.text
	}
	return c.block.Text.Copy(c.line.scratch)
}

// cell returns the text of a slot or a gap, which has an index among those, in a place of the batch. It also returns
// how many of its positions the record has.
func (c *cursor) cell(slot *spec.Slot, index, at int) (text string, filled int) {
	r := c.rows[c.first+at]
	if r.plain == 0 {
		e := &c.examined[at]
		return e.cells[index], max(min(e.size, slot.End())-slot.Start+1, 0)
	}
	record := c.chunk.text(r)
	text = record[min(slot.Start-1, len(record)):min(slot.End(), len(record))]
	return text, len(text)
}

func (c *cursor) isFlawed(at int) bool {
	return c.rows[c.first+at].plain == 0 && c.examined[at].flaw.code != ""
}

func (c *cursor) MoveTo(row int) {
	if c.at = row - c.first; c.isFlawed(c.at) {
		f := c.examined[c.at].flaw
		c.block.FaultIn("", f.code, f.problem)
		c.block.Seal()
		return
	}
	for i := range c.gaps {
		gap := &c.gaps[i]
		if text, _ := c.cell(gap, len(c.reader.slots)+i, c.at); !isBlank(text) {
			name := "from position " + number(gap.Start)
			if err := c.reader.others.Note(c.File(), c.Line(row), name); err != nil {
				c.block.Refuse(err)
			}
		}
	}
}

func (c *cursor) Read(k int, into *format.Column, at int) {
	col := &c.columns[k]
	text, filled := c.cell(&col.Slot, k, c.at)
	text = trimNULs(text)
	switch {
	case c.isFlawed(c.at):
		into.Clear(at)
	case into.Kind == format.String:
		if keepsRight := col.Trim == spec.TrimNone || col.Trim == spec.TrimLeft; keepsRight && filled < col.Width {
			text = c.block.Text.Concat(text, strings.Repeat(" ", col.Width-filled))
		}
		col.Read(c.block, cells.Cell{Text: text}, into, at)
	case col.isCut(text, filled):
		c.block.Fault(col.Name, tooShort, value.Trim(text), "is cut short by the end of the line; "+
			"if only blanks are missing, set trimmed: true on the field")
		into.Clear(at)
	default:
		c.readValue(col, value.Trim(text), into, at)
		if col.Unseen != 0 {
			col.Unseen = col.Field.Unseen(c.block)
		}
	}
}

// trimNULs drops those that pad a cell, with any blanks after them.
func trimNULs(text string) string {
	if strings.IndexByte(text, 0) < 0 {
		return text
	}
	return strings.TrimRight(text, " \x00")
}

// isCut reports whether a value that is no string may go on beyond the end of its line.
func (col *column) isCut(text string, filled int) bool {
	switch {
	case filled == 0 || filled == col.Width || col.Type.Kind == spec.Bool:
		return false
	case col.Trimmed:
		return col.Sign == spec.TrailingSign && filled < col.Width-1 // only a blank sign can have been trimmed
	case !col.IsTime():
		return true
	}
	// A time is whole if it is as long as a format that always gives that length.
	mask := col.Format
	if mask == "" && col.Type.Kind == spec.Date {
		mask = "yyyy-MM-dd"
	}
	for _, digits := range []string{"yy", "MM", "dd", "HH", "mm", "ss", "SSS"} {
		mask = strings.ReplaceAll(mask, digits, strings.Repeat("0", len(digits)))
	}
	return mask == "" || strings.Trim(mask, "0-/.: ") != "" || len(value.Trim(text)) != len(mask)
}

// Text returns a cell without the blanks around it, even if the record is malformed.
func (c *cursor) Text(k int) (string, bool) {
	text, _ := c.cell(&c.columns[k].Slot, k, c.at)
	text = value.Trim(trimNULs(text))
	return text, text == ""
}

func (c *cursor) File() string { return c.chunk.File() }

// Line returns the line of a row of the block, or the number of its record if there are no line ends.
func (c *cursor) Line(row int) int64 { return c.chunk.Line + int64(c.rows[row].line) }

// Record returns the text of a row of the block, in UTF-8.
func (c *cursor) Record(row int) string {
	c.line.set(c.chunk.text(c.rows[row]), c.chunk.Source.alphabet)
	return c.lastingText()
}

// Header returns the lines that skip has dropped. It starts with a byte-order mark if the file was not in UTF-8.
func (c *cursor) Header() string {
	if c.chunk.Source == nil {
		return ""
	}
	return c.chunk.Source.header
}

package csv

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func (c *cursor) Read(k int, into *format.Column, at int) {
	col := &c.columns[k]
	start, end := c.span(col.index)
	if into.Kind == format.String {
		if text, ok := c.usualString(col); ok {
			into.Texts[at] = text
			into.SetNull(at, text == "")
			return
		}
	} else if !col.absent && col.ReadUsual(c.bareText(c.between(start, end)), col.point, col.unseen, into, at) {
		return
	}

	if c.row.flaw != wellFormed || start == end && !col.readsEmpty {
		into.Clear(at)
		return
	}
	faults := c.block.Faults()
	col.Read(c.block, c.cell(col), into, at)
	if c.block.Faults() > faults && start < end && !col.absent {
		c.adviseOnFirstRow(col)
	}
	if col.unseen != 0 {
		col.unseen = col.Unseen(c.block)
	}
	if c.reader.mayBeDump() && !col.absent {
		c.showNull(col, c.between(start, end))
	}
}

// usualString reads a string that is bare, or in quotes, or has white space at an end, and needs nothing else.
func (c *cursor) usualString(col *column) (text string, ok bool) {
	start, end := c.span(col.index)
	first := c.byteAt(start)
	if c.needsCare[first]|c.needsCare[c.byteAt(end-1)] == 0 && end-start >= col.leastBare {
		return c.between(start, end), true
	}
	x := &c.chunk.index
	quoted := int(first) == c.quote && end-start-2 >= col.leastQuoted
	if quoted && x.Regular && !x.NearDoubledQuote(uint32(start), uint32(end)) {
		return c.between(start+1, end-1), true
	}
	text = value.Trim(c.between(start, end))
	plain := col.Trim == spec.TrimBare && len(text) >= max(col.leastBare, 1) && !strings.HasPrefix(text, byteOrderMark)
	// A quote at the end may be that of a cell, or of ="01234".
	return text, plain && int(text[len(text)-1]) != c.quote && !strings.HasSuffix(text, padding)
}

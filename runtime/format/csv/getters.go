package csv

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// slowly reads a cell that the fast path could not.
func slowly[T any](c *Cursor, col *column, read func(*cells.Field, *engine.Block, cells.Cell) (T, bool)) (v T, null bool) {
	if c.row.flaw != sound {
		return v, true
	}
	start, end := c.span(col.index)
	if start == end && !col.Required && col.Default == nil {
		return v, true
	}
	faults := c.block.Faults()
	v, null = read(col.Field, c.block, c.cell(col))
	if c.block.Faults() > faults && start < end && !col.absent {
		c.adviseOnFirstRow(col)
	}
	if col.point == cells.NoPoint && col.Point(c.block) != cells.NoPoint {
		*col = c.newColumn(col.Field, col.index)
	}
	return v, null
}

// String returns a string.
func (c *Cursor) String(k int) (string, bool) {
	col := &c.columns[k]
	start, end := c.span(col.index)
	first := c.byteAt(start)
	if c.needsCare[first]|c.needsCare[c.byteAt(end-1)] == 0 && end-start >= col.leastBare {
		return c.slice(start, end), start == end
	}
	x := &c.chunk.index
	if int(first) == c.quote && end-start-2 >= col.leastQuoted && x.Regular && !x.NearDoubledQuote(uint32(start), uint32(end)) {
		return c.slice(start+1, end-1), start+2 == end
	}
	return c.paddedString(col)
}

// paddedString reads a string that may have white space at an end.
func (c *Cursor) paddedString(col *column) (string, bool) {
	if col.Trim == spec.TrimBare {
		text := value.Trim(c.slice(c.span(col.index)))
		plain := len(text) >= max(col.leastBare, 1) && !strings.HasPrefix(text, byteOrderMark)
		// A quote at the end may be that of a cell, or of ="01234".
		if plain && int(text[len(text)-1]) != c.quote {
			return text, false
		}
	}
	return slowly(c, col, (*cells.Field).String)
}

// Bytes returns bytes.
func (c *Cursor) Bytes(k int) (string, bool) { return slowly(c, &c.columns[k], (*cells.Field).Bytes) }

// Int returns an int.
func (c *Cursor) Int(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := value.FastInt(c.bare(col.index)); ok && col.direct {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Int)
}

// Float returns a float.
func (c *Cursor) Float(k int) (float64, bool) {
	col := &c.columns[k]
	if text := c.bare(col.index); col.direct && !col.doubts(text) {
		if v, ok := value.FastFloat(text, col.point); ok {
			return v, false
		}
	}
	return slowly(c, col, (*cells.Field).Float)
}

func (col *column) doubts(text string) bool {
	return col.Notation.DoubtPoint && col.Notation.Doubtful(text)
}

// Decimal returns a decimal of up to 18 digits.
func (c *Cursor) Decimal(k int) (int64, bool) {
	col := &c.columns[k]
	if text := c.bare(col.index); col.direct && !col.doubts(text) {
		if v, ok := value.FastDecimal(text, col.point, col.Type.Precision, col.Type.Scale); ok {
			return v, false
		}
	}
	return slowly(c, col, (*cells.Field).Decimal)
}

// Wide returns a decimal of over 18 digits.
func (c *Cursor) Wide(k int) (value.Int128, bool) {
	col := &c.columns[k]
	if text := c.bare(col.index); col.direct && !col.doubts(text) {
		if v, ok := value.FastDecimal(text, col.point, col.Type.Precision, col.Type.Scale); ok {
			return value.Widen(v), false
		}
	}
	return slowly(c, col, (*cells.Field).Wide)
}

// Bool returns a bool.
func (c *Cursor) Bool(k int) (v, null bool) {
	col := &c.columns[k]
	if v, fault := value.ParseBool(c.bare(col.index)); fault == value.OK && col.direct {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Bool)
}

// Date returns a date.
func (c *Cursor) Date(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := col.fastDate(c.bare(col.index)); ok && col.direct {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Date)
}

func (col *column) fastDate(text string) (int64, bool) {
	if col.Mask == nil {
		return value.FastDate(text)
	}
	v, fault := value.ParseDate(text, col.Mask)
	return v, fault == value.OK
}

// Timestamp returns a timestamp.
func (c *Cursor) Timestamp(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := col.fastTimestamp(c.bare(col.index)); ok && col.direct {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Timestamp)
}

func (col *column) fastTimestamp(text string) (int64, bool) {
	if col.Mask == nil {
		return value.FastTimestampIn(text, col.Zone)
	}
	v, fault := value.ParseTimestamp(text, col.Mask, col.Zone)
	return v, fault == value.OK
}

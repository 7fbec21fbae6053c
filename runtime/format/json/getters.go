package json

import (
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/value"
)

// raw returns a field's text, if the fast path may read it, and else one that no parser accepts.
func (c *Cursor) raw(col *column) string {
	if !col.isDirect() {
		return ""
	}
	return c.parser.text[col.value.start:col.value.end]
}

// String returns a string. Any other value is returned as its JSON text.
func (c *Cursor) String(k int) (string, bool) {
	col := &c.columns[k]
	if col.isDirect() {
		return c.parser.text[col.value.start:col.value.end], false
	}
	if col.value.kind <= null && !col.Required && col.Default == nil {
		return "", true
	}
	return slowly(c, col, (*cells.Field).String)
}

// Bytes returns bytes.
func (c *Cursor) Bytes(k int) (string, bool) { return slowly(c, &c.columns[k], (*cells.Field).Bytes) }

// Int returns an int.
func (c *Cursor) Int(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := value.FastInt(c.raw(col)); ok {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Int)
}

// Float returns a float.
func (c *Cursor) Float(k int) (float64, bool) {
	col := &c.columns[k]
	if v, ok := value.FastFloat(c.raw(col), '.'); ok {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Float)
}

// Decimal returns a decimal of up to 18 digits.
func (c *Cursor) Decimal(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := value.FastDecimal(c.raw(col), '.', col.Type.Precision, col.Type.Scale); ok {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Decimal)
}

// Wide returns a decimal of over 18 digits.
func (c *Cursor) Wide(k int) (value.Int128, bool) {
	col := &c.columns[k]
	if v, ok := value.FastDecimal(c.raw(col), '.', col.Type.Precision, col.Type.Scale); ok {
		return value.Widen(v), false
	}
	return slowly(c, col, (*cells.Field).Wide)
}

// Bool returns a bool.
func (c *Cursor) Bool(k int) (v, null bool) {
	col := &c.columns[k]
	if v, fault := value.ParseBool(c.raw(col)); fault == value.OK {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Bool)
}

// Date returns a date.
func (c *Cursor) Date(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := value.FastDate(c.raw(col)); ok && col.Mask == nil {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Date)
}

// Timestamp returns a timestamp.
func (c *Cursor) Timestamp(k int) (int64, bool) {
	col := &c.columns[k]
	if v, ok := value.FastTimestamp(c.raw(col)); ok && col.Mask == nil && col.Zone == nil {
		return v, false
	}
	return slowly(c, col, (*cells.Field).Timestamp)
}

// Check notes the fault of a field whose value is not needed.
func (c *Cursor) Check(k int) { cells.CheckWith(c, k, c.columns[k].Type.Kind) }

package format

import "cmp"

// Bound is a comparison that every row which the pipeline keeps must pass. A reader may pass over rows that it knows
// to fail one and to have no fault, with [engine.Block.PassOver]. A null fails every bound.
type Bound struct {
	Field int
	// Symbol is ==, <, <=, > or >=, and the field stands on its left.
	Symbol string
	// The value is in the array of a [Column] that the field's kind names.
	Int  int64
	Text string
}

// IntBound returns a bound on an int, a date, a timestamp or a decimal of up to 18 digits.
func IntBound(field int, symbol string, v int64) Bound {
	return Bound{Field: field, Symbol: symbol, Int: v}
}

// TextBound returns a bound on a string or bytes.
func TextBound(field int, symbol, v string) Bound {
	return Bound{Field: field, Symbol: symbol, Text: v}
}

// Excludes reports whether no value from low to high stands in the relation of a [Bound] to v.
func Excludes[T cmp.Ordered](low, high T, symbol string, v T) bool {
	switch symbol {
	case "<":
		return low >= v
	case "<=":
		return low > v
	case ">":
		return high <= v
	case ">=":
		return high < v
	}
	return v < low || v > high
}

// ExcludesFirst reports whether the first place of the field's column fails the bound.
func (b Bound) ExcludesFirst(c *Column) bool {
	if c.Kind == String || c.Kind == Bytes {
		return c.Null(0) || Excludes(c.Texts[0], c.Texts[0], b.Symbol, b.Text)
	}
	return c.Null(0) || Excludes(c.Ints[0], c.Ints[0], b.Symbol, b.Int)
}

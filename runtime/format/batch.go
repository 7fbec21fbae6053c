// Package format declares how rows enter and leave the generated loops. Each format below this folder, and package
// database, implements it.
//
// Rows move in a [Batch] of typed columns. A [Reader] gives each worker an [Input], which has the format's [Cursor]
// fill a batch ahead of the loop. A [Writer] gives each worker an [Output], which hands the format's [Encoder] a batch
// whenever the loop has filled one. So the loop only loads and stores values, and is the same for every format.
package format

import (
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// BatchRows is the most rows in a batch: one for each bit of a mask, and few enough to stay in the first cache.
const BatchRows = 64

// lastPlace, as a mask, shows the compiler that a place is inside a column.
const lastPlace = BatchRows - 1

// Batch holds some consecutive rows of a block. A row's index in it is its place.
type Batch struct {
	Rows    int
	Columns []Column
}

// Column holds the values of one field, in the array that its kind names. Texts last until the block is committed.
type Column struct {
	Kind Kind
	// Unused tells a cursor that nothing reads the values, and only their faults matter.
	Unused bool
	// Nulls has a bit for each place that holds a null. A cursor gives it the zero value.
	Nulls uint64
	// Pending has a bit for each place that [Cursor.Fill] has left to [Cursor.Read].
	Pending uint64

	Ints   [BatchRows]int64
	Texts  [BatchRows]string
	Floats [BatchRows]float64
	Wides  [BatchRows]value.Int128
	Bools  [BatchRows]bool
}

// Null reports whether a place holds a null.
func (c *Column) Null(at int) bool { return c.Nulls>>(at&lastPlace)&1 != 0 }

// SetNull says whether a place holds a null.
func (c *Column) SetNull(at int, null bool) {
	if null {
		c.Nulls |= 1 << (at & lastPlace)
	} else {
		c.Nulls &^= 1 << (at & lastPlace)
	}
}

// Clear makes a place a null.
func (c *Column) Clear(at int) {
	c.SetNull(at, true)
	switch c.Kind {
	case String, Bytes:
		c.Texts[at] = ""
	case Int, Decimal, Date, Timestamp:
		c.Ints[at] = 0
	case Float:
		c.Floats[at] = 0
	case Wide:
		c.Wides[at] = value.Int128{}
	case Bool:
		c.Bools[at] = false
	}
}

// Copy gives a place what one of another column has.
func (c *Column) Copy(at int, from *Column, place int) {
	c.SetNull(at, from.Null(place))
	switch c.Kind {
	case String, Bytes:
		c.Texts[at] = from.Texts[place]
	case Int, Decimal, Date, Timestamp:
		c.Ints[at] = from.Ints[place]
	case Float:
		c.Floats[at] = from.Floats[place]
	case Wide:
		c.Wides[at] = from.Wides[place]
	case Bool:
		c.Bools[at] = from.Bools[place]
	}
}

func (c *Column) copyAll(from *Column) {
	c.Nulls = from.Nulls
	switch c.Kind {
	case String, Bytes:
		c.Texts = from.Texts
	case Int, Decimal, Date, Timestamp:
		c.Ints = from.Ints
	case Float:
		c.Floats = from.Floats
	case Wide:
		c.Wides = from.Wides
	case Bool:
		c.Bools = from.Bools
	}
}

// Kind is a type, as far as it decides how values are held.
type Kind uint8

// The kinds, and the array of a [Column] that holds each.
const (
	String    Kind = iota // Texts
	Bytes                 // Texts
	Int                   // Ints
	Decimal               // Ints, unscaled
	Date                  // Ints
	Timestamp             // Ints
	Float                 // Floats
	Wide                  // Wides, unscaled: a decimal of over 18 digits
	Bool                  // Bools
)

// KindOf returns the kind of a type.
func KindOf(t spec.Type) Kind {
	if t.Wide() {
		return Wide
	}
	return kinds[t.Kind]
}

var kinds = map[spec.Kind]Kind{
	spec.String: String, spec.Bytes: Bytes, spec.Int: Int, spec.Decimal: Decimal,
	spec.Date: Date, spec.Timestamp: Timestamp, spec.Float: Float, spec.Bool: Bool,
}

// NewBatch returns an empty batch with a column for each field, and then some for strings.
func NewBatch(fields []spec.Field, strings int) Batch {
	columns := make([]Column, len(fields)+strings)
	for k, field := range fields {
		columns[k].Kind = KindOf(field.Type)
	}
	return Batch{Columns: columns}
}

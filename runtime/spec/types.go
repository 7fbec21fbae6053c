package spec

import (
	"strconv"
)

// Kind is one of the eight types of the language.
type Kind string

// The kinds. Each comment gives the Go type that holds a value.
const (
	String    Kind = "string"    // string
	Int       Kind = "int"       // int64
	Float     Kind = "float"     // float64, never NaN or infinite
	Decimal   Kind = "decimal"   // unscaled: int64 up to MaxNarrowDigits, else value.Int128
	Bool      Kind = "bool"      // bool
	Date      Kind = "date"      // int64 days since 1970-01-01
	Timestamp Kind = "timestamp" // int64 microseconds since 1970-01-01 UTC
	Bytes     Kind = "bytes"     // string, which need not be UTF-8
)

// The precisions up to which a decimal fits 64 and 128 bits.
const (
	MaxNarrowDigits = 18
	MaxDigits       = 38
)

// Type is a kind, with the precision and scale of a decimal.
type Type struct {
	Kind             Kind
	Precision, Scale int
}

// Wide reports whether values of the type are held in a value.Int128.
func (t Type) Wide() bool { return t.Kind == Decimal && t.Precision > MaxNarrowDigits }

// Variable reports whether values of the type vary in length, and so are held in a Go string.
func (t Type) Variable() bool { return t.Kind == String || t.Kind == Bytes }

// String writes the type as a definition does.
func (t Type) String() string {
	if t.Kind == Decimal {
		return "decimal(" + strconv.Itoa(t.Precision) + "," + strconv.Itoa(t.Scale) + ")"
	}
	return string(t.Kind)
}

// Field is a column of a reader or writer.
type Field struct {
	Name string
	Type Type
	// Column is the name in the file, if not Name. For JSON it is a path such as customer.address.city.
	Column string
	// Position is the column's number from 1, for a file without a header; 0 follows the field before.
	Position int
	// Optional lets a file lack the column.
	Optional bool
	// Format is a date or number mask.
	Format string
	// Marks, if either is declared, replace those of the step.
	Marks    Marks
	Spelling Spelling
	Required bool
	// NullIf lists the texts that mean null.
	NullIf []string
	// Default is the text that stands in for a null.
	Default *string
	Trim    Trim
	// AsJSON makes a string the JSON text of its value, so that "123" stays apart from 123.
	AsJSON bool
}

// Trim says which white space around a cell is dropped.
type Trim string

// The ways to trim. Only strings can keep white space.
const (
	TrimBare  Trim = "" // both sides, but nothing inside quotes
	TrimNone  Trim = "none"
	TrimLeft  Trim = "left"
	TrimRight Trim = "right"
	TrimBoth  Trim = "both"
)

// Spelling decides what the text of a value leaves open, beyond its format and its marks.
type Spelling struct {
	ExtraDigits  ExtraDigits
	RepeatedHour RepeatedHour
	// FirstYear is the earliest year that yy stands for, or 0 for 1969.
	FirstYear int
	// Names holds the names of a locale, and is empty for English: the months, the short months, the days from
	// Monday and the short days. Semicolons part the four lists, and commas the names. After a bar, a name may have
	// a second spelling, which is only read.
	Names string
}

// ExtraDigits says what becomes of the decimal places that a decimal or a timestamp cannot hold.
type ExtraDigits string

// The ways to treat them. Rounding takes ties away from zero, or to the later time.
const (
	RejectDigits   ExtraDigits = ""
	TruncateDigits ExtraDigits = "truncate"
	RoundDigits    ExtraDigits = "round"
)

// RepeatedHour says which instant is meant by a time that the clocks show twice.
type RepeatedHour string

// The choices.
const (
	NeitherHour RepeatedHour = ""
	EarlierHour RepeatedHour = "earlier"
	LaterHour   RepeatedHour = "later"
)

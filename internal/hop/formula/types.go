package formula

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Kind is one of Sluice's types, without the size of a decimal.
type Kind string

// The kinds.
const (
	String    Kind = "string"
	Int       Kind = "int"
	Float     Kind = "float"
	Decimal   Kind = "decimal"
	Bool      Kind = "bool"
	Date      Kind = "date"
	Timestamp Kind = "timestamp"
)

// IsNumber reports whether the kind is one of the three for numbers.
func (k Kind) IsNumber() bool { return k == Int || k == Float || k == Decimal }

// IsTime reports whether the kind is a date or a timestamp.
func (k Kind) IsTime() bool { return k == Date || k == Timestamp }

// DefaultScale is the number of places of a BigNumber that does not declare more.
const DefaultScale = 10

// Type is what Hop knows about the values of a field: their kind, and how they are formatted as text.
type Type struct {
	Kind                    Kind
	Mask, Decimal, Grouping string
	Length, Precision       int
	// Rounding is Java's name for the way in which the mask rounds, in lower case.
	Rounding string
	// NullIsNaN says that Hop has a NaN, and writes that word, where Sluice has a null.
	NullIsNaN bool
}

var kindsByName = map[string]Kind{
	"": String, "none": String, "-": String, "string": String, "uuid": String, "json": String, "boolean": Bool,
	"internet address": String, "integer": Int, "number": Float, "bignumber": Decimal, "date": Date,
	"timestamp": Timestamp, "0": String, "1": Float, "2": String, "3": Date, "4": Bool, "5": Int, "6": Decimal,
	"9": Timestamp, "10": String, "11": String, "32": String,
}

// TypeOf returns the type that Hop has a name or a number for. Its Date is an instant, and so a timestamp unless the
// mask has no time of day.
func TypeOf(name, mask string) (t Type, known bool) {
	kind, known := kindsByName[strings.ToLower(name)]
	if kind == Date && (mask == "" || hasTimeOfDay(mask)) {
		kind = Timestamp
		if mask == "" {
			mask = defaultDateMask
		}
	}
	return Type{Kind: cmp.Or(kind, String), Mask: mask}, known
}

// Scale returns the places of a decimal.
func (t Type) Scale() int { return min(max(t.Precision, DefaultScale), 30) }

// Name returns the type as a definition writes it.
func (t Type) Name() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(38,%d)", t.Scale())
	}
	return string(t.Kind)
}

// Cast returns Sluice's own conversion of a value to the type, by a mask if one is given.
func (t Type) Cast(x, mask string) string {
	args := []string{x}
	if t.Kind == Decimal {
		args = append(args, "38", strconv.Itoa(t.Scale()))
	}
	if mask != "" {
		args = append(args, Text(mask))
	}
	return Call(string(t.Kind), args...)
}

// DecimalMark returns the character between a number's whole part and its fraction.
func (t Type) DecimalMark() string { return cmp.Or(firstCharacter(t.Decimal), ".") }

// GroupingMark returns the character between groups of digits, or "" if the mask has no groups.
func (t Type) GroupingMark() string {
	mark := cmp.Or(firstCharacter(t.Grouping), ",")
	switch {
	case !strings.Contains(t.Mask, ","):
		return ""
	case mark != t.DecimalMark():
		return mark
	case mark == ",":
		return "."
	}
	return ","
}

func firstCharacter(text string) string {
	for _, r := range text {
		return string(r)
	}
	return ""
}

const defaultDateMask = "yyyy/MM/dd HH:mm:ss.SSS"

// ReadingMask returns the mask that Sluice needs to read what Hop reads. In Hop a number's mask limits no digits,
// so only one with literals is kept. Hop's default for dates is a spelling that needs no mask.
func (t Type) ReadingMask() string {
	switch {
	case t.Kind.IsTime() && t.Mask != defaultDateMask:
		return t.Mask
	case t.Kind.IsNumber() && strings.Trim(t.Mask, "#0,.;-+ E") != "":
		return t.Mask
	}
	return ""
}

// WritingMask returns the mask by which Hop writes the type, or "" where Sluice writes the same without one.
func (t Type) WritingMask() string {
	switch {
	case t.Kind == String || t.Kind == Bool:
		return ""
	case t.Kind == Int && (t.Mask == "#" || t.Mask == "0" || t.Mask == "####0;-####0"):
		return ""
	case t.Mask != "":
		return t.Mask
	case t.Kind == Timestamp:
		return "yyyy/MM/dd HH:mm:ss.SSSSSSSSS"
	case t.Kind == Date:
		return defaultDateMask
	case t.Length > 0 && t.Length < 100:
		return t.paddedMask()
	case t.Kind == Float:
		return "0.0#########"
	case t.Kind == Decimal:
		return "0.0###################"
	}
	return ""
}

// paddedMask is how Hop writes a number that has a length and no mask.
func (t Type) paddedMask() string {
	digits := strings.Repeat("0", t.Length)
	if t.Kind != Int && t.Precision > 0 {
		digits = strings.Repeat("0", max(t.Length-t.Precision, 1)) + "." + strings.Repeat("0", t.Precision)
	} else if t.Kind != Int && t.Precision < 0 {
		digits += ".00"
	}
	return " " + digits + ";-" + digits
}

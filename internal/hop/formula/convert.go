package formula

import (
	"strconv"
	"strings"
)

// Convert returns what Hop makes of a value in another type.
func Convert(x string, from, to Type) string {
	switch {
	case from.Kind == to.Kind:
		return x
	case to.Kind == String:
		return Format(x, from)
	case from.Kind == String:
		return Parse(x, to)
	case from.Kind.IsTime() && to.Kind.IsTime():
		return to.Cast(x, "")
	case from.Kind.IsTime():
		return Convert(Milliseconds(x), Type{Kind: Int}, to)
	case from.Kind == Bool:
		return Convert(Call("int", x), Type{Kind: Int}, to)
	case to.Kind == Bool:
		return Infix(">=", Call("abs", x), "1")
	case to.Kind.IsTime():
		return Call("from_unix_millis", Convert(x, from, Type{Kind: Int}))
	case to.Kind == Int && from.Kind == Float:
		return Call("int", Call("floor", Infix("+", x, "0.5")))
	case to.Kind == Int:
		return Call("int", Call("trunc", x))
	case from.Kind == Float:
		return to.Cast(Call("round", x, strconv.Itoa(to.Scale())), "")
	}
	return to.Cast(x, "")
}

// Milliseconds returns the time since 1970 by which Hop counts a date.
func Milliseconds(x string) string { return Call("unix_millis", x) }

// Parse returns the value that Hop reads from a text.
func Parse(text string, t Type) string {
	switch {
	case t.Kind == String:
		return text
	case t.Kind == Bool:
		return Infix("in", Call("upper", text), `["Y", "YES", "TRUE", "1"]`)
	case t.Kind.IsTime():
		return t.Cast(text, t.ReadingMask())
	}
	mask := t.ReadingMask()
	if mask != "" {
		return t.Cast(swapMarks(text, t.DecimalMark(), t.GroupingMark(), ".", ","), mask)
	}
	return t.Cast(swapMarks(text, t.DecimalMark(), t.GroupingMark(), ".", ""), "")
}

// Format returns the text that Hop writes for a value.
func Format(x string, t Type) string {
	mask := t.WritingMask()
	switch {
	case t.Kind == String:
		return x
	case t.Kind == Bool && t.Length >= 3:
		return Call("string", x)
	case t.Kind == Bool:
		return If(x, `"Y"`, If(Not(x), `"N"`, Null))
	case mask == "":
		return Call("string", x)
	case t.Kind.IsTime():
		return Call("format", x, Text(mask))
	}
	grouping := t.GroupingMark()
	text := Call("format", t.rounded(x, mask), Text(mask))
	if grouping == "" {
		return swapMarks(text, ".", "", t.DecimalMark(), "")
	}
	return swapMarks(text, ".", ",", t.DecimalMark(), grouping)
}

// RoundsOwnWay reports whether the type's mask rounds in another way than Sluice's, which is half-even.
func (t Type) RoundsOwnWay() bool {
	return (t.Kind == Float || t.Kind == Decimal) && t.Rounding != "" && t.Rounding != "half_even" && t.Rounding != "unnecessary"
}

// rounded rounds a number to the places of its mask, where that is not left to the mask.
func (t Type) rounded(x, mask string) string {
	if !t.RoundsOwnWay() {
		return x
	}
	positive, _, _ := strings.Cut(mask, ";")
	_, fraction, _ := strings.Cut(positive, ".")
	count := len(fraction) - len(strings.TrimLeft(fraction, "0#"))
	places := strconv.Itoa(count)
	if t.Kind == Float {
		x = Call("decimal", Call("round", x, "15"), "38", "15")
	}
	switch t.Rounding {
	case "up":
		return Infix("*", Call("sign", x), Call("ceil", Call("abs", x), places))
	case "half_down":
		return Infix("*", Call("sign", x), Call("ceil", Infix("-", Call("abs", x), "0."+strings.Repeat("0", count)+"5"), places))
	case "down":
		return Call("trunc", x, places)
	case "ceiling":
		return Call("ceil", x, places)
	case "floor":
		return Call("floor", x, places)
	}
	return Call("round", x, places)
}

// swapMarks changes the decimal and grouping marks of a number's text.
func swapMarks(text, decimal, grouping, newDecimal, newGrouping string) string {
	const aside = "\x00"
	var pairs []string
	switch {
	case grouping != "" && newGrouping == decimal:
		return Replace(text, grouping, aside, decimal, newDecimal, aside, newGrouping)
	case grouping != "" && grouping != newGrouping:
		pairs = append(pairs, grouping, newGrouping)
	}
	if decimal != newDecimal {
		pairs = append(pairs, decimal, newDecimal)
	}
	return Replace(text, pairs...)
}

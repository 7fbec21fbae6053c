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
		return Convert(Call("unix_millis", x), Type{Kind: Int}, to)
	case from.Kind == Bool:
		return Convert(Call("int", x), Type{Kind: Int}, to)
	case to.Kind == Bool:
		return Infix(">=", Call("abs", x), "1")
	case to.Kind.IsTime():
		return Call("from_unix_millis", Convert(x, from, Type{Kind: Int}))
	case to.Kind == Int && from.Kind == Float:
		return Call("int", Round(x, Float, 0, "half_ceiling"))
	case to.Kind == Int:
		return Call("int", Call("trunc", x))
	case from.Kind == Float:
		return to.Cast(Call("round", x, strconv.Itoa(to.Scale())), "")
	}
	return to.Cast(x, "")
}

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
	if mask := t.ReadingMask(); mask != "" {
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
	case t.NullIsNaN:
		t.NullIsNaN = false
		return Infix("??", Format(x, t), `"NaN"`)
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
	return (t.Kind == Float || t.Kind == Decimal) && t.Rounding != "" && t.Rounding != "half_even" &&
		t.Rounding != "unnecessary"
}

// rounded rounds a number to the places of its mask, where that is not left to the mask.
func (t Type) rounded(x, mask string) string {
	if !t.RoundsOwnWay() {
		return x
	}
	positive, _, _ := strings.Cut(mask, ";")
	_, fraction, _ := strings.Cut(positive, ".")
	return Round(x, t.Kind, len(fraction)-len(strings.TrimLeft(fraction, "0#")), t.Rounding)
}

// Round rounds a number to some places, in one of Java's modes or in half_ceiling, which takes ties upward.
func Round(x string, kind Kind, places int, mode string) string {
	to := func(function, x string) string {
		if places == 0 {
			return Call(function, x)
		}
		return Call(function, x, strconv.Itoa(places))
	}
	half := "5" + strings.Repeat("0", max(-places-1, 0))
	if places >= 0 {
		half = "0." + strings.Repeat("0", min(places, 30)) + "5"
	}
	switch {
	case kind == Int && places >= 0:
		return x
	case kind == Float && mode != "half_up" && (places != 0 || mode == "half_even"):
		exact := Call("decimal", Call("round", x, "15"), "38", "15")
		return Call("float", Round(exact, Decimal, places, mode))
	}
	switch mode {
	case "up":
		return Infix("*", Call("sign", x), to("ceil", Call("abs", x)))
	case "half_down":
		return Infix("*", Call("sign", x), to("ceil", Infix("-", Call("abs", x), half)))
	case "half_ceiling":
		return to("floor", Infix("+", x, half))
	case "half_even":
		return to("round_even", x)
	case "down":
		return to("trunc", x)
	case "ceiling":
		return to("ceil", x)
	case "floor":
		return to("floor", x)
	}
	return to("round", x)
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

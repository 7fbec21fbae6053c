package expr

import (
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	intDigits = 19
	// MinQuotientScale is the least scale at which decimals are divided.
	MinQuotientScale = 6
)

func exact(t spec.Type) bool { return t.Kind == spec.Int || t.Kind == spec.Decimal }

// Numeric reports whether values of a type are numbers.
func Numeric(t spec.Type) bool { return exact(t) || t == Float }

func temporal(t spec.Type) bool { return t == Date || t == Timestamp }

// digitsOf returns the decimal type that holds every value of an int or decimal expression.
func digitsOf(e *plan.Expr) spec.Type {
	switch {
	case e.Type != Int:
		return e.Type
	case e.Kind == plan.Const:
		return Decimal(len(strings.TrimPrefix(strconv.FormatInt(e.Value.(int64), 10), "-")), 0)
	}
	return Decimal(intDigits, 0)
}

// commonDigits returns the precision that holds the values of two decimal types.
func commonDigits(x, y spec.Type) int {
	return max(x.Precision-x.Scale, y.Precision-y.Scale) + max(x.Scale, y.Scale)
}

var (
	intOperators   = map[string]any{"+": value.AddInt, "-": value.SubInt, "*": value.MulInt, "%": value.ModInt}
	floatOperators = map[string]any{
		"+": value.AddFloat, "-": value.SubFloat, "*": value.MulFloat, "/": value.DivFloat,
		"%": value.ModFloat, "**": value.PowFloat,
	}
)

// arithmetic applies one of + - * / % **.
func (b *Builder) arithmetic(x *plan.Expr, symbol string, y *plan.Expr) (*plan.Expr, error) {
	if x.Type == untyped {
		x = Null(y.Type)
	} else if y.Type == untyped {
		y = Null(x.Type)
	}
	var e *plan.Expr
	switch {
	case x.Type == String && y.Type == String && symbol == "+":
		return Join(x, y), nil
	case x.Type == Date && y.Type == Date && symbol == "-":
		return b.Call(value.DaysBetween, Int, y, x), nil
	case x.Type == Date && y.Type == Int && symbol == "+":
		e = b.Call(value.AddDays, Date, x, y)
	case x.Type == Date && y.Type == Int && symbol == "-":
		e = b.Call(value.SubDays, Date, x, y)
	case !Numeric(x.Type) || !Numeric(y.Type):
		return nil, mistakef(arithmeticAdvice(x.Type, y.Type, symbol), "%s cannot be applied to %s and %s",
			symbol, Describe(x.Type), Describe(y.Type))
	case x.Type == Float || y.Type == Float || symbol == "**":
		e = b.Call(floatOperators[symbol], Float, b.Coerce(x, Float), b.Coerce(y, Float))
	case x.Type == Int && y.Type == Int && symbol == "/":
		e = b.Call(value.DivInt, Float, x, y)
	case x.Type == Int && y.Type == Int:
		e = b.Call(intOperators[symbol], Int, x, y)
	case symbol == "*":
		return b.multiply(x, y)
	case symbol == "/":
		return b.divide(x, y), nil
	default:
		return b.align(x, symbol, y), nil
	}
	return withSymbol(e, symbol), nil
}

// withSymbol makes a call's fault show the operator between the operands.
func withSymbol(call *plan.Expr, symbol string) *plan.Expr {
	call.Symbol = " " + symbol + " "
	return call
}

func arithmeticAdvice(x, y spec.Type, symbol string) string {
	switch {
	case temporal(x) || temporal(y):
		return "use a function such as add_days(d, n), add_hours(t, n) or seconds_between(from, to)"
	case (x == String || y == String) && symbol == "+":
		return "to join text, write concat(a, b); to add numbers, convert the text with int(x) or decimal(x, 12, 2)"
	case x == String || y == String:
		return "declare the field as a number, or convert it with int(x), float(x) or decimal(x, 12, 2)"
	}
	return "both sides must be numbers"
}

// align applies + - or % to decimals, at the larger of their scales.
func (b *Builder) align(x *plan.Expr, symbol string, y *plan.Expr) *plan.Expr {
	dx, dy := digitsOf(x), digitsOf(y)
	scale := max(dx.Scale, dy.Scale)
	if symbol == "%" {
		wide := Decimal(spec.MaxDigits, scale)
		remainder := withSymbol(b.Call(value.ModWide, wide, b.Coerce(x, wide), b.Coerce(y, wide)), symbol)
		return b.Fit(remainder, Decimal(commonDigits(dx, dy), scale))
	}
	digits := commonDigits(dx, dy) + 1
	t := Decimal(digits, scale)
	functions := [...]any{value.Add64, value.Add128, value.AddWide}
	if symbol == "-" {
		functions = [...]any{value.Sub64, value.Sub128, value.SubWide}
	}
	return withSymbol(b.Call(functions[tier(digits)], t, b.Coerce(x, t), b.Coerce(y, t)), symbol)
}

// tier is 0 for a result that surely fits 64 bits, 1 for 128 bits, and 2 for one that must be checked.
func tier(digits int) int {
	switch {
	case digits <= spec.MaxNarrowDigits:
		return 0
	case digits <= spec.MaxDigits:
		return 1
	}
	return 2
}

func (b *Builder) multiply(x, y *plan.Expr) (*plan.Expr, error) {
	dx, dy := digitsOf(x), digitsOf(y)
	digits := dx.Precision + dy.Precision
	t := Decimal(digits, dx.Scale+dy.Scale)
	switch {
	case t.Scale > spec.MaxDigits:
		return nil, mistakef("narrow one side first, with round(x, n)",
			"the product would have %d digits after the point; the limit is %d", t.Scale, spec.MaxDigits)
	case !t.Wide():
		return b.Call(value.Mul64, t, x, y), nil
	case !x.Type.Wide() && !y.Type.Wide():
		return b.Call(value.MulWiden, t, x, y), nil
	case digits <= spec.MaxDigits:
		return b.Call(value.Mul128, t, b.Widen(x), b.Widen(y)), nil
	}
	return withSymbol(b.Call(value.MulWide, t, b.Widen(x), b.Widen(y)), "*"), nil
}

// divide divides ints or decimals to a decimal, rounding half to even.
func (b *Builder) divide(x, y *plan.Expr) *plan.Expr {
	dx, dy := digitsOf(x), digitsOf(y)
	scale := max(MinQuotientScale, dx.Scale, dy.Scale)
	quotient := b.Call(value.DivWide, Decimal(spec.MaxDigits, scale), b.Widen(x), b.Widen(y),
		Labelled("shift", scale-dx.Scale+dy.Scale))
	return b.Fit(withSymbol(quotient, "/"), Decimal(dx.Precision-dx.Scale+dy.Scale+scale, scale))
}

// negate changes the sign of a number.
func (b *Builder) negate(x *plan.Expr) *plan.Expr {
	if x.Kind == plan.Const {
		text, negative := strings.CutPrefix(b.numberText(x), "-")
		if !negative {
			text = "-" + text
		}
		if negated, err := b.Constant(text, x.Type); err == nil {
			return negated
		}
	}
	return b.Call(byForm(x.Type, value.NegInt, value.NegFloat, value.Neg64, value.Neg128), x.Type, x)
}

// byForm chooses among the functions for an int, a float, a narrow decimal and a wide one.
func byForm(t spec.Type, ints, floats, narrow, wide any) any {
	switch {
	case t == Int:
		return ints
	case t == Float:
		return floats
	case t.Wide():
		return wide
	}
	return narrow
}

// Widen holds an int or a decimal in 128 bits.
func (b *Builder) Widen(x *plan.Expr) *plan.Expr {
	if x.Type.Wide() {
		return x
	}
	t := Decimal(spec.MaxDigits, x.Type.Scale)
	if x.Kind == plan.Const {
		return &plan.Expr{Kind: plan.Const, Type: t, Value: value.Widen(x.Value.(int64))}
	}
	return b.Call(value.Widen, t, x)
}

// Fit gives a wide decimal a smaller precision that is known to hold it.
func (b *Builder) Fit(x *plan.Expr, t spec.Type) *plan.Expr {
	if t.Wide() {
		return as(x, t)
	}
	return b.Call(value.Narrow, t, x)
}

// rescale gives an int or a decimal another decimal type, and fails on a value that does not fit.
func (b *Builder) rescale(x *plan.Expr, t spec.Type) *plan.Expr {
	from := digitsOf(x)
	shift := t.Scale - from.Scale
	fits := from.Precision+shift <= t.Precision
	if fits && shift >= 0 && !x.Type.Wide() {
		switch {
		case shift == 0 && !t.Wide():
			return as(x, t)
		case !t.Wide():
			return b.Call(value.Mul64, t, x, Number(value.Narrow(value.Pow10(shift))))
		case shift > 0 && shift <= spec.MaxNarrowDigits:
			return b.Call(value.MulWiden, t, x, Number(value.Narrow(value.Pow10(shift))))
		}
	}
	wide := Decimal(spec.MaxDigits, t.Scale)
	x = b.Widen(x)
	switch {
	case shift < 0:
		x = b.Call(value.ScaleDownExact, wide, x, Labelled("digits", -shift))
	case shift > 0 && fits:
		x = b.Call(value.Mul128, wide, x,
			&plan.Expr{Kind: plan.Const, Type: Decimal(spec.MaxDigits, 0), Value: value.Pow10(shift)})
	case shift > 0:
		x = b.Call(value.ScaleUp, wide, x, Labelled("digits", shift))
	}
	if !fits && t.Precision < spec.MaxDigits {
		x = b.Call(value.FitDigits, wide, x, Labelled("precision", t.Precision))
	}
	return b.Fit(x, t)
}

// round keeps some digits of a decimal after the point, or clears some before it. How says what to do with the rest.
func (b *Builder) round(x *plan.Expr, places int, how any) *plan.Expr {
	from := digitsOf(x)
	whole := max(from.Precision-from.Scale, -places) + 1 // ceil(0.5, -3) is 1000
	t := Decimal(whole+max(places, 0), max(places, 0))
	if places >= from.Scale {
		return b.rescale(x, t)
	}
	rounded := b.Call(how, Decimal(spec.MaxDigits, t.Scale), b.Widen(x), Labelled("digits", from.Scale-places))
	if places < 0 {
		rounded = b.Call(value.ScaleUp, rounded.Type, rounded, Labelled("digits", -places))
	}
	return b.Fit(rounded, t)
}

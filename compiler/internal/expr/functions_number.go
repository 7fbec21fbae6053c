package expr

import (
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func numberFunctions() []Function {
	return []Function{
		function("abs", "x", "The number without its sign.", numeric(abs)),
		function("sign", "x", "-1, 0 or 1.", numeric(sign)),
		function("round", "x[, places]", "The nearest number with that many places; ties go away from zero.",
			numeric(round)),
		function("round_even", "x[, places]", "Like round for a decimal, but ties go to the even digit.",
			numeric(rounding(value.RoundWideEven, nil))),
		function("floor", "x[, places]", "The number rounded down. Only a decimal takes places.",
			numeric(rounding(value.FloorWide, value.FloorFloat))),
		function("ceil", "x[, places]", "The number rounded up. Only a decimal takes places.",
			numeric(rounding(value.CeilWide, value.CeilFloat))),
		function("trunc", "x[, places]", "The number rounded toward zero. Only a decimal takes places.",
			numeric(rounding(value.TruncWide, value.TruncFloat))),
		fixed("div", "a, b", "The whole quotient of two ints, rounded toward zero.", value.QuoInt, Int, Int, Int),
		fixed("pow", "x, y", "x to the power of y, as a float.", value.PowFloat, Float, Float, Float),
		fixed("sqrt", "x", "The square root, as a float.", value.Sqrt, Float, Float),
		fixed("exp", "x", "e to the power of x.", value.Exp, Float, Float),
		fixed("ln", "x", "The natural logarithm.", value.Ln, Float, Float),
		fixed("log10", "x", "The logarithm to base 10.", value.Log10, Float, Float),
	}
}

// numeric checks that the first argument is a number.
func numeric(apply applier) applier {
	return func(c *Call, args []*plan.Expr) (*plan.Expr, error) {
		if !Numeric(args[0].Type) {
			return nil, c.wrongType(0, args[0], "a number", "convert it with int(x), float(x) or decimal(x, 12, 2)")
		}
		return apply(c, args)
	}
}

func abs(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	x := args[0]
	return c.Call(byForm(x.Type, value.AbsInt, value.AbsFloat, value.Abs64, value.Abs128), x.Type, x), nil
}

func sign(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	return c.Once(args[0], func(x *plan.Expr) *plan.Expr {
		side := func(symbol string) *plan.Expr {
			return c.Call(value.BoolToInt, Int, c.Relate(x, symbol, c.Coerce(Number(0), x.Type)))
		}
		return Infix(side(">"), "-", side("<"))
	}), nil
}

func (c *Call) places() (int, bool) {
	if len(c.args) == 1 {
		return 0, true
	}
	return c.IntArg(1, -spec.MaxNarrowDigits, spec.MaxDigits)
}

func round(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	if x := args[0]; x.Type == Float {
		if places, ok := c.places(); ok {
			return c.Call(value.RoundFloat, Float, x, Labelled("places", places)), nil
		}
		return nil, nil
	}
	return rounding(value.RoundWide, nil)(c, args)
}

// rounding describes a way to round decimals, and floats to whole numbers.
func rounding(decimals, floats any) applier {
	return func(c *Call, args []*plan.Expr) (*plan.Expr, error) {
		x := args[0]
		places, ok := c.places()
		switch {
		case !ok:
			return nil, nil
		case x.Type == Float && floats != nil && places == 0:
			return c.Call(floats, Float, x), nil
		case x.Type == Float:
			return nil, c.wrongType(0, x, "a decimal", "use round, or declare the field as a decimal")
		case x.Type == Int && places >= 0:
			return x, nil
		case x.Type == Int:
			return c.Coerce(c.round(x, places, decimals), Int), nil
		}
		return c.round(x, places, decimals), nil
	}
}

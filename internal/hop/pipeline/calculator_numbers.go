package pipeline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
)

// arithmetic works as Hop does: in the type of A, to which B and C are converted.
func (c calculation) arithmetic(function string) (operand, bool) {
	if !slices.Contains([]string{
		"ADD", "ADD3", "SUBTRACT", "MULTIPLY", "DIVIDE", "SQUARE", "SQUARE_ROOT", "REMAINDER", "ABS",
		"PERCENT_1", "PERCENT_2", "PERCENT_3", "COMBINATION_1", "COMBINATION_2",
	}, function) {
		return operand{}, false
	}
	first := c.operand("a", c.declared)
	typ := first.Type
	switch {
	case typ.Kind.IsTime() && function == "SUBTRACT":
		return intResult(formula.Infix("-", first.as(intType), c.operand("b", typ).as(intType))), true
	case typ.Kind == formula.String && strings.HasPrefix(function, "ADD"):
		return c.concatenation(function), true
	case function == "REMAINDER" && c.declared.Kind.IsNumber():
		typ = c.declared
	case !typ.Kind.IsNumber():
		c.Refusef("the calculation %s needs a number in %s", function, c.node.Text("field_a"))
	}
	value := func(letter string) string {
		o := c.operand(letter, typ)
		if typ.Kind == formula.Int && (o.Kind == formula.Float || o.Kind == formula.Decimal) {
			c.Bugf("%s is worked out in the type of its first field, so %s is made a whole number first; that is kept",
				c.node.Text("field_name"), c.node.Text("field_"+letter))
		}
		return o.as(typ)
	}
	return operand{expression: c.formula(function, typ, value), Type: formula.Type{Kind: typ.Kind}}, true
}

func (c calculation) formula(function string, typ formula.Type, value func(letter string) string) string {
	const keepsDigits = "products and quotients of BigNumbers keep their digits, " +
		"where Hop rounded them to those of the operands"
	times := func(x, y string) string {
		if typ.Kind == formula.Decimal {
			c.Differsf(keepsDigits)
			return formula.Call("round_even", formula.Infix("*", x, y), strconv.Itoa(c.declared.Scale()))
		}
		return formula.Infix("*", x, y)
	}
	over := func(x, y string) string {
		switch typ.Kind {
		case formula.Int:
			return formula.Call("div", x, y)
		case formula.Decimal:
			c.Differsf(keepsDigits)
		default:
			if y != "100" {
				c.Differsf("a division by zero is an error, where Hop gave Infinity or NaN")
			}
		}
		return formula.Infix("/", x, y)
	}
	root := func(x string) string { return formula.Convert(formula.Call("sqrt", x), floatType, typ) }
	switch a := value("a"); function {
	case "ADD":
		return formula.Infix("+", a, value("b"))
	case "ADD3":
		return formula.Infix("+", a, value("b"), value("c"))
	case "SUBTRACT":
		return formula.Infix("-", a, value("b"))
	case "MULTIPLY":
		return times(a, value("b"))
	case "DIVIDE":
		return over(a, value("b"))
	case "REMAINDER":
		return formula.Infix("%", a, value("b"))
	case "SQUARE":
		return times(a, a)
	case "SQUARE_ROOT":
		return root(a)
	case "PERCENT_1":
		return over(formula.Infix("*", "100", a), value("b"))
	case "PERCENT_2":
		return formula.Infix("-", a, over(times(a, value("b")), "100"))
	case "PERCENT_3":
		return formula.Infix("+", a, over(times(a, value("b")), "100"))
	case "COMBINATION_1":
		return formula.Infix("+", a, times(value("b"), value("c")))
	case "COMBINATION_2":
		b := value("b")
		return root(formula.Infix("+", times(a, a), times(b, b)))
	default:
		return formula.Call("abs", a)
	}
}

func (c calculation) concatenation(function string) operand {
	text := func(letter string) string { return c.operand(letter, textType).as(textType) }
	if function == "ADD3" {
		return textResult(formula.Infix("+", text("a"), text("b"), text("c")))
	}
	return textResult(formula.Infix("+", text("a"), text("b")))
}

func (c calculation) rounding(function string) (operand, bool) {
	if !strings.HasPrefix(function, "ROUND_") && function != "CEIL" && function != "FLOOR" {
		return operand{}, false
	}
	a := c.operand("a", floatType)
	x, places := a.expression, "0"
	if strings.HasSuffix(function, "_2") {
		places = c.fixedOperand("b")
	}
	mode := map[string]string{"CEIL": "2", "FLOOR": "3", "ROUND_STD_1": "4", "ROUND_STD_2": "4"}[function]
	switch function {
	case "ROUND_CUSTOM_1":
		mode = c.fixedOperand("b")
	case "ROUND_CUSTOM_2":
		mode = c.fixedOperand("c")
	}
	count, _ := strconv.Atoi(places) // fixedOperand has checked it
	x = formula.Round(x, a.Kind, count, roundingModes[mode])
	return operand{expression: x, Type: formula.Type{Kind: a.Kind}}, true
}

// roundingModes are Java's, by their numbers. With none, Hop rounds ties upward.
var roundingModes = map[string]string{
	"": "half_ceiling", "-1": "half_ceiling", "0": "up", "1": "down", "2": "ceiling", "3": "floor",
	"4": "half_up", "5": "half_down", "6": "half_even",
}

// fixedOperand returns an operand that must be a whole number at compile time.
func (c calculation) fixedOperand(letter string) string {
	name := c.node.Text("field_" + letter)
	value := c.constants[strings.ToLower(name)].expression
	if at := c.rows.index(name); at >= 0 {
		value = c.rows.fields[at].constant
	}
	if _, err := strconv.Atoi(value); err != nil {
		c.Refusef("the places and the mode of a rounding must be constants, and %s is not one", name)
		return "0"
	}
	return value
}

package pipeline

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

func calculator(t *transform) {
	t.read()
	t.Ignore("failIfNoFile")
	values := emit.Block()
	// A constant that is removed again stands in the expressions that use it.
	constants := map[string]operand{}
	for _, n := range t.All("calculation") {
		c := calculation{transform: t, node: n, constants: constants, declared: t.declaredType(n)}
		name, function := n.Text("field_name"), strings.ToUpper(n.Word("calc_type"))
		result := c.calculate(function)
		n.Ignore("field_a", "field_b", "field_c")
		if function == "CONSTANT" && n.Flag("remove") && t.rows.index(name) < 0 {
			constants[strings.ToLower(name)] = result
			continue
		}
		typ := c.declared
		if !namesType(n.Word("value_type")) || typ.Kind.IsTime() && result.Kind.IsTime() {
			typ.Kind = result.Kind
		}
		if typ.Kind == formula.String && typ.Mask != "" {
			result.Mask, result.Decimal, result.Grouping = typ.Mask, typ.Decimal, typ.Grouping
		}
		f := computed(name, typ)
		f.isHelper = n.Flag("remove")
		if function == "CONSTANT" {
			f.constant = result.expression
		}
		values.Set(t.rows.add(f), result.as(typ))
	}
	t.compute(values)
}

// operand is an expression and its type.
type operand struct {
	expression string
	formula.Type
	blank bool
}

func (o operand) as(t formula.Type) string {
	if o.blank && t.Kind != formula.String {
		o.expression = formula.BlankAsNull(o.expression)
	}
	return formula.Convert(o.expression, o.Type, t)
}

func textResult(expression string) operand { return operand{expression, textType, true} }

func intResult(expression string) operand { return operand{expression: expression, Type: intType} }

// calculation is one line of a Calculator.
type calculation struct {
	*transform
	node      *tree.Node
	constants map[string]operand
	declared  formula.Type
}

// operand returns field A, B or C. Likely is its type if only a database knows that.
func (c calculation) operand(letter string, likely formula.Type) operand {
	name := c.node.Text("field_" + letter)
	if constant, isConstant := c.constants[strings.ToLower(name)]; isConstant {
		return constant
	}
	f := c.field(name).usedAs(likely)
	return operand{f.ref(), f.Type, f.blank}
}

func (c calculation) calculate(function string) operand {
	switch function {
	case "CONSTANT":
		return operand{expression: c.constant(c.node.Text("field_a"), c.declared), Type: c.declared}
	case "COPY_FIELD", "COPY_OF_FIELD":
		return c.operand("a", c.declared)
	case "NVL":
		a := c.operand("a", c.declared)
		a.expression = formula.Infix("??", a.expression, c.operand("b", a.Type).as(a.Type))
		return a
	}
	for _, family := range []func(string) (operand, bool){c.arithmetic, c.rounding, c.calendar, c.textual} {
		if result, known := family(function); known {
			return result
		}
	}
	c.Refusef("the calculation %s is not supported", function)
	return operand{expression: c.declared.Cast(formula.Null, ""), Type: c.declared}
}

var textFunctions = map[string]func(x string) string{
	"UPPER_CASE": calls("upper"), "LOWER_CASE": calls("lower"), "INIT_CAP": calls("title"), "INITCAP": calls("title"),
	"GET_ONLY_DIGITS": calls("only_digits"), "REMOVE_DIGITS": calls("remove_digits"),
	"REMOVE_CR": removes("\r"), "REMOVE_LF": removes("\n"), "REMOVE_CRLF": removes("\r", "\n"),
	"REMOVE_TAB": removes("\t"), "MASK_XML": calls("escape_xml"), "UNESCAPE_XML": unescapeXML, "USE_CDATA": inCDATA,
	"ESCAPE_SQL": escapeSQL, "URL_ENCODE": calls("url_encode"),
	"BASE64_ENCODE_PADDED": calls("base64_encode"), "BASE64_DECODE": calls("base64_decode"),
	"BASE64_ENCODE":      func(x string) string { return removes("=")(formula.Call("base64_encode", x)) },
	"BYTE_TO_HEX_ENCODE": func(x string) string { return formula.Call("upper", formula.Call("hex", x)) },
}

func (c calculation) textual(function string) (operand, bool) {
	if apply, known := textFunctions[function]; known {
		return textResult(apply(c.operand("a", textType).as(textType))), true
	}
	if function == "STRING_LEN" {
		return intResult(formula.Infix("??", formula.Call("length", c.operand("a", textType).as(textType)), "0")), true
	}
	return operand{}, false
}

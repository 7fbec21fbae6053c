package pipeline

import (
	"cmp"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

// plainAggregates keep the type of their subject.
var plainAggregates = map[string]string{
	"min": "min", "max": "max", "first": "first", "last": "last", "first_incl_null": "first_row",
	"last_incl_null": "last_row",
}

// aggregate returns the expression for one of Hop's aggregates, and its field.
func (t *transform) aggregate(n *tree.Node, inWindow bool) (string, field) {
	name, function, setting := n.Text("aggregate"), n.Word("type"), n.Text("valuefield")
	counts := ""
	if flag := t.Text("field_ignore"); t.Flag("ignore_aggregate") && flag != "" {
		counts = test{expression: t.field(flag).as(boolType)}.negated().expression
	}
	if function == "count_any" {
		n.Ignore("subject")
		if counts != "" {
			return formula.Call("count_if", counts), intField(name)
		}
		return "count()", intField(name)
	}
	subject := t.field(n.Text("subject"))
	subject.when = counts
	if counts != "" && strings.HasSuffix(function, "incl_null") {
		t.Differsf("%s is null if its row is one that the aggregates ignore", name)
	}
	if ours, isPlain := plainAggregates[function]; isPlain {
		x := subject.value()
		if strings.HasSuffix(function, "incl_null") {
			x = subject.ref()
		}
		if function == "min" || function == "max" {
			t.checkOrderable(subject)
		}
		result := field{name: name, Type: subject.Type, blank: subject.blank, guess: subject.guess}
		return t.zeroForNull(formula.Call(ours, x), subject.Kind), result
	}
	switch function {
	case "count_all":
		return formula.Call("count", subject.value()), intField(name)
	case "count_distinct":
		count := formula.Call("count_distinct", subject.value())
		if t.kind == "groupby" {
			count = t.zeroForNull(formula.Call("null_if", count, "0"), formula.Int)
		}
		return count, field{name: name, Type: formula.Type{Kind: formula.Int, Length: 10}}
	case "concat_comma", "concat_string", "concat_string_crlf", "concat_distinct":
		return t.concatenation(function, subject, setting), computed(name, textType)
	}
	expression, typ := t.ofNumbers(function, subject.usedAs(decimalType), t.Setting(setting), inWindow)
	return t.zeroForNull(expression, typ.Kind), field{name: name, Type: typ}
}

func (t *transform) zeroForNull(aggregate string, kind formula.Kind) string {
	if kind.IsNumber() && t.Scope.Project.Enabled("HOP_AGGREGATION_ALL_NULLS_ARE_ZERO") {
		return formula.Infix("??", aggregate, "0")
	}
	return aggregate
}

func (t *transform) concatenation(function string, subject field, separator string) string {
	ours, x := "list", subject.text()
	if subject.blank {
		x = subject.value()
	}
	separator = t.Setting(separator)
	switch function {
	case "concat_comma":
		return formula.Infix("??", formula.Call(ours, x), `""`)
	case "concat_string_crlf":
		separator = "\n"
	case "concat_distinct":
		ours = "list_sorted"
		if subject.Kind == formula.Int && subject.WritingMask() == "" {
			x = subject.ref()
		} else if subject.Kind != formula.String {
			t.Differsf("the values of %s are listed in the order of their text", subject.name)
		}
	}
	return formula.Infix("??", formula.Call(ours, x, formula.Text(separator)), `""`)
}

func (t *transform) ofNumbers(function string, of field, percent string, inWindow bool) (string, formula.Type) {
	x, typ := of.ref(), of.Type
	typ.Length, typ.Precision = 0, 0
	if !typ.Kind.IsNumber() {
		x, typ = of.as(floatType), floatType
	}
	asFloat := formula.Convert(x, typ, floatType)
	switch {
	case function == "sum":
		return formula.Call("sum", x), typ
	case function == "average" && typ.Kind == formula.Int:
		return formula.Call("div", formula.Call("sum", x), formula.Call("null_if", formula.Call("count", x), "0")), typ
	case function == "average":
		return formula.Call("avg", x), typ
	case function == "median":
		return formula.Call("median", asFloat), floatType
	case function == "percentile":
		return formula.Call("percentile_exc", asFloat, cmp.Or(percent, "50")), floatType
	case function == "percentile_nearest_rank":
		return formula.Call("percentile_disc", asFloat, cmp.Or(percent, "50")), floatType
	case function == "std_dev":
		return formula.Call("stddev_pop", asFloat), floatType
	case function == "std_dev_sample":
		t.Differsf("the sample deviation of one value is null, where Hop had NaN; " +
			"as text, a null deviation is spelled NaN")
		return formula.Call("stddev", asFloat), formula.Type{Kind: formula.Float, NullIsNaN: true}
	case function == "cum_sum" && inWindow:
		return formula.Call("running_sum", x), typ
	case function == "cum_avg" && inWindow && typ.Kind == formula.Int:
		return formula.Call("running_avg", x), floatType
	case function == "cum_avg" && inWindow:
		return formula.Call("running_avg", x), typ
	}
	t.Refusef("the aggregate %s is not supported here", strings.ToUpper(function))
	return formula.Call("first", x), typ
}

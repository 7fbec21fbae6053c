package pipeline

import (
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func switchCase(t *transform) {
	t.read()
	subject := t.field(t.Text("fieldname"))
	typ := t.typeNamed(t.Text("case_value_type"), t.Text("case_value_format"))
	typ.Decimal, typ.Grouping = t.Text("case_value_decimal"), t.Text("case_value_group")
	contains := t.Flag("use_contains")
	if contains {
		typ = textType
	}
	value := subject.as(typ)
	if subject.Kind == typ.Kind {
		value = subject.value()
	}

	// A value that is listed with several targets goes to all of them.
	var literals []string
	targets := map[string][]any{}
	for _, n := range t.All("cases/case") {
		literal := t.literal(n.Text("value"), typ)
		if target := t.sendTo(n.Text("target_transform")); target == nil {
			t.Differsf("no enabled hop leads to %q, so its case is left out", n.Text("target_transform"))
		} else if targets[literal] = append(targets[literal], target); len(targets[literal]) == 1 {
			literals = append(literals, literal)
		}
	}
	var cases []any
	for _, literal := range literals {
		c := emit.Line()
		switch {
		case contains && literal == "":
			c.Set("when", isNull(value).expression)
		case contains:
			c.Set("when", formula.Call("contains", value, formula.Template(literal)))
		case literal == "":
			c.Set("is", nil)
		default:
			c.Set("is", literal)
		}
		if to := targets[literal]; len(to) == 1 {
			cases = append(cases, c.Set("to", to[0]))
		} else {
			cases = append(cases, c.Set("to", to))
		}
	}

	options := emit.Block()
	if !contains {
		options.Set("value", value)
	}
	if cases == nil {
		t.step("pass", emit.Line())
		t.starve(t.hopTo(t.Text("default_target_transform")))
		return
	}
	if t.step("switch", options.Set("cases", cases).Option("else", t.sendTo(t.Text("default_target_transform")))); !options.Has("else") {
		t.helper("unmatched", "pass", emit.Line())
	}
	t.starve(nil)
}

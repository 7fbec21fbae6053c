package pipeline

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/project"
)

func filterRows(t *transform) {
	t.read()
	test := t.condition(t.Get("compare/condition", "compare"))
	t.rows.filled = false
	whenTrue, whenFalse := t.Text("send_true_to"), t.Text("send_false_to")
	if t.c.transformNamed(whenTrue) == nil && t.c.transformNamed(whenFalse) == nil {
		t.step("filter", test.expression)
		return
	}
	kept := t.hopTo(whenTrue)
	switch {
	case kept == nil && t.hopTo(whenFalse) != nil:
		kept = t.hopTo(whenFalse)
		t.step("filter", test.negated().expression)
	case kept != nil && kept == t.hopTo(whenFalse):
		t.pass()
	default:
		t.step("filter", emit.Block("where", test.expression).Option("else", t.sendTo(whenFalse)).Short("where"))
	}
	t.cutOff(kept)
}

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
		target := t.sendTo(n.Text("target_transform"))
		if target == nil {
			t.Differsf("no enabled hop leads to %q, so its case is left out", n.Text("target_transform"))
			continue
		}
		if targets[literal] == nil {
			literals = append(literals, literal)
		}
		targets[literal] = append(targets[literal], target)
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
		cases = append(cases, c.Set("to", emit.OneOrList(targets[literal])))
	}

	options := emit.Block()
	if !contains {
		options.Set("value", value)
	}
	if cases == nil {
		t.pass()
		t.cutOff(t.hopTo(t.Text("default_target_transform")))
		return
	}
	t.step("switch", options.Set("cases", cases).Option("else", t.sendTo(t.Text("default_target_transform"))))
	if !options.Has("else") {
		t.helper("unmatched", "pass", emit.Line())
	}
	t.cutOff(nil)
}

func abort(t *transform) {
	t.read()
	options := emit.Block()
	if threshold := t.Text("row_threshold"); strings.Contains(threshold, "${") || t.Int(0, "row_threshold") > 0 {
		options.Set("threshold", t.count(threshold))
	}
	options.Option("message", t.Template(t.Text("message")))
	mode, withError := t.Word("abort_option"), t.FlagOr(true, "abort_with_error")
	if mode == "abort" || mode == "safe_stop" || mode == "" && !withError {
		options.Set("mode", "stop")
		t.Differsf("a run that it stops still exits 0, but publishes no output other than rejects")
	}
	t.step("abort", options.Option("always_log_rows", t.Flag("always_log_rows")))
	t.rows.filled = false
}

func detectEmptyStream(t *transform) {
	t.read()
	t.keepTogether(nil)
	t.rows.restart(t.Name, nil)
	t.rows.filled = false
	t.step("if_empty", emit.Line("keep_rows", false))
}

func writeToLog(t *transform) {
	t.read()
	t.Ignore("displayHeader")
	message := strings.TrimSpace(t.Template(t.Text("logmessage")))
	fields := namesOf(t.fields("fields/field/name"))
	if message != "" && len(fields) == 0 {
		fields = t.rows.names()
	}
	options := emit.Line().Option("message", message).Option("fields", fields).
		Option("level", project.LogLevel(t.Text("loglevel"), "BASIC"))
	if limit := t.Int(0, "limitRowsNumber"); t.Flag("limitRows") {
		options.Option("limit", max(limit, 0))
	}
	t.step("log", options)
}

func dummy(t *transform) {
	t.read()
	t.pass()
}

package expr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
)

func TestTypes(t *testing.T) {
	s := newScope(t, sampleFields)
	for want, sources := range map[string][]string{
		"int":             {"1", "i", "n ?? 0", "length(s)", "d - d", "year(t)", "sign(big)", "round(i, 2)"},
		"int?":            {"n", "b ? i : null", "null_if(i, 0)", "try(i + 1)", "try(int(s))", "length(ns)"},
		"int!":            {"i + 1", "-i", "i % 2", "div(i, 2)", "int(s)", "int(price)", "round(i, -2)"},
		"int?!":           {"n * 2", "i + null", "try(i + 1) + 1"},
		"float":           {"1e3", "float(i)", "b ? f : price", "floor(f)"},
		"float!":          {"i / 2", "f + price", "i ** 2", "sqrt(price)", "b ? f : i"},
		"decimal(3,2)":    {"1.50", "-1.50"},
		"decimal(2,2)":    {"0.25", ".25"},
		"decimal(13,2)":   {"price + price", "price - 1"},
		"decimal(22,2)":   {"price + i"},
		"decimal(17,6)?":  {"price * rate"},
		"decimal(14,4)":   {"rate ?? price"},
		"decimal(16,6)!":  {"price / 3"},
		"decimal(12,1)":   {"round(price, 1)"},
		"decimal(38,18)!": {"big + 1"},
		"string":          {`"a"`, "s + s", "concat(ns, n)", `ns ?? ""`, "string(d)", "sha256(raw)"},
		"string?":         {"null", "s + ns", "upper(ns)", "string(n)"},
		"bool":            {"n == null", "i in [1, 2]", "i < f", "big in [0.5]", "big > i", `d > "2024-01-31"`},
		"bool?":           {"n == 1", "b and nb", "not nb", "n in 1..3"},
		"date!":           {"d + 1", "add_months(d, 1)", `date(s, "dd/MM/yyyy")`},
		"timestamp!":      {"add_days(t, 1)"},
	} {
		for _, source := range sources {
			if got := typeOf(s.mustCompile(t, source)); got != want {
				t.Errorf("%s is %s, want %s", source, got, want)
			}
		}
	}
}

// What is known before the run costs nothing in it, and each operation takes the cheapest form that is right.
func TestFolding(t *testing.T) {
	s := newScope(t, sampleFields)
	for source, want := range map[string]string{
		"-5":                     "-5",
		"-(-1.50)":               "150",
		"decimal(2, 5, 3)":       "2000",
		"float(0.5)":             "0.5",
		`int("42")`:              "42",
		`date("1970-01-11")`:     "10",
		`"x" + "y" + s`:          `join("xy" s)`,
		`concat(s, "-", "x")`:    `join(s "-x")`,
		"not not nb":             "nb",
		"not true":               "false",
		"true and nb":            "nb",
		"nb or false":            "nb",
		"true ? i : n":           "i",
		"if(false, i, n)":        "n",
		"i ?? n":                 "i",
		"i == null":              "false",
		"null != n":              "not(isNull(n))",
		"i + 1 == null":          "isNull(AddInt(i 1))", // the fault must still be seen
		"not i == 1":             "not(==(i 1))",
		"n in [1, 2, 1, null]":   "or(in(n 1 2) isNull(n))",
		"i in [1, n]":            "or(in(i 1) ==(i n))",
		"length(s) in 1..3":      "bind(Length(s) and(>=(operand 1) <=(operand 3)))",
		"price > 10":             ">(price 1000)",
		"price + 1":              "Add64(price 100)",
		"price * price":          "MulWiden(price price)",
		"i == f":                 "==(CompareIntFloat(i f) 0)",
		"f < i":                  "<(0 CompareIntFloat(i f))",
		`s matches "[0-9]{5}"`:   "shape(s)",
		`matches(s, "[0-9]+")`:   "Matches(s matcher)",
		`matches(s, "(?i)abc")`:  "Matches(s matcher)",
		`UPPER(field("s"))`:      "Upper(s)",
		`s contains "a" && true`: `Contains(s "a")`,
	} {
		if got := show(s.mustCompile(t, source)); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
}

func TestEqualPatternsShareAPart(t *testing.T) {
	s := newScope(t, sampleFields)
	s.mustCompile(t, `matches(s, "a+") or matches(ns, "a+") or matches(s, "b+")`)
	if len(s.Plan.Parts) != 2 {
		t.Errorf("there are %d parts for two patterns", len(s.Plan.Parts))
	}
}

// A value that does not convert is the fault of its own field, and any other fault is that of the result.
func TestBlame(t *testing.T) {
	e := newScope(t, sampleFields).mustCompile(t, "int(s) + 1")
	if sum, conversion := e.Subject, e.Args[0].Subject; sum != "result" || conversion != "s" {
		t.Errorf("the sum blames %q, and the conversion %q", sum, conversion)
	}
}

func TestMistakes(t *testing.T) {
	s := newScope(t, sampleFields)
	// The ^ is no part of the source. It marks where the one diagnostic points.
	for _, c := range []struct {
		source string
		code   diag.Code
		says   string
	}{
		{"^ ", diag.BadExpression, "is empty"},
		{"i ^= 1", diag.BadExpression, "equality is written =="},
		{"i ^// 60", diag.BadExpression, "div(a, b)"},
		{"i ^-- minutes", diag.BadExpression, "no comments"},
		{"d > ^2024-01-31", diag.BadExpression, "is arithmetic"},
		{"i == ^007", diag.BadExpression, "leading zero"},
		{"i * n ^?? 0", diag.BadExpression, "needs parentheses"},
		{`s == ^"${region}"`, diag.BadExpression, `param("region")`},
		{"i ^between 1 and 2", diag.BadExpression, "low..high"},
		{"^left(s)", diag.BadExpression, "write left(text, n)"},
		{"^min(i, 2)", diag.BadExpression, "least(a, b)"},
		{`"é" + upper(^nope) + s`, diag.UnknownField, `"nope"`},
		{"s == ^NY", diag.UnknownField, `in quotes: "NY"`},
		{"^uper(s)", diag.UnknownFunction, `"upper"`},
		{"^nvl(n, 0)", diag.UnknownFunction, `"coalesce"`},
		{"^sum(i)", diag.UnknownFunction, "cannot be used here"},
		{`^"s" == "x"`, diag.QuotedField, "not the field"},
		{"s ^+ 1", diag.TypeMismatch, "a string and an int"},
		{"s ^== 1", diag.TypeMismatch, "no type in common"},
		{"i ^< null", diag.TypeMismatch, "test for null"},
		{"b and ^i", diag.TypeMismatch, "must be true or false"},
		{"b ? ^i : s", diag.TypeMismatch, "differ in type"},
		{`d ^> "soon"`, diag.TypeMismatch, "such as 2024-01-31"},
		{"^upper(i)", diag.TypeMismatch, "argument 1 of upper"},
		{"round(price, ^i)", diag.TypeMismatch, "must be a constant"},
		{"big * big ^* big", diag.TypeMismatch, "54 digits after the point"},
		{"^int(d)", diag.TypeMismatch, "cannot be converted"},
		{`matches(s, ^"(a")`, diag.BadPattern, "not well formed"},
		{`regex_replace(s, "(a)", ^"$2")`, diag.BadPattern, "no group 2"},
		{`regex_extract(s, "(a)", ^2)`, diag.BadPattern, "no group 2"},
	} {
		before, after, _ := strings.Cut(c.source, "^")
		s.compile(t, before+after)
		all := s.diags.All()
		if len(all) != 1 || all[0].Severity != diag.Error || all[0].Code != c.code ||
			all[0].Pos.Column != sourceColumn+len([]rune(before)) ||
			!strings.Contains(all[0].Message+all[0].Fix, c.says) {
			t.Errorf("%.60s gives %v, want one %s that says %s", c.source, all, c.code, c.says)
		}
	}
}

// Whatever its arguments, a function gives a typed value or a diagnostic, and never both or a panic.
func TestEveryFunctionTakesAnyArguments(t *testing.T) {
	s := newScope(t, sampleFields)
	arguments := []string{"null", "2", `"0"`, "0.5", "n", "f", "ns", "nb", "d", "t", "raw", "rate", "big"}
	wrongCalls := []diag.Code{diag.BadExpression, diag.UnknownFunction} // other types would not help
	for _, chapter := range expr.Chapters() {
		for _, f := range chapter.Functions {
			compiled := false
			for count := range 7 {
				for i := range len(arguments) * len(arguments) {
					// The first argument has one type, and all the others another.
					list := slices.Repeat([]string{arguments[i/len(arguments)]}, count)
					copy(list, []string{arguments[i%len(arguments)]})
					source := fmt.Sprintf("%s(%s)", f.Name, strings.Join(list, ", "))
					e := s.compile(t, source)
					if (e == nil) != s.diags.HasErrors() || e != nil && e.Type.Kind == "" {
						t.Fatalf("%s gives %+v and %v", source, e, s.diags.All())
					}
					compiled = compiled || e != nil
					wrongCall := e == nil && slices.Contains(wrongCalls, s.diags.All()[0].Code)
					if wrongCall || count < 2 && i == len(arguments) {
						break
					}
				}
			}
			if !compiled && f.Steps == "" && f.Name != "field" {
				t.Errorf("no call of %s compiles", f.Name)
			}
		}
	}
}

func TestDeepestNesting(t *testing.T) {
	s := newScope(t, sampleFields)
	nested := func(depth int) string { return strings.Repeat("abs(", depth-1) + "i" + strings.Repeat(")", depth-1) }
	s.mustCompile(t, nested(1000))
	if s.compile(t, nested(1001)) != nil || s.diags.All()[0].Code != diag.TooLarge {
		t.Errorf("one level more gives %v", s.diags.All())
	}
}

func TestParseType(t *testing.T) {
	for name, want := range map[string]string{
		"timestamp": "timestamp", "decimal( 12 , 2 )": "decimal(12,2)", "decimal(38)": "decimal(38,0)",
		"decimal(39,0)": "", "decimal(2,3)": "", "decimal(0)": "", "decimal": "", "varchar": "",
	} {
		if got, err := expr.ParseType(name); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s is %v, %v; want %q", name, got, err, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"a&&!b", "(a) and not b"}:     true,
		{"UPPER('x')", `upper( "x" )`}: true,
		{"a * 1.0", "a * 1.00"}:        false,
		{"a - (b - c)", "a - b - c"}:   false,
		{`a == "X"`, `a == "x"`}:       false,
	} {
		if (expr.Canonical(pair[0]) == expr.Canonical(pair[1])) != same {
			t.Errorf("%q are alike: %t", pair, !same)
		}
	}
}

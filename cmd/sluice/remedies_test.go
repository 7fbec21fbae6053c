package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// remedy is a value that is refused, the advice that its message must have, and what comes of taking it.
type remedy struct {
	// declared holds the options, if any, under which it is refused.
	text, kind, declared, advice string
	// options are those of the field once the advice is taken, and compute what a later step makes of it, as x.
	options, compute string
	want             string
	// inExpression is the advice where a select converts the text, if that differs, and instead is what takes it.
	inExpression, instead string
}

var remedies = []remedy{
	{text: "1,234", kind: "decimal(8,3)", advice: "declare decimal", options: `decimal: ","`, want: "1.234"},
	{text: "2.000", kind: "int", advice: "declare decimal", options: `decimal: ","`, want: "2000"},
	{text: "12.5", kind: "float", declared: `decimal: ","`, advice: "check decimal and grouping", options: `decimal: "."`, want: "12.5"},
	{text: "03/04/2024", kind: "date", advice: "declare format, such as dd/MM/yyyy", options: "format: dd/MM/yyyy", want: "2024-04-03"},
	{text: "14/08/57", kind: "date", advice: "dd/MM/yy, and first_year", options: "format: dd/MM/yy, first_year: 1930", want: "1957-08-14"},
	{text: "20240305101500", kind: "timestamp", advice: "such as yyyyMMddHHmmss", options: "format: yyyyMMddHHmmss", want: "2024-03-05 10:15:00+01:00"},
	{text: "2024-03-05 10:00", kind: "date", advice: "read it as a timestamp", options: "type: timestamp", want: "2024-03-05 10:00:00+01:00"},
	{text: "0.125", kind: "decimal(8,2)", advice: "set extra_digits", options: "extra_digits: round", want: "0.13"},
	{text: "2024-03-05 10:00:30.1234567", kind: "timestamp", advice: "set extra_digits", options: "extra_digits: truncate", want: "2024-03-05 10:00:30.123456+01:00"},
	{text: "2026-10-25 02:30", kind: "timestamp", advice: "repeated_hour", options: "repeated_hour: later", want: "2026-10-25 02:30:00+01:00"},
	{text: "5 Mär 2024", kind: "date", advice: "set locale", options: "locale: de", want: "2024-03-05"},
	{text: "5 févr. 2024", kind: "date", advice: "set locale", options: "locale: fr", want: "2024-02-05"},
	{text: "1.234,50-", kind: "decimal(8,2)", advice: `format: "#,##0.##;#,##0.##-", decimal: ","`, options: `format: "#,##0.##;#,##0.##-", decimal: ","`, want: "-1234.50"},
	{text: "(1234.5)", kind: "float", advice: `format: "0.##;(0.##)"`, options: `format: "0.##;(0.##)"`, want: "-1234.5"},
	{text: "12.5%", kind: "float", advice: `format: "#,##0.##%"`, options: `format: "#,##0.##%"`, want: "0.125"},
	{text: "€5", kind: "int", advice: `format: "€#,##0.##"`, options: `format: "€#,##0.##"`, want: "5"},
	{text: "0000-00-00", kind: "date", advice: "list it in null_if", options: "null_if: 0000-00-00", inExpression: "use null_if", instead: `date(null_if(x, "0000-00-00"))`},
	{text: "N/A", kind: "bool", advice: "list it in null_if", options: "null_if: N/A", inExpression: "use null_if", instead: `bool(null_if(x, "N/A"))`},
	{text: "NaN", kind: "float", advice: "list it in null_if", options: "null_if: NaN", inExpression: "use null_if", instead: `float(null_if(x, "NaN"))`},
	{text: "1709633730", kind: "timestamp", advice: "compute from_unix_seconds", options: "type: int", compute: "from_unix_seconds(x)", want: "2024-03-05 11:15:30+01:00"},
	{
		text: "/Date(1709633730123)/", kind: "timestamp", advice: "compute from_unix_millis", options: "type: string",
		compute: "from_unix_millis(int(regex_extract(x, `-?\\d+`, 0)))", want: "2024-03-05 11:15:30.123+01:00",
	},
	{text: "1709633730123", kind: "timestamp", advice: "compute from_unix_millis", options: "type: int", compute: "from_unix_millis(x)", want: "2024-03-05 11:15:30.123+01:00"},
	{text: "00ff", kind: "bytes", advice: "use hex_bytes", options: "type: string", compute: "hex_bytes(x)", want: `\x00ff`},
}

// refusingStep takes the values as they are.
const refusingStep = `
  - {name: %s, %s, on_error: {to: @_advice, max_errors: 1}}`

// remedySteps follow the refusing ones of a source, whose name replaces the @, and take the advice.
const remedySteps = `
  - {name: @_none, from: [%s], write_csv: {path: @.none}}
  - {name: @_advice, write_csv: {path: @.advice, fields: [error_descriptions], quote: "~"}}
  - {name: @_good, %s}
  - {name: @_computed, from: @_good, compute: {%s}}
  - {name: @_out, write_csv: {path: @.out, header: false}}`

const remedyScript = `needs duckdb
database -sqlite all.yaml
exec duckdb -c 'COPY (FROM read_csv(''in.csv'', header = true, all_varchar = true)) TO ''in.parquet'''
exec sluice run all.yaml
%s
-- all.yaml --
version: 1
pipeline: all
timezone: Europe/Paris
steps:
  - {name: texts, read_csv: {path: in.csv, fields: {%s}}}
  - {name: marked, compute: {mark: "1"}}%s
-- in.csv --
%s
%s
-- in.json --
{%s}
-- want --
%s
`

// eachRemedy joins a text for each remedy, whose field has the name given. It leaves out those that are empty.
func eachRemedy(separator string, text func(name string, r remedy) string) string {
	var texts []string
	for i, r := range remedies {
		texts = append(texts, text(fmt.Sprint("f", i), r))
	}
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), separator)
}

// entries is eachRemedy for the entries of a map.
func entries(value func(name string, r remedy) string) string {
	return eachRemedy(", ", func(name string, r remedy) string {
		if v := value(name, r); v != "" {
			return fmt.Sprintf("%q: %s", name, v)
		}
		return ""
	})
}

func (r remedy) refused() string { return fmt.Sprintf("{type: %q, %s}", r.kind, r.declared) }

func (r remedy) mended() string {
	if strings.HasPrefix(r.options, "type:") {
		return "{" + r.options + "}"
	}
	return fmt.Sprintf("{type: %q, %s}", r.kind, r.options)
}

func applied(expression, name string) string {
	if expression == "" {
		return ""
	}
	return strconv.Quote(strings.Replace(expression, "(x", "("+name, 1))
}

// TestRemedies puts all the values in one row, and gives that to every kind of source, and to a select.
func TestRemedies(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var steps, checks string
	add := func(source string, refusing []string, mended, computed string, advice func(remedy) string) {
		var names []string
		for i, step := range refusing {
			names = append(names, fmt.Sprint(source, "_bad", i))
			steps += fmt.Sprintf(strings.ReplaceAll(refusingStep, "@", source), names[i], step)
		}
		steps += fmt.Sprintf(strings.ReplaceAll(remedySteps, "@", source), strings.Join(names, ", "), mended, computed)
		checks += "cmp " + source + ".out want\n" + eachRemedy("", func(name string, r remedy) string {
			return fmt.Sprintf("grep '%s ''%s'' [^'']*%s' %s.advice\n", name, regexp.QuoteMeta(r.text), regexp.QuoteMeta(advice(r)), source)
		})
	}

	refused := entries(func(_ string, r remedy) string { return r.refused() })
	record := entries(func(_ string, r remedy) string { return strconv.Quote(r.text) })
	query := "SELECT " + eachRemedy(", ", func(name string, r remedy) string { return "'" + r.text + "' AS " + name })
	for _, source := range [][2]string{
		{"read_csv", "path: in.csv"}, {"read_json", "path: in.json"}, {"read_xlsx", "path: in.xlsx"}, {"read_parquet", "path: in.parquet"},
		{"read_table", "connection: db, query: " + strconv.Quote(query)}, {"rows", "values: [{" + record + "}]"},
	} {
		reader := func(fields string) string { return fmt.Sprintf("%s: {%s, fields: {%s}}", source[0], source[1], fields) }
		add(source[0], []string{reader(refused)}, reader(entries(func(_ string, r remedy) string { return r.mended() })),
			entries(func(name string, r remedy) string { return applied(r.compute, name) }),
			func(r remedy) string { return r.advice })
	}
	converted := entries(func(_ string, r remedy) string {
		if r.instead != "" {
			return ""
		}
		return r.mended()
	})
	var selects []string // each stops at its first fault
	for i, r := range remedies {
		selects = append(selects, fmt.Sprintf("from: marked, select: {convert: {f%d: %s}, keep: mark}", i, r.refused()))
	}
	add("select", selects, "from: texts, select: {convert: {"+converted+"}}",
		entries(func(name string, r remedy) string { return applied(cmp.Or(r.instead, r.compute), name) }),
		func(r remedy) string { return cmp.Or(r.inExpression, r.advice) })

	header := eachRemedy("|", func(name string, _ remedy) string { return name })
	row := eachRemedy("|", func(_ string, r remedy) string { return r.text })
	want := eachRemedy("", func(_ string, r remedy) string { return "," + r.want })[1:]
	script := fmt.Sprintf(remedyScript, checks, entries(func(string, remedy) string { return "string" }), steps, header, row, record, want)

	params := scriptParams(t, "sqlite")
	params.Files = []string{filepath.Join(t.TempDir(), "remedies.txtar")}
	if err := os.WriteFile(params.Files[0], []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	setup, workbook := params.Setup, workbookOf(t.Fatalf, strings.Split(header, "|"), strings.Split(row, "|"))
	params.Setup = func(env *testscript.Env) error {
		return cmp.Or(setup(env), os.WriteFile(filepath.Join(env.WorkDir, "in.xlsx"), workbook, 0o600))
	}
	testscript.Run(t, params)
}

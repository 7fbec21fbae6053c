package diag

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestListSortsAndDropsRepeats(t *testing.T) {
	a, b := &Source{Name: "a"}, &Source{Name: "b"}
	var l List
	l.Warnf(Pos{b, 1, 1}, Syntax, "last")
	if l.HasErrors() {
		t.Error("a warning counts as an error")
	}
	l.Errorf(Pos{a, 10, 1}, Syntax, "third")
	l.Errorf(Pos{a, 2, 7}, Syntax, "second")
	l.Errorf(Pos{a, 2, 3}, Syntax, "first")
	l.Errorf(Pos{&Source{Name: "a"}, 2, 3}, Syntax, "first")
	var got []string
	for _, d := range l.All() {
		got = append(got, d.Message)
	}
	if !slices.Equal(got, []string{"first", "second", "third", "last"}) || l.Errors() != 4 {
		t.Errorf("got %q and %d errors", got, l.Errors())
	}
}

func TestSuggest(t *testing.T) {
	keys := []string{"copies", "on_error", "from", "to", "Cost Total $"}
	var many []string
	for i := range 20 {
		many = append(many, strconv.Itoa(i))
	}
	for _, test := range []struct {
		name       string
		candidates []string
		want       string
	}{
		{"copys", keys, `did you mean "copies"?`},
		{"form", keys, `did you mean "from"?`},
		{"On-Error", keys, `did you mean "on_error"?`},
		{"cost_total", keys, `did you mean "Cost Total $"?`},
		{"do", keys, "use one of: copies, on_error, from, to, Cost Total $"},
		{"x", keys[:1], `the only choice is "copies"`},
		{"x", many, "use one of: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 and 4 more"},
		{"x", nil, ""},
	} {
		if got := new(Diagnostic).Suggest(test.name, test.candidates).Fix; got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCaret(t *testing.T) {
	long := strings.Repeat("x", 1000)
	for _, test := range []struct {
		line   string
		column int
		shown  string
		caret  int
	}{
		{"\ta: Z", 5, "    a: Z", 7},
		{"日本: Z", 5, "日本: Z", 6},
		{"e\u0301: Z", 5, "e\u0301: Z", 3},
		{"\x1b[0m Z", 6, `\x1b[0m Z`, 8},
		{"a", 9, "a", 1},
		{long + "Z" + long, 1001, "..." + long[:80] + "Z" + long[:79] + "...", 83},
	} {
		var l List
		l.Errorf(Pos{&Source{Name: "f", Text: []byte("1\r2\r\n" + test.line + "\r\n4")}, 3, test.column}, Syntax, "m")
		want := fmt.Sprintf("f:3:%d: error[syntax]: m\n  3 | %s\n    | %*s^\n", test.column, test.shown, test.caret, "")
		if got := written(t, l.WriteText); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestRenderings(t *testing.T) {
	var l List
	l.Errorf(Pos{&Source{Name: "a,b.yaml", Text: []byte("a: 1\n")}, 1, 4}, BadValue, "over 100%%").Fixf("add:\n  b: <2>")
	l.Warnf(Pos{}, Syntax, "nowhere")
	for _, test := range []struct {
		write func(io.Writer) error
		want  string
	}{
		{l.WriteText, `warning[syntax]: nowhere

a,b.yaml:1:4: error[bad-value]: over 100%
  1 | a: 1
    |    ^
  fix: add:
         b: <2>
`},
		{l.WriteGitHub, `::warning title=syntax::nowhere
::error file=a%2Cb.yaml,line=1,col=4,title=bad-value::over 100%25%0Afix: add:%0A  b: <2>
`},
		{l.WriteJSON, `[
  {
    "severity": "warning",
    "code": "syntax",
    "message": "nowhere"
  },
  {
    "file": "a,b.yaml",
    "line": 1,
    "column": 4,
    "severity": "error",
    "code": "bad-value",
    "message": "over 100%",
    "fix": "add:\n  b: <2>"
  }
]
`},
		{new(List).WriteJSON, "[]\n"},
	} {
		if diff := cmp.Diff(test.want, written(t, test.write)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestEveryCodeIsExplainedOnce(t *testing.T) {
	syntax, err := parser.ParseFile(token.NewFileSet(), "codes.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var declared, explained []string
	for node := range ast.Preorder(syntax) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			declared = append(declared, strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
		}
	}
	words := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for _, e := range Codes() {
		if !words.MatchString(string(e.Code)) || e.Text == "" || slices.Contains(explained, string(e.Code)) {
			t.Errorf("%q is badly spelled, unexplained or repeated", e.Code)
		}
		explained = append(explained, string(e.Code))
	}
	slices.Sort(declared)
	slices.Sort(explained)
	if diff := cmp.Diff(declared, explained); diff != "" {
		t.Errorf("-declared +explained:\n%s", diff)
	}
}

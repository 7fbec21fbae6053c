package load

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
)

func TestCheckAcceptsAndFillsDefaults(t *testing.T) {
	const defaults = `"separator":",","header":"true","skip":"0","mode":"strict","null_if":[""],"tags":[],"retry":{"times":"3"}`
	s := testSchema(t)
	for _, test := range []struct{ definition, text, want string }{
		{"#Step", "pass:", `{"pass":{}}`},
		{"#Step", "read: {path: 2024}", `{"read":{"path":"2024",` + defaults + `}}`},
		{"#Step", "read: {path: a, fields: [{b: {type: int}}]}", `{"read":{"path":"a","fields":[{"b":{"type":"int","trim":"false"}}],` + defaults + `}}`},
		{"#Step", "{copies: '${n}', from: a}", `{"copies":"${n}","from":"a"}`},
		{"#Step", "{copies: auto, from: [a, no]}", `{"copies":"auto","from":["a","no"]}`},
		{"#Step", "on_error: {to: a, max_percent: .5}", `{"on_error":{"to":"a","max_percent":".5"}}`},
		{"#Kinds.rule", "limit: {max: 1}", `{"limit":{"max":"1","strict":"false"}}`},
		{"#Rule", "any_of: [{any_of: [{value: {a: [~]}}]}]", `{"any_of":[{"any_of":[{"value":{"a":[null]}}]}]}`},
		{"#Job", "name: j\nparams: {a: , b: {}}\nsteps: [{}]", `{"name":"j","params":{"a":null,"b":{"secret":"false"}},"steps":[{}],"version":"1"}`},
	} {
		var diags diag.List
		n := mustRead(t, "a.yaml", test.text)
		s.Check(n, test.definition, &diags)
		if got := string(n.Canonical()); got != test.want || n.Broken() || diags.HasErrors() {
			t.Errorf("%s\n got %s\nwant %s\n%s", test.text, got, test.want, render(t, &diags))
		}
	}
}

func TestCheckMarksMistakes(t *testing.T) {
	n := mustRead(t, "a.yaml", "from: a\nread: {path: p, skip: x}")
	testSchema(t).Check(n, "#Step", new(diag.List))
	read := n.Get("read")
	for claim, holds := range map[string]bool{
		"what holds a mistake is broken": n.Broken() && read.Broken(),
		"its neighbours are not":         !n.Get("from").Broken() && read.Get("path").Text() == "p",
		"a bad value is written":         read.Has("skip"),
		"but cannot be had":              read.Get("skip") == nil,
		"a default can be had":           read.Get("header").Bool() && read.Get("retry").Get("times").Int() == 3,
		"but is not written":             !read.Has("header"),
		"and stands at its parent":       read.Get("header").Pos() == read.Pos() && read.Get("mode").PosAt(2) == read.Pos(),
	} {
		if !holds {
			t.Errorf("not so: %s", claim)
		}
	}
}

func TestAliasesAreCheckedWhereTheyAreUsed(t *testing.T) {
	n := mustRead(t, "a.yaml", "rule: {value: &r {path: p}}\nread: *r")
	testSchema(t).Check(n, "#Step", new(diag.List))
	if n.Get("read").Get("mode") == nil || n.Get("rule").Get("value").Get("mode") != nil {
		t.Errorf("defaults went to the wrong place: %s", n.Canonical())
	}
}

func TestKeys(t *testing.T) {
	if got, want := testSchema(t).Keys("#Kinds"), []string{"pass", "read", "rule"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDescribe(t *testing.T) {
	var out strings.Builder
	var list func(indent string, keys []Key)
	list = func(indent string, keys []Key) {
		for _, k := range keys {
			fmt.Fprintf(&out, "%s%s: %s; required=%t default=%s doc=%q\n", indent, k.Name, k.Type, k.Required, k.Default, k.Doc)
			list(indent+"  ", k.Keys)
		}
	}
	list("", testSchema(t).Describe("#Job"))
	golden(t, "describe.golden", out.String())
}

package load

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/compiler/diag"
)

func TestScalarsKeepTheirSpelling(t *testing.T) {
	for _, text := range []string{
		"01000", "1e3", "1.10", "0x1F", "0o17", "1_000", "no", "yes", "on", "Off", "2024-01-05", "12:30", "+1", ".inf",
		"123456789012345678901234567890", "0.123456789012345678901234567890", "2024-01-05T10:00:00.5+01:00",
		"a#b", "Échec\u00a0!", "10\u202f000", "l’été", "می\u200cخواهم",
	} {
		n := mustRead(t, "a.yaml", text+": "+text+" # it's a comment\nlist: ["+text+"]  #another\n")
		if n.Get(text).Text() != text || n.Get("list").Texts()[0] != text {
			t.Errorf("%s became %s", text, n.Canonical())
		}
	}
	if n := mustRead(t, "a.yaml", "a: !!str 123").Get("a"); !n.Quoted() {
		t.Error("!!str 123 may pass for a number")
	}
}

func TestNumbersAreTheSameInCUE(t *testing.T) {
	const list = "a: [1.10, 0.0000001, -0.00000010, 1e3, -1.5E-9, 100.0, 12345678901234567890123456789012345678.5, true]"
	yaml, cue := mustRead(t, "a.yaml", list).Canonical(), mustRead(t, "a.cue", list).Canonical()
	if string(yaml) != string(cue) {
		t.Errorf("YAML has %s, and CUE %s", yaml, cue)
	}
	if got := mustRead(t, "a.cue", "a: [1000/0.1, 0.0001*0.0001]").Get("a").flow(); got != "[10000, 0.00000001]" {
		t.Errorf("computed numbers are %s", got)
	}
}

// TestSlips has, for each slip, the place and the words of its one error, and what it is once the fix is followed.
func TestSlips(t *testing.T) {
	for _, c := range []struct{ name, text, want, fixed string }{
		{"a.yaml", "a: Order #5 failed", "1:10 'Order #5 failed'", "a: 'Order #5 failed'"},
		{"a.yaml", "a: Order #", "1:10 'Order #'", "a: Order  # \nb: 5 #five\nc: true #yes\nd: x ## note"},
		{"a.yaml", "a: SELECT x\n  #>> 'y'\nb: x #>> 'y'", "3:6 'x #>> ''y'''", "b: 'x #>> ''y'''"},
		{"a.yaml", `a: tag == "x # y"`, `1:14 'tag == "x # y"'`, `a: tag == "x" # or "y"`},
		{"a.yaml", "a: #N/A", "1:4 '#N/A'", "a: # none\nb: #note\n  c: 1"},
		{"a.yaml", "- NA\n- #N/A", "2:3 '#N/A'", "- '#N/A'"},
		{"a.yaml", "a: [NA, #N/A]\nb:\n- c", "1:9 not closed", "a: [NA, '#N/A']"},
		{"a.yaml", "a:\n  – b: 1\n    c: 2", "2:3 type - in its place", ""},
		{"a.yaml", "a: &x7", "1:4 '&x7'", "a: '&x7'"},
		{"a.yaml", "- a\n  - b\n- c", `1:3 one item, "a - b"`, "- a\n- b: x\n    - y"},
		{"a.yaml", "[a, b\n c]", `1:5 one item, "b c"`, "[a, b,\n c d]"},
		{"a.yaml", "a: &a {x: 1}\nb: {<<: *a,\n <<: *a}", "3:2 <<: [*a, *b]", "a: &a {x: 1}\nb: {<<: [*a, *a]}"},
		{"a.yaml", "a: 1\n---\nb: 2", "2:1 second document", "---\na: 1\n..."},
		{"a.yaml", `a: "\N"`, `1:5 \N is the character U+0085`, `a: ["\\N", "\u0085", '\N']`},
		{"a.yaml", `a: "x\b"`, `1:6 \b is`, `a: "x\\b"`},
		{"a.yaml", `a: "C:\new"`, `1:7 \n is`, `a: ["C:\\new", "a\tb\n", "see\nthe file.csv"]`},
		{"a.yaml", `a: "in\teams.csv"`, `1:7 \t is`, `a: ['in\teams.csv', "Wrote:\nout.csv"]`},
		{"a.yaml", `a: "D:\reports of May.csv"`, `1:7 \r is`, `a: ["Q:\nwhy not", "a:\tb", "X:\t1"]`},
		{"a.yaml", "a: “out.csv”", "1:4 curly quotes", `a: "“out.csv”"`},

		{"a.yaml", "a:\n\u00a0\u00a0b: 1", "2:1 no-break space (U+00A0)", "a:\n  b: 1"},
		{"a.yaml", "a:\n  b: 1\n \u00a0c: 2", "3:2 no-break space", ""},
		{"a.yaml", "a:\u00a01\nb: 2", "1:3 type a plain space", ""},
		{"a.yaml", "a: {b:\u00a01}", "1:7 no-break space", ""},
		{"a.yaml", "a:\n  -\u00a0b", "2:4 no-break space", ""},
		{"a.yaml", "a: 1\n\u00a0\nb: 2", "2:1 no-break space", ""},
		{"a.yaml", "a: out.csv\u00a0", `1:11 \u00A0 inside double quotes`, `a: "out.csv\u00A0"`},
		{"a.yaml", "a: x\u00a0# note", "1:5 no-break space", "a: |\n  \u00a0x\nb: '\u00a0' # \u00a0"},
		{"a.yaml", "a: N\u200bA", "1:5 zero-width space (U+200B), as text copied", ""},
		{"a.yaml", "a: x\u202ey", "1:5 delete it", ""},
		{"a.cue", "a:\u00a01", "1:3 column 3 has a no-break space", ""},
		{"a.cue", "a: “x”", `1:4 type "`, ""},
		{"a.cue", "_name: 1\na: _n\u0430me", "2:4 column 6 has \u0430 (U+0430), which is no Latin letter", ""},

		{"a.cue", "a: 2024-10-15", `1:4 write "2024-10-15"`, `a: ["2024-10-15", 2024 - 10 - 15, 10-5]`},
		{"a.cue", "a: [10/12/2024]", "1:5 is arithmetic", ""},
		{"a.cue", `a: {_id: "string"}`, `1:5 "_id"`, `_top: 1, a: {"_id": "string", _n: 1, b: _n, _ok: true}`},
		{"a.cue", `a: "\bx"`, `1:5 \b is`, `a: ["\\bx", #"\bx"#, "\u0008"]`},
	} {
		var diags diag.List
		n := Bytes(c.name, []byte(c.text), &diags)
		place, words, _ := strings.Cut(c.want, " ")
		got := render(t, &diags)
		isRefused := len(diags.All()) == 1 && (n == nil || n.Broken())
		if !isRefused || !strings.HasPrefix(got, c.name+":"+place) || !strings.Contains(got, words) {
			t.Errorf("%q: want %s, got:\n%s", c.text, c.want, got)
		}
		if c.fixed != "" {
			mustRead(t, c.name, c.fixed)
		}
	}
}

func TestSlipsThatTheSchemaShows(t *testing.T) {
	const http = "version: 1\nworkflow: w\nactions:\n- name: a\n  http:\n    url: x\n    json: "
	const log = "version: 1\nworkflow: w\nactions: [{name: a, log: x}]\n"
	for text, want := range map[string]string{
		http + "{a: [{text: Hello, world}]}": `"world" would be a key`,
		http + "{text: Hello, a: , b: null}": "",
		log + "params: {limit: 1,000}":       `"000" would be a key`,
		log + "params: {limit: 1, region}":   "",
		"version: 1\nworkflow: w\nactions:\n- name: a\n  file_exists:\n    path: >\n      x\n": "write |- or >-",
	} {
		var diags diag.List
		n := Bytes("a.yaml", []byte(text), &diags)
		NewSchema().Check(n, "#Workflow", &diags)
		if got := render(t, &diags); !strings.Contains(got, want) || n.Broken() != (want != "") {
			t.Errorf("%s\nwant %q, got:\n%s", text, want, got)
		}
	}
}

const mapsInParts = `
-- cue.mod/module.cue --
module: "example.com/etl"
language: version: "v0.9.0"
-- lib/lib.cue --
package lib
Audit: {y: 1, b: 1}
-- shared.cue --
package etl
#Base: {z: _, m: _, ...} & {z: 1, m: *1 | int}
#Step: {fields: {z: 1, m: 1, ...}, ...}
-- main.cue --
package etl
import "example.com/etl/lib"
_more: {y: 1, b: 1}
"zmna": #Base & {n: 1, a: 1}
"nazm": {n: 1, a: 1} & #Base
"zma":  #Base & {a: 1, m: 2}
"xybc": {x: 1, _more, c: 1}
"zpaqbm": {z: 1, if true {p: 1}, a: 1, for k in ["q", "b"] {(k): 1}, m: 1}
"za": {a?: int, z?: int, [string]: int} & {z: 1, a: 2}
"zmyba": #Base & lib.Audit & {a: 1}
"zmn":  (*#Base | null) & {n: 1}
"zybm": {z: 1, for x in [{y: 1}, {b: 1}] {x}, m: 1}
"zyn":  [{z: 1, y: 1}][0] & {n: 1}
"dc": d: 1
"dc": c: 1
steps: [#Step & {fields: {k: 1, a: 1}}, for i in [1] {{fields: {k: 1, a: 1}} & #Step}]
`

func TestCUEKeepsTheWrittenOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(mapsInParts)), "."); err != nil {
		t.Fatal(err)
	}
	var diags diag.List
	root := Path("main.cue", &diags)
	if root == nil {
		t.Fatal(render(t, &diags))
	}
	steps := root.Get("steps").Items()
	maps := map[string]*Node{"zmka": steps[0].Get("fields"), "kazm": steps[1].Get("fields")}
	for _, e := range root.Entries() {
		if e.Value.IsMap() {
			maps[e.Key] = e.Value
		}
	}
	for want, n := range maps {
		got := ""
		for _, e := range n.Entries() {
			got += e.Key
		}
		if got != want {
			t.Errorf("the keys %s come as %s", want, got)
		}
	}
}

package load

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/compiler/diag"
)

func mustRead(t testing.TB, name, text string) *Node {
	t.Helper()
	var diags diag.List
	n := Bytes(name, []byte(text), &diags)
	if diags.HasErrors() {
		t.Fatalf("%s\n%s", text, render(t, &diags))
	}
	return n
}

func TestTrees(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"a.yaml", "[01000, 1.10, no, on, 0x1F, 2024-01-05, ~, 'null']", `["01000","1.10","no","on","0x1F","2024-01-05",null,"null"]`},
		{"a.yml", "---\na: !!str 1\nb: >-\n  x\n  y\n---\n", `{"a":"1","b":"x y"}`},
		{"a.yaml", "a: 1\rb: 2\r", `{"a":"1","b":"2"}`},
		{"a.yaml", "a: &a {x: 1, y: 2}\nb: {y: 3, <<: [*a, {x: 4, z: 5}], z: 6}", `{"a":{"x":"1","y":"2"},"b":{"y":"3","x":"1","z":"6"}}`},
		{"a.yaml", "{'<<': a(, Is it: b, c: 'f(1,2)'}", `{"<<":"a(","Is it":"b","c":"f(1,2)"}`},
		{"a.yaml", "z: 1.10\na b: [true, null, x] # c\nm: {k: -1000}", `{"z":"1.10","a b":["true",null,"x"],"m":{"k":"-1000"}}`},
		{"a.cue", `z: 1.10, "a b": [true, null, *"x" | string], m: k: -1_000, _h: 1, #D: 2, o?: 3`, `{"z":"1.10","a b":["true",null,"x"],"m":{"k":"-1000"}}`},
		{"a.cue", "import \"strings\"\nfor k in [\"b\", \"a\"] {(k): strings.ToUpper(k)}", `{"b":"B","a":"A"}`},
	} {
		if got := string(mustRead(t, test.name, test.text).Canonical()); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.text, got, test.want)
		}
	}
}

func TestLimits(t *testing.T) {
	laughs := func(format string) string {
		text := ""
		for i := range 30 {
			text += strings.NewReplacer("NEW", strconv.Itoa(i+1), "OLD", strconv.Itoa(i)).Replace(format)
		}
		return text
	}
	long := strings.Repeat("x", 100_000)
	for _, test := range []struct{ name, text, want string }{
		{"large.yaml", strings.Repeat("#", maxBytes+1), "larger than 10 MiB"},
		{"aliases.yaml", "a0: &a0 x\n" + laughs("aNEW: &aNEW [*aOLD, *aOLD, *aOLD]\n"), "expands to more than"},
		{"merges.yaml", "a0: &a0 {}\n" + laughs("aNEW: &aNEW {<<: [*aOLD, *aOLD]}\n"), "expands to more than"},
		{"text.yaml", "a: &a " + long + "\nb: [" + strings.Repeat("*a,", 200) + "]", "expands to more than 10 MiB"},
		{"references.cue", "_a0: \"" + long + "\"\n" + laughs("_aNEW: [_aOLD, _aOLD]\n") + "a: _a30", "expands to more than"},
		{"deep.yaml", strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested more than 100 deep"},
		{"deeper.yaml", strings.Repeat("[", 100_000), "nested more than 100 deep"},
		{"deep.cue", strings.Repeat("a: ", 200) + "1", "nested more than 100 deep"},
		{"deeper.cue", "a: " + strings.Repeat("[", 100_000), "nested more than 100 deep"},
		{"mistakes.yaml", strings.Repeat("a: 1\n", 1000), "more than 200 mistakes"},
		{"latin1.yaml", "a: Orl\xE9ans", "latin1.yaml:1:7: error[syntax]: the byte 0xE9 is not UTF-8"},
		{"utf16.yaml", "\xFF\xFEa\x00", "UTF-16"},
		{"control.yaml", "é: \u2028", "control.yaml:1:4: error[syntax]: the invisible character U+2028"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var diags diag.List
			n := Bytes(test.name, []byte(test.text), &diags)
			if got := render(t, &diags); !strings.Contains(got, test.want) || n != nil && !n.Broken() {
				t.Errorf("want %q, got:\n%s", test.want, got)
			}
		})
	}
}

func TestPath(t *testing.T) {
	dir := t.TempDir()
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "empty"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for path, want := range map[string]string{
		"plain.yaml":        `{"rule":"a"} plain.yaml:1:7`,
		"jobs/east.cue":     `{"name":"east","rule":"shared"} jobs/rules.cue:3:8`,
		"jobs/west.cue":     `{"name":"west","rule":"imported"} lib/lib.cue:3:8`,
		"whole":             `{"name":"whole","rule":"second"} whole/b.cue:3:7`,
		"jobs":              "jobs/typo.cue:3:7: error[syntax]",
		"mixed":             "mixed/b.cue:1:1: error[syntax]",
		"remote.cue":        `remote.cue:1:8: error[unreadable]: the package "example.com/elsewhere" cannot be imported`,
		"imports-fault.cue": "faulty/faulty.cue:3:8: error[syntax]",
		"empty":             "empty: error[unreadable]: this folder holds no .cue file",
		"plian.yaml":        `did you mean "plain.yaml"?`,
		"absent.cue":        "absent.cue: error[unreadable]: there is no such file",
	} {
		var diags diag.List
		n := Path(filepath.FromSlash(path), &diags)
		got := filepath.ToSlash(fmt.Sprintf("%s %s %s", n.Canonical(), n.Get("rule").Pos(), render(t, &diags)))
		if !strings.Contains(got, want) || (n == nil) != diags.HasErrors() {
			t.Errorf("%s\n got %s\nwant %s", path, got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, files := range mistakes(f) {
		for _, file := range files {
			f.Add(file.Data, strings.HasSuffix(file.Name, ".cue"))
		}
	}
	s := testSchema(f)
	f.Fuzz(func(t *testing.T, text []byte, isCUE bool) {
		name := "fuzz.yaml"
		if isCUE {
			name = "fuzz.cue"
		}
		var diags diag.List
		n := Bytes(name, text, &diags)
		s.Check(n, "#Job", &diags)
		if diags.HasErrors() != (n == nil || n.Broken()) {
			t.Fatalf("the tree %s and its errors disagree:\n%s", n.Canonical(), render(t, &diags))
		}
		for _, d := range diags.All() {
			if d.Fix == "" || d.Pos.Source == nil || d.Pos.Line > len(d.Pos.Source.LineStarts()) {
				t.Errorf("no fix, or no place: %s", d)
			}
		}
		render(t, &diags)
		checkPlaces(t, n)
	})
}

func checkPlaces(t *testing.T, n *Node) {
	if n == nil {
		return
	}
	if pos := n.PosAt(len(n.text) / 2); pos.Line < 1 || pos.Column < 1 {
		t.Errorf("%s has no place", n.Canonical())
	}
	for _, item := range n.items {
		checkPlaces(t, item)
	}
	for _, e := range n.entries {
		checkPlaces(t, e.Value)
	}
}

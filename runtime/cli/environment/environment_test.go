package environment

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/sluice-etl/sluice/runtime/spec"
)

const clean = `---
# Production
version: 1
description: the real thing
params:
  root: /srv/data   # mounted
  input: ${root}/sales-${run.date}.csv

  zip: 01000
  "odd name": 'it''s # here'
  url: http://example.com/a#b
  literal: "$${root}\t\u00e9"
  empty: ""
run_configs:
  big: {threads: 16, memory: 8GiB}
  small:
    row_set_size: 100
`

func TestAsPeopleSaveIt(t *testing.T) {
	want := map[string]string{
		"root": "/srv/data", "input": "/srv/data/sales-${run.date}.csv", "zip": "01000", "odd name": "it's # here",
		"url": "http://example.com/a#b", "literal": "$${root}\té", "empty": "",
	}
	configs := []spec.RunConfig{{Name: "big", Threads: "16", Memory: "8GiB"}, {Name: "small", RowSetSize: "100"}}
	for name, text := range map[string]string{
		"clean": clean, "byte-order mark": "\uFEFF" + clean, "no last line end": strings.TrimSpace(clean),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"), "wide indent": strings.ReplaceAll(clean, "  ", "    "),
	} {
		file, err := Parse([]byte(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, file.Params) + cmp.Diff(configs, file.RunConfigs); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestHopJSON(t *testing.T) {
	list := `{"variables": [{"name": "a", "value": "1", "description": ""}, {"name": "b", "value": "${a}2"}]}`
	for _, text := range []string{list, `{"config": ` + list + `}`} {
		file, err := Parse([]byte(text))
		if err != nil || file.Params["b"] != "12" {
			t.Errorf("%s: %v, %v", text, file, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	const head = "version: 1\nparams:\n"
	doubling := head + "  a: hunter2\n"
	for name := "a"; len(name) < 30; name += "a" {
		doubling += "  a" + name + ": ${" + name + "}${" + name + "}\n"
	}
	for text, want := range map[string]string{
		"":                                     "line 1: the file has no version",
		"input: hunter2":                       "put the values under params:",
		"version: 2":                           "only version: 1",
		"version: 1\ninput: hunter2":           `line 2: "input" is not a key here`,
		"version: 1\nparams: hunter2":          "line 2: params takes indented lines",
		head + "  a: 1\n  a: hunter2":          `line 4: "a" is already set on line 3`,
		head + "\ta: hunter2":                  "line 3: the line is indented with a tab",
		head + "  a=hunter2":                   "line 3: write name: value",
		head + "  a:hunter2":                   "space after the colon",
		head + "  a:\u00A0hunter2":             "no-break space",
		head + "  a:":                          "a needs one value",
		head + "  a: null":                     "a is null",
		head + "  - hunter2":                   "no lists",
		head + "  a: |\n    hunter2":           "several lines",
		head + "  a: x\n    hunter2":           "line 4: the line is indented further",
		head + "    a: 1\n  b: 2":              "matches none above",
		head + "  a: hunter2: x":               "put all of it in quotes",
		head + "  a: 'hunter2":                 "quote is not closed",
		head + `  a: "C:\hunter2"`:             "single quotes",
		head + "  a: hunter2\x00":              "U+0000",
		head + "  a: hunter2\xE9":              "not in UTF-8",
		"\xFF\xFEv\x00":                        "UTF-16",
		"a: {b: {c: {d: {e: 1}}}}":             "nested too deep",
		"version: 1\nrun_configs: {a: {b: 1}}": "the keys are threads",
		"{\n\"variables\": [hunter2]}":         "line 2: this is not JSON",
		`{"a": "hunter2"}`:                     "a JSON environment has the form",
		head + "  a: hunter2 #5":               "cut the value short",
		head + "  a: hunter2\u00A0":            "no-break space",
		strings.Repeat("#", maxBytes+1):        "larger than 1 MiB",
		doubling:                               "pass 1 MiB",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	project := t.TempDir()
	prod := filepath.Join(project, "environments", "prod.yaml")
	if err := os.Mkdir(filepath.Dir(prod), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(prod, []byte(clean), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"prod", "prod.yaml", "environments/prod.yaml", prod} {
		if file, err := Load(name, project); err != nil || file.Path != prod {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Load("prd", project); err == nil || !strings.HasSuffix(err.Error(), "the environments are prod") {
		t.Error(err)
	}
}

// FuzzAgreesWithYAML holds the reader to its promise: what it accepts, a full parser reads in the same way.
func FuzzAgreesWithYAML(f *testing.F) {
	f.Add(clean)
	f.Add("a: {b: 'c', \"d\": {}, e: f g,}\nh:\n i: -1 # j\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse([]byte(text))
		ours, err := parseYAML(text)
		if err != nil || !ours.isMap || strings.ToValidUTF8(text, "") != text {
			return
		}
		var theirs yaml.Node
		if err := yaml.Unmarshal([]byte(text), &theirs); err != nil {
			t.Fatal(err)
		}
		compare(t, ours, theirs.Content[0])
	})
}

func compare(t *testing.T, ours *node, theirs *yaml.Node) {
	t.Helper()
	if ours.isMap != (theirs.Kind == yaml.MappingNode) || ours.text != theirs.Value || 2*len(ours.children) != len(theirs.Content) {
		t.Fatalf("got %+v, want %+v", ours, theirs)
	}
	for i, child := range ours.children {
		if key := theirs.Content[2*i].Value; child.key != key {
			t.Fatalf("got the key %q, want %q", child.key, key)
		}
		compare(t, child, theirs.Content[2*i+1])
	}
}

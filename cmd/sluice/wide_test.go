package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Past some size, generated code takes another form. This pipeline is past it in each of its phases.
func TestWidePipeline(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const columns = 260
	joined := func(format string) string {
		return strings.ReplaceAll(strings.TrimSpace(lines(columns, format)), "\n", ",")
	}
	fields := "{id: int, tags: string, " + strings.ReplaceAll(joined("c%d: int"), ",", ", ") + "}"
	files := generated(t, `
version: 1
pipeline: p
on_error: {to: rejects, max_errors: 5}
steps:
  - {name: before, read_csv: {path: before.csv, fields: `+fields+`}}
  - {name: now, read_csv: {path: now.csv, fields: `+fields+`}}
  - name: checked
    from: now
    validate: {rules: [`+joined("{field: c%d, required: true}")+`]}
  - {name: compared, diff: {source: before, keys: [id], flag: mark}}
  - {name: tagged, explode: {field: tags, separator: " "}}
  - name: routed
    switch: {value: c7, else: rest, cases: [`+joined("{is: %d, to: low}")+`]}
  - {name: low, write_csv: {path: low.csv}}
  - {name: rest, group: {by: [mark], aggregate: {`+joined("s%[1]d: avg(c%[1]d) + max(c%[1]d)")+`}}}
  - {name: sums, write_csv: {path: sums.csv}}
  - {name: rejects, write_csv: {path: rejects.csv, fields: [id, c259, error_step, error_fields]}}
`)
	for name, sign := range map[string]string{"pipeline.go": `frame\d*\.`, "groups.go": `\tfunc\(\) \{`} {
		if !regexp.MustCompile(sign).Match(files[name]) {
			t.Errorf("%s is not wide", name)
		}
	}

	dir, same := t.TempDir(), func(v string) string { return strings.Repeat(","+v, columns) }
	header, counting := "id,tags,"+joined("c%d"), ","+joined("%d")
	writeText(t, filepath.Join(dir, "before.csv"), fmt.Sprintf("%s\n1,a b%s\n2,c%s\n3,d%[3]s\n", header, counting, same("500")))
	writeText(t, filepath.Join(dir, "now.csv"), fmt.Sprintf("%s\n1,a b%s\n2,c%s1\n4,e%[3]sx\n5,f,%s\n",
		header, counting, same("500"), same("9")[2:]))
	cmd := exec.CommandContext(t.Context(), built(t, files))
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, want := range map[string]string{
		"low.csv":     fmt.Sprintf("%s,mark\n1,a%s,identical\n1,b%[2]s,identical\n", header, counting),
		"sums.csv":    fmt.Sprintf("mark,%s\nchanged%s,10002.0\ndeleted%[2]s,1000.0\n", joined("s%d"), same("1000.0")[len(",1000.0"):]),
		"rejects.csv": "id,c259,error_step,error_fields\n4,500x,now,c259\n5,9,checked,c0\n",
	} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
		}
	}
}

// A null has no place in the frame, so it must need no variable either, even where its zero is no constant of Go.
func TestWidePhaseWithNulls(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	each := func(format string) string { return strings.ReplaceAll(lines(500, format), "\n", " ") }
	built(t, generated(t, `
version: 1
pipeline: p
steps:
  - {name: in, read_csv: {path: in.csv, fields: {big: "decimal(30,2)", `+each("c%d: int,")+`}}}
  - {name: none, if_empty: {keep_rows: false, values: {`+each("c%d: 0,")+`}}}
  - {name: out, write_json: {path: out.jsonl}}
`))
}

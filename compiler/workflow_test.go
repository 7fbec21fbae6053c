package compiler_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func compileText(t *testing.T, path, text string) (*plan.Pipeline, *diag.List) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	var diags diag.List
	return compiler.Compile(path, compiler.Options{}, &diags), &diags
}

func TestJSONBodyKeepsItsShape(t *testing.T) {
	p, diags := compileText(t, filepath.Join(t.TempDir(), "notify.yaml"), `
version: 1
workflow: notify
params: {hook: null}
actions:
  - name: notify
    http:
      url: ${hook}
      json: {text: "a \"b\" ${run.id} ${", list: [1.5, "2", 007, true, null], "${key}": {}}
`)
	if p == nil {
		t.Fatal(diags.All())
	}
	got := spec.Expand(*p.Workflow.Actions[0].Task.Args[0].(spec.HTTP).Body, strings.ToUpper)
	if want := `{"text":"a \"b\" RUN.ID ${","list":[1.5,"2","007",true,null],"${key}":{}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Each line of each workflow in the tests is in turn left out, and given a value of the wrong shape.
func TestDamagedWorkflowsGetDiagnostics(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"testdata/diagnostics/workflows.txtar", "../cmd/sluice/testdata/script/workflow_hops.txtar", "../cmd/sluice/testdata/script/workflow_values.txtar"} {
		archive, dir := readArchive(t, path), t.TempDir()
		if err := txtar.Write(archive, dir); err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if !strings.Contains(string(file.Data), "\nworkflow: ") || filepath.Ext(file.Name) != ".yaml" {
				continue
			}
			lines := strings.Split(string(file.Data), "\n")
			for i, line := range lines {
				before := line[:max(strings.LastIndex(line, ": "), 0)]
				for _, damaged := range []string{"", before + ": [[]]" + strings.Repeat("}", max(strings.Count(before, "{")-strings.Count(before, "}"), 0))} {
					text := strings.Join(slices.Replace(slices.Clone(lines), i, i+1, damaged), "\n")
					p, diags := compileText(t, filepath.Join(dir, filepath.Dir(file.Name), "damaged.yaml"), text)
					if (p == nil) != diags.HasErrors() {
						t.Fatalf("there must be a plan exactly when there is no error:\n%s", text)
					}
					if p != nil && i%8 == 0 {
						if _, err := codegen.Generate(p); err != nil {
							t.Fatal(err)
						}
					}
				}
			}
		}
	}
}

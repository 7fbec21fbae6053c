package compiler_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

// FuzzCompile checks that any definition is either refused with a message, or becomes well-formed Go.
func FuzzCompile(f *testing.F) {
	scripts, _ := filepath.Glob("../cmd/sluice/testdata/script/*.txtar")
	for _, path := range append(diagnosticArchives(f), scripts...) {
		for _, file := range readArchive(f, path).Files {
			if strings.HasSuffix(file.Name, ".yaml") && (strings.Contains(string(file.Data), "\npipeline:") || strings.Contains(string(file.Data), "\nworkflow:")) {
				f.Add(file.Data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, definition []byte) {
		path := filepath.Join(t.TempDir(), "fuzz.yaml")
		if err := os.WriteFile(path, definition, 0o666); err != nil {
			t.Fatal(err)
		}
		var diags diag.List
		plan := compiler.Compile(path, compiler.Options{}, &diags)
		if (plan == nil) != diags.HasErrors() {
			t.Fatal("there must be a plan exactly when there is no error")
		}
		if plan != nil {
			if _, err := codegen.Generate(plan); err != nil {
				t.Fatal(err)
			}
		}
	})
}

package codegen_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

var update = flag.Bool("update", false, "rewrite the expected code")

// The example is also built and run, by the scripts of the command.
func TestSalesExample(t *testing.T) {
	const golden = "testdata/sales.txtar"
	var diags diag.List
	plan := compiler.Compile("../examples/sales/sales.yaml", compiler.Options{}, &diags)
	if len(diags.All()) > 0 {
		t.Fatal(diags.All())
	}
	plan.Compiler, plan.Hash = "VERSION", "HASH"
	files, err := codegen.Generate(plan)
	if err != nil {
		t.Fatal(err)
	}
	var archive txtar.Archive
	for _, name := range slices.Sorted(maps.Keys(files)) {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: files[name]})
	}
	got := txtar.Format(&archive)
	if *update {
		if err := os.WriteFile(golden, got, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("the generated code differs (-want +got); -update rewrites it:\n%s", diff)
	}
}

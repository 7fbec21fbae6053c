package compiler_test

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/steps"
)

var update = flag.Bool("update", false, "rewrite the expected diagnostics and generated code")

// wantFile is the file of an archive that holds the diagnostics of all the definitions at its top level.
const wantFile = "want"

func diagnosticArchives(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/diagnostics/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no archives: ", err)
	}
	return paths
}

func readArchive(t testing.TB, path string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestDiagnostics(t *testing.T) {
	everyKind := strings.Join(slices.Sorted(maps.Keys(steps.Kinds())), ", ")
	for _, path := range diagnosticArchives(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, dir := readArchive(t, path), t.TempDir()
			if err := txtar.Write(archive, dir); err != nil {
				t.Fatal(err)
			}
			var got bytes.Buffer
			want := &archive.Files[len(archive.Files)-1]
			if want.Name != wantFile {
				t.Fatalf("the archive must end in a file %q", wantFile)
			}
			for _, file := range archive.Files[:len(archive.Files)-1] {
				if !strings.Contains(file.Name, "/") {
					diagnose(t, filepath.Join(dir, file.Name), &got)
				}
			}
			text := strings.ReplaceAll(got.String(), dir+string(filepath.Separator), "")
			text = strings.ReplaceAll(text, everyKind, "EVERY KIND OF STEP")
			if *update {
				want.Data = []byte(text)
				if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(want.Data), text); diff != "" {
				t.Errorf("diagnostics differ (-want +got); -update rewrites them:\n%s", diff)
			}
		})
	}
}

func diagnose(t *testing.T, path string, out *bytes.Buffer) {
	t.Helper()
	var diags diag.List
	if plan := compiler.Compile(path, compiler.Options{}, &diags); (plan == nil) != diags.HasErrors() {
		t.Errorf("%s: there must be a plan exactly when there is no error", path)
	}
	if err := diags.WriteText(out); err != nil {
		t.Fatal(err)
	}
}

func TestEveryCodeHasAnExample(t *testing.T) {
	var wanted []byte
	loader, _ := filepath.Glob("internal/load/testdata/*.golden")
	for _, path := range append(diagnosticArchives(t), loader...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		wanted = append(wanted, text...)
	}
	for _, code := range diag.Codes() {
		if !bytes.Contains(wanted, []byte("["+code.Code+"]: ")) {
			t.Errorf("no archive in testdata/diagnostics shows the code %s", code.Code)
		}
	}
}

package load

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/compiler/diag"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func testSchema(t testing.TB) *Schema {
	t.Helper()
	s, err := compileSchema(os.DirFS("testdata/schema"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func render(t testing.TB, diags *diag.List) string {
	t.Helper()
	var out strings.Builder
	if err := diags.WriteText(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// mistakes returns the faulty definitions of each archive in testdata.
func mistakes(t testing.TB) map[string][]txtar.File {
	t.Helper()
	all := map[string][]txtar.File{}
	for _, name := range []string{"syntax", "cue", "check"} {
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		all[name] = archive.Files
	}
	return all
}

func TestMessages(t *testing.T) {
	s := testSchema(t)
	for name, files := range mistakes(t) {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range files {
				var diags, crlf diag.List
				s.Check(Bytes(f.Name, f.Data, &diags), "#Job", &diags)
				if !diags.HasErrors() {
					t.Errorf("%s: no error", f.Name)
				}
				got = append(got, render(t, &diags))

				saved := append([]byte("\uFEFF"), bytes.ReplaceAll(f.Data, []byte("\n"), []byte("\r\n"))...)
				s.Check(Bytes(f.Name, saved, &crlf), "#Job", &crlf)
				if diff := cmp.Diff(render(t, &diags), render(t, &crlf)); diff != "" {
					t.Errorf("%s: a byte-order mark and CRLF change the messages:\n%s", f.Name, diff)
				}
			}
			golden(t, name+".golden", strings.Join(got, "\n"))
		})
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, diff)
	}
}

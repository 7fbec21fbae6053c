package inputs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

func find(path string) string {
	files, err := inputs.Find(path)
	if err != nil {
		return err.Error()
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, filepath.ToSlash(file.Path))
	}
	return strings.Join(paths, " ")
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for path := range strings.FieldsSeq("- b.csv a.csv 10.csv 9.csv .h.csv .sluice-A-a.csv [x].txt d/c.csv d/e/f.csv d/.g/h.csv d.csv/i.txt [y]/j.txt") {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"a.csv":         "a.csv",
		"*.csv":         "10.csv 9.csv a.csv b.csv",
		"[ab].cs?":      "a.csv b.csv",
		".*.csv":        ".h.csv",
		"*/*.csv":       "d/c.csv",
		"d/**":          "d/c.csv d/e/f.csv",
		"**/[a-f].csv":  "a.csv b.csv d/c.csv d/e/f.csv",
		"d/**/**/f.csv": "d/e/f.csv",
		"[x].txt":       "[x].txt",
		"[y]/*.txt":     "[y]/j.txt",
		"?":             "./-",
		"none/*":        "",
		"a.csv/*":       "",
		"[a.csv":        "[a.csv: this is neither a file nor a valid glob; write [[] for a plain [",
	} {
		if got := find(path); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestLinksInAGlob(t *testing.T) {
	t.Chdir(t.TempDir())
	for link, target := range map[string]string{"loop": ".", "a.csv": "gone.txt"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if got := find("*.csv"); got != "a.csv: this is a link to a file that does not exist" {
		t.Errorf("got %q", got)
	}
	if err := os.WriteFile("gone.txt", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if got := find("**/*.csv"); got != "a.csv" {
		t.Errorf("got %q", got)
	}
}

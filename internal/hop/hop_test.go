package hop

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"gopkg.in/yaml.v3"
)

// samples returns the Hop files of the end-to-end scripts.
func samples(t testing.TB) (files []txtar.File) {
	t.Helper()
	scripts, _ := filepath.Glob("../../cmd/sluice/testdata/script/import_hop_*.txtar")
	for _, script := range scripts {
		archive, err := txtar.ParseFile(script)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if rootElements[filepath.Ext(file.Name)] != "" {
				files = append(files, file)
			}
		}
	}
	if files == nil {
		t.Fatal("there are no samples")
	}
	return files
}

// checkImport requires that a file gives either well-formed YAML or an error that names it.
func checkImport(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	result, err := Import(dir, dir)
	if err != nil {
		t.Fatal(err)
	}
	converted := false
	for _, file := range result.Files {
		if err := yaml.Unmarshal(file.Text, new(map[string]any)); err != nil {
			t.Fatalf("%v\n%s\nfrom\n%s", err, file.Text, data)
		}
		converted = converted || file.Source == path
	}
	var errors strings.Builder
	if result.WriteErrors(&errors); !converted && !strings.Contains(errors.String(), path+":") {
		t.Fatalf("there is neither a result nor an error for\n%s", data)
	}
}

// TestMissingOptions takes each option, and each hop, out of each sample in turn.
func TestMissingOptions(t *testing.T) {
	part := regexp.MustCompile(`<hop>.*?</hop>|<\w+>[^<]*</\w+>`)
	for _, file := range samples(t) {
		dir := t.TempDir()
		for _, at := range part.FindAllIndex(file.Data, -1) {
			checkImport(t, dir, filepath.Base(file.Name), append(file.Data[:at[0]:at[0]], file.Data[at[1]:]...))
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(filepath.Ext(file.Name) == ".hwf", file.Data)
	}
	f.Add(false, []byte(strings.Repeat("<a>", 1000)))
	f.Add(false, []byte("<?xml version='1.0' encoding='ISO-8859-1'?><pipeline><info><description>\xE9</description></info></pipeline>"))
	f.Fuzz(func(t *testing.T, isWorkflow bool, data []byte) {
		name := "a.hpl"
		if isWorkflow {
			name = "a.hwf"
		}
		checkImport(t, t.TempDir(), name, data)
	})
}

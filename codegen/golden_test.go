package codegen_test

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/toolchain"
)

var update = flag.Bool("update", false, "rewrite the Go in the golden files")

// goldens returns the cases in testdata, by name. Each is an archive of a definition, any others that it calls, and
// then the Go that is generated for it.
func goldens(t *testing.T) map[string]*txtar.Archive {
	t.Helper()
	entries, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	archives := map[string]*txtar.Archive{}
	for _, entry := range entries {
		archive, err := txtar.ParseFile(filepath.Join("testdata", entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		if len(archive.Files) == 0 || isGo(archive.Files[0]) {
			t.Fatalf("testdata/%s does not start with a definition", entry.Name())
		}
		archives[entry.Name()] = archive
	}
	return archives
}

func isGo(file txtar.File) bool { return path.Ext(file.Name) == ".go" }

func TestGolden(t *testing.T) {
	for name, want := range goldens(t) {
		t.Run(name, func(t *testing.T) {
			got := &txtar.Archive{Comment: want.Comment, Files: slices.DeleteFunc(slices.Clone(want.Files), isGo)}
			files := generate(t, got)
			for _, file := range slices.Sorted(maps.Keys(files)) {
				got.Files = append(got.Files, txtar.File{Name: file, Data: files[file]})
			}
			if *update {
				if err := os.WriteFile(filepath.Join("testdata", name), txtar.Format(got), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(txtar.Format(want)), string(txtar.Format(got))); diff != "" {
				t.Errorf("the generated code differs (-want +got); -update rewrites it:\n%s", diff)
			}
		})
	}
}

// generate returns the Go for the first of some definitions.
func generate(t *testing.T, definitions *txtar.Archive) map[string][]byte {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(definitions, dir); err != nil {
		t.Fatal(err)
	}
	var diags diag.List
	plan := compiler.Compile(filepath.Join(dir, definitions.Files[0].Name), compiler.Options{}, &diags)
	if len(diags.All()) > 0 {
		_ = diags.WriteText(t.Output())
		t.FailNow()
	}
	plan.Compiler, plan.Hash = "VERSION", "HASH"
	files, err := codegen.Generate(plan)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestGoldenCompilesAndPassesVet(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	// One module holds them all. Each main package gets a folder, and callees stay where they are imported from.
	files := map[string][]byte{}
	for name, archive := range goldens(t) {
		for _, file := range archive.Files {
			if strings.Contains(file.Name, "/") {
				files[file.Name] = file.Data
			} else {
				files[path.Join("golden", name, file.Name)] = file.Data
			}
		}
	}
	module := t.TempDir()
	if err := toolchain.WriteModule(module, files); err != nil {
		t.Fatal(err)
	}
	runGo := func(args ...string) string {
		args = append(args, "-trimpath", "./golden/...", "./callees/...")
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
		return string(output)
	}
	runGo("vet")

	// Only what a worker declares for itself may be on the heap. A variable of a loop would cost an allocation a row.
	moved := movedToHeap.FindAllStringSubmatch(runGo("build", "-gcflags=-m"), -1)
	if len(moved) == 0 {
		t.Fatal("not even a queue is reported to be on the heap")
	}
	for _, match := range moved {
		number, _ := strconv.Atoi(match[2])
		if line := strings.Split(string(files[match[1]]), "\n")[number-1]; !strings.HasPrefix(line, "\t\tvar ") {
			t.Errorf("%s\n%s", match[0], line)
		}
	}
}

var movedToHeap = regexp.MustCompile(`((?:golden|callees)/\S+/pipeline\.go):(\d+):\d+: moved to heap: \pL.*`)

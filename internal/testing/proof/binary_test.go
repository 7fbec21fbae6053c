package proof

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/runtime/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the proofs, which build many pipelines and run each many times")
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

// generate compiles a definition to the files of its main package.
func generate(path string) (map[string][]byte, error) {
	var diags diag.List
	plan := compiler.Compile(path, compiler.Options{}, &diags)
	if plan == nil {
		return nil, fmt.Errorf("refused: %v", slices.DeleteFunc(diags.All(), func(d diag.Diagnostic) bool { return d.Severity != diag.Error }))
	}
	return codegen.Generate(plan)
}

// bundle is many pipelines in one binary, since linking takes longer than compiling.
type bundle struct {
	files          map[string][]byte
	imports, mains string
	path           string
}

// add makes the main package of a pipeline an ordinary one.
func (b *bundle) add(name string, files map[string][]byte) {
	if b.files == nil {
		b.files = map[string][]byte{}
	}
	for file, source := range files {
		source = bytes.Replace(source, []byte("\npackage main\n"), []byte("\npackage "+name+"\n"), 1)
		b.files["drawn/"+name+"/"+file] = bytes.Replace(source, []byte("\nfunc main()"), []byte("\nfunc Main()"), 1)
	}
	b.imports += fmt.Sprintf("import %q\n", "github.com/sluice-etl/sluice/drawn/"+name)
	b.mains += fmt.Sprintf("%q: %[1]s.Main,", name)
}

// compile adds a definition, and returns a checker that runs it in a folder of its own.
func (b *bundle) compile(t *testing.T, dir, name string, definition object) *checker {
	t.Helper()
	path := filepath.Join(dir, name, name+".yaml")
	writeFile(t, path, flow(definition))
	files, err := generate(path)
	must(t, err)
	b.add(name, files)
	return &checker{T: t, binary: b, name: name, dir: filepath.Dir(path), seen: &tally{}}
}

// vet has go vet look at the pipelines.
func (b *bundle) vet(t *testing.T, dir string) {
	t.Helper()
	module := filepath.Join(dir, "module")
	must(t, toolchain.WriteModule(module, b.files))
	vet := exec.CommandContext(t.Context(), "go", "vet", "-trimpath", "./drawn/...")
	vet.Dir, vet.Env = module, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if output, err := vet.CombinedOutput(); err != nil {
		t.Errorf("go vet: %v\n%s", err, output)
	}
}

const bundleMain = `package main
import "os"
%s
func main() { map[string]func(){%s}[os.Getenv("PIPELINE")]() }
`

// build links the pipelines.
func (b *bundle) build(t *testing.T, dir string) {
	t.Helper()
	b.files["main.go"] = fmt.Appendf(nil, bundleMain, b.imports, b.mains)
	b.path = filepath.Join(dir, toolchain.Executable("bundle", ""))
	must(t, toolchain.Build(t.Context(), b.files, toolchain.Options{Output: b.path}))
}

// patience tells a deadlock from a slow machine.
const patience = 2 * time.Minute

// command runs one of the pipelines, with its report on standard output.
func (b *bundle) command(t *testing.T, name, dir string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, b.path, append([]string{"--report", "-", "--level", "NOTHING"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PIPELINE="+name, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Stdout, cmd.Stderr = &strings.Builder{}, &strings.Builder{}
	return cmd
}

// reportOf returns the report of a command that has ended, having checked that its exit code tells the same.
func reportOf(t *testing.T, cmd *exec.Cmd) *report.Run {
	t.Helper()
	var account report.Run
	err := json.Unmarshal([]byte(fmt.Sprint(cmd.Stdout)), &account)
	if want := map[report.Status]int{report.Failed: 1}[account.Status]; err != nil || cmd.ProcessState.ExitCode() != want {
		t.Fatalf("%v: %v, with status %q and cause %+v\n%s", cmd.Args, cmd.ProcessState, account.Status, account.Cause, cmd.Stderr)
	}
	return &account
}

// filesIn returns the text of each file in a folder, by name.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

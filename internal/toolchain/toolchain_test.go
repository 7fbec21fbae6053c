//go:build unix

package toolchain

import (
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func program(body string) map[string][]byte {
	return map[string][]byte{"main.go": []byte(`package main

import (
	"os"

	"github.com/sluice-etl/sluice/runtime/spec"
)

func main() { ` + body + ` }
`)}
}

const greeting = `os.Stdout.WriteString(spec.Expand("hello ${x}", func(name string) string { return name }))`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestBuildIsStaticAndReproducible(t *testing.T) {
	t.Setenv("SLUICE_RACE", "")
	first, second := filepath.Join(t.TempDir(), "new/a"), filepath.Join(t.TempDir(), "b")
	must(t, Build(t.Context(), program(greeting), Options{Output: first}))
	for name, value := range map[string]string{"GOFLAGS": "-tags=x", "GOAMD64": "v3", "CGO_ENABLED": "1", "GOOS": "plan9", "GOWORK": "/missing"} {
		t.Setenv(name, value)
	}
	must(t, Build(t.Context(), program(greeting), Options{Output: second}))
	if !bytes.Equal(read(t, first), read(t, second)) {
		t.Error("two builds differ")
	}
	info, err := buildinfo.ReadFile(first)
	if err != nil || !strings.Contains(info.String(), "CGO_ENABLED=0") {
		t.Errorf("build settings: %v, %v", info, err)
	}
	if output, err := exec.CommandContext(t.Context(), first).Output(); string(output) != "hello x" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestCompileErrorIsOurBug(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dir := t.TempDir()
	err := Build(t.Context(), program(`nonsense("permission denied")`), Options{Output: filepath.Join(dir, "a")})
	wantError(t, err, "a bug in Sluice")
	_, saved, _ := strings.Cut(err.Error(), "the file ")
	if strings.Contains(err.Error(), "nonsense") || !bytes.Contains(read(t, saved), []byte("undefined: nonsense")) {
		t.Errorf("the compiler's output belongs in the file alone: %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestMissingModules(t *testing.T) {
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOPROXY", "off")
	files := map[string][]byte{"main.go": []byte("package main\nimport _ \"github.com/spf13/pflag\"\nfunc main() {}\n")}
	wantError(t, Build(t.Context(), files, Options{Output: filepath.Join(t.TempDir(), "a")}), "cannot download the Go modules")
}

func TestUnusableGo(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	options := Options{Output: filepath.Join(dir, "a")}
	wantError(t, Build(t.Context(), nil, options), "no go command on PATH; install Go 1.")
	for script, want := range map[string]string{
		"echo go version go1.9.7 linux/amd64": "is Go 1.9.7, which is too old",
		"echo cannot find GOROOT; exit 2":     "does not work (cannot find GOROOT)",
	} {
		must(t, os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\n"+script), 0o777))
		wantError(t, Build(t.Context(), nil, options), want)
	}
}

func TestBadOptions(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("sales.yaml", []byte("version: 1"), 0o666))
	for want, options := range map[string]Options{
		"linux, darwin or windows": {Output: "a", OS: "macos"},
		"amd64 or arm64":           {Output: "a", Arch: "x86_64"},
		"is not a binary":          {Output: "sales.yaml"},
		". is a folder":            {Output: "."},
		"bin/ is a folder":         {Output: "bin/"},
	} {
		wantError(t, Build(t.Context(), nil, options), want)
	}
}

func TestWriteModule(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, WriteModule("module", map[string][]byte{"old/stale.go": nil}))
	must(t, os.WriteFile("module/notes.txt", []byte("mine"), 0o666))
	must(t, WriteModule("module", program(greeting)))
	if string(read(t, "module/notes.txt")) != "mine" {
		t.Error("the user's file was changed")
	}
	must(t, filepath.WalkDir("module", func(path string, _ fs.DirEntry, err error) error {
		if name := filepath.Base(path); name == "old" || name == "testdata" || strings.HasSuffix(name, "_test.go") {
			t.Errorf("%s should not be there", path)
		}
		return err
	}))
	if output, err := exec.CommandContext(t.Context(), "go", "run", "-C", "module", "-trimpath", ".").CombinedOutput(); string(output) != "hello x" {
		t.Errorf("got %s, %v", output, err)
	}
	wantError(t, WriteModule(".", nil), "did not generate")
}

func TestBinariesAreCachedByTheirSource(t *testing.T) {
	dir := t.TempDir()
	binary, err := buildOnce(t.Context(), program(greeting+"; os.Exit(9)"), dir)
	must(t, err)
	if code, err := runChild(exec.CommandContext(t.Context(), binary)); code != 9 || err != nil {
		t.Errorf("got exit code %d, %v", code, err)
	}
	t.Setenv("PATH", "")
	if again, err := buildOnce(t.Context(), program(greeting+"; os.Exit(9)"), dir); again != binary || err != nil {
		t.Errorf("got %s, %v; want %s", again, err, binary)
	}
	_, err = buildOnce(t.Context(), program(greeting), dir)
	wantError(t, err, "needs Go")
}

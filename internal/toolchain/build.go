package toolchain

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice"
	"github.com/sluice-etl/sluice/internal/interrupt"
)

// Options says what to build.
type Options struct {
	// Output is the path of the binary. Missing folders are created.
	Output string
	// OS and Arch take Go's names, and default to this machine's.
	OS, Arch string
	// Race links the race detector, which needs a C compiler. SLUICE_RACE=1 sets it too.
	Race bool
}

func (o Options) withDefaults() Options {
	o.OS, o.Arch = cmp.Or(o.OS, runtime.GOOS), cmp.Or(o.Arch, runtime.GOARCH)
	o.Race = o.Race || os.Getenv("SLUICE_RACE") == "1"
	return o
}

// Executable returns the file name of a program on a system; "" is this machine's.
func Executable(name, system string) string {
	if cmp.Or(system, runtime.GOOS) == "windows" {
		return name + ".exe"
	}
	return name
}

// Build compiles the generated files into a static, stripped binary. The same files and Go version give the same
// bytes, in any folder. A failed build leaves the previous binary as it was.
func Build(ctx context.Context, files map[string][]byte, options Options) error {
	options = options.withDefaults()
	if err := errors.Join(CheckPlatform(options.OS, options.Arch), checkOutput(options.Output)); err != nil {
		return err
	}
	tool, err := findGo(ctx, options)
	if err != nil {
		return err
	}

	// With trimmed paths, the folder's name is no part of the build cache's keys.
	module, remove, err := interrupt.TempDir("", "sluice-build-")
	if err != nil {
		return err
	}
	defer remove()
	if err := WriteModule(module, files); err != nil {
		return err
	}
	if hasLibraries(files) {
		if err := tool.reconcile(ctx, module); err != nil {
			return err
		}
	}
	staging, removeStaging, err := folderBeside(options.Output)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", options.Output, err)
	}
	defer removeStaging()

	binary := filepath.Join(staging, "binary")
	args := []string{"build", "-o", binary, "-ldflags=-s -w"}
	if options.Race {
		args = append(args, "-race")
	}
	if output, err := tool.run(ctx, module, append(args, ".")...); err != nil {
		return cmp.Or(context.Cause(ctx), explainFailure(cmp.Or(output, err.Error())))
	}
	return os.Rename(binary, options.Output)
}

// CheckPlatform refuses a system or architecture that binaries cannot be built for; "" is this machine's.
func CheckPlatform(system, arch string) error {
	if !slices.Contains([]string{"", runtime.GOOS, "linux", "darwin", "windows"}, system) {
		return fmt.Errorf("cannot build for the operating system %q; use linux, darwin or windows", system)
	}
	if !slices.Contains([]string{"", runtime.GOARCH, "amd64", "arm64"}, arch) {
		return fmt.Errorf("cannot build for the architecture %q; use amd64 or arm64", arch)
	}
	return nil
}

// checkOutput keeps a slip such as -o sales.yaml from destroying the file.
func checkOutput(path string) error {
	info, err := os.Stat(path)
	switch {
	case strings.HasSuffix(filepath.ToSlash(path), "/") || err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder; give -o the path of the binary", path)
	case err != nil:
		return nil //nolint:nilerr // there is nothing to destroy, and writing will tell what is wrong
	case info.Mode().IsRegular():
		if _, err := buildinfo.ReadFile(path); err == nil || info.Size() == 0 {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is not a binary; remove it, or give -o another path", path)
}

// folderBeside creates a temporary folder from which a rename can reach path, and returns its absolute name.
func folderBeside(path string) (dir string, remove func(), err error) {
	parent, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", nil, err
	}
	return interrupt.TempDir(parent, ".sluice-build-")
}

// goCommand is the go command, and the environment in which it builds.
type goCommand struct {
	path string
	env  []string
}

func findGo(ctx context.Context, options Options) (*goCommand, error) {
	needed, err := neededGo()
	if err != nil {
		return nil, err
	}
	advice := fmt.Sprintf("install Go %s or newer from https://go.dev/dl", strings.TrimPrefix(needed, "go"))
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, fmt.Errorf("building a pipeline needs Go, and there is no go command on PATH; %s", advice)
	}
	tool := &goCommand{path, append(os.Environ(), settings(options)...)}
	output, err := tool.run(ctx, os.TempDir(), "version")
	found := regexp.MustCompile(`go1(\.\d+)+`).FindString(output)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil || found == "":
		return nil, fmt.Errorf("%s does not work (%s); %s", path, cmp.Or(output, fmt.Sprint(err)), advice)
	case version.Compare(found, needed) < 0:
		return nil, fmt.Errorf("%s is Go %s, which is too old; %s", path, strings.TrimPrefix(found, "go"), advice)
	}
	return tool, nil
}

// neededGo returns the version that the runtime's go.mod asks for, such as go1.26.0.
func neededGo() (string, error) {
	text, err := fs.ReadFile(sluice.Source(), "go.mod")
	for line := range strings.Lines(string(text)) {
		if number, ok := strings.CutPrefix(line, "go "); ok {
			return "go" + strings.TrimSpace(number), nil
		}
	}
	return "", errors.Join(errors.New("the embedded go.mod names no Go version"), err)
}

// settings overrides whatever would change the binary. None is empty, since the go command would then fall back on
// the user's go env file. Proxies and caches stay the user's.
func settings(options Options) []string {
	cgo := "0"
	if options.Race {
		cgo = "1"
	}
	return []string{
		"GOOS=" + options.OS, "GOARCH=" + options.Arch, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=" + cgo,
		"GOFLAGS=-mod=readonly -trimpath -buildvcs=false",
		"GO111MODULE=on", "GOWORK=off", "GOTOOLCHAIN=local", "GOFIPS140=off",
	}
}

func (g *goCommand) run(ctx context.Context, dir string, args ...string) (output string, err error) {
	// A go command that is killed leaves its work folder behind.
	work, remove, err := interrupt.TempDir(os.Getenv("GOTMPDIR"), "sluice-go-")
	if err != nil {
		return "", err
	}
	defer remove()
	if work, err = filepath.Abs(work); err != nil {
		return "", err
	}

	var text strings.Builder
	cmd := exec.CommandContext(ctx, g.path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &text, &text
	cmd.Env = append(slices.Clip(g.env), "GOTMPDIR="+work, "TMPDIR="+work)
	cancelWithChildren(cmd)
	err = interrupt.Run(cmd)
	return strings.TrimSpace(text.String()), err
}

// explainFailure turns the output of a failed go build into a message for someone who wrote no Go.
func explainFailure(output string) error {
	lineWith := func(pattern string) string {
		return regexp.MustCompile(`(?m)^.*(` + pattern + `).*$`).FindString(output)
	}
	// The go command heads the compiler's complaints with the package's name.
	compileError := lineWith(`^# github\.com/sluice-etl/sluice`) != "" && lineWith(`\.(go|s):\d+`) != ""
	machine := lineWith(`no space left|disk quota|permission denied|read-only file system|cannot allocate memory|` +
		`signal: killed|build cache|module cache|C compiler|requires cgo`)
	download := lineWith(`module lookup disabled|GOPROXY|Get "|reading (https?|file):|` +
		`unrecognized import path|verifying .*@v|checksum mismatch`)
	switch {
	case compileError:
	case machine != "":
		return fmt.Errorf("the go command cannot build on this machine: %s", withoutPosition(machine))
	case download != "":
		return fmt.Errorf("cannot download the Go modules that the pipeline needs (%s); "+
			"the first build needs the network, or a GOPROXY or module cache that has them", withoutPosition(download))
	case lineWith(`^(# |package )`) != "" && lineWith(`\b`+UserFolder+`[/\\]`) != "":
		return fmt.Errorf("the Go code of a function does not compile for this platform, "+
			"or with the versions of the libraries that Sluice needs:\n%s", output)
	}
	const bug = "the generated code does not compile, which is a bug in Sluice and not in your pipeline"
	path, err := save(output)
	if err != nil {
		return fmt.Errorf("%s; please report it with this output:\n%s", bug, output)
	}
	return fmt.Errorf("%s; please report it with the file %s", bug, path)
}

func withoutPosition(line string) string {
	return regexp.MustCompile(`^(go|\S+\.go:\d+:\d+): `).ReplaceAllString(strings.TrimSpace(line), "")
}

func save(output string) (path string, err error) {
	file, err := os.CreateTemp("", "sluice-bug-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(output + "\n")
	return file.Name(), errors.Join(err, file.Close())
}

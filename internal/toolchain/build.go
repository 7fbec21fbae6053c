package toolchain

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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

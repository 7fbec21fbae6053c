// Package toolchain turns generated Go into a module, and the module into a binary, by driving the go command.
package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice"
	"github.com/sluice-etl/sluice/internal/interrupt"
)

// The manifest marks a folder as ours, and lists the files that the next WriteModule may delete.
const (
	manifestName    = ".sluice-generated"
	manifestHeading = "# Written by sluice generate, which replaces these files.\n"
)

// WriteModule writes the generated files and the runtime into dir, as a module that plain go build accepts.
// The folder must be new, empty or an earlier output, in which case files that others put there are kept.
func WriteModule(dir string, files map[string][]byte) error {
	module, err := withRuntime(files)
	if err != nil {
		return err
	}
	return writeFiles(dir, module)
}

func writeFiles(dir string, module map[string][]byte) error {
	defer interrupt.Postpone()()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := removeEarlier(root); err != nil {
		return err
	}

	// The manifest goes first, so that a folder left half written is still known to be ours.
	names := slices.Sorted(maps.Keys(module))
	if err := root.WriteFile(manifestName, []byte(manifestHeading+strings.Join(names, "\n")+"\n"), 0o666); err != nil {
		return err
	}
	for _, name := range names {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(name, module[name], 0o666); err != nil {
			return err
		}
	}
	return nil
}

// withRuntime returns every file of the module, by its slash-separated path.
func withRuntime(generated map[string][]byte) (map[string][]byte, error) {
	module, source := map[string][]byte{}, sluice.Source()
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(name, "_test.go"):
			module[name], err = fs.ReadFile(source, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(module, generated)
	return module, requireUserModules(module)
}

func removeEarlier(root *os.Root) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil || len(entries) == 0 {
		return err
	}
	manifest, _ := root.ReadFile(manifestName) // a manifest that cannot be read proves nothing
	names, ours := strings.CutPrefix(string(manifest), manifestHeading)
	if !ours {
		return fmt.Errorf("%s holds files that sluice did not generate; name a new or empty folder", root.Name())
	}
	for line := range strings.Lines(names) {
		name := strings.TrimSpace(line)
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := path.Dir(name); dir != "." && root.Remove(dir) == nil; { // this fails unless the folder is empty
			dir = path.Dir(dir)
		}
	}
	return nil
}

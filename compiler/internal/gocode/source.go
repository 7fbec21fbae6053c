// Package gocode reads the functions that users write in Go. It gathers their source, has Go compile it, and gives
// their parameters and results the types of the language.
package gocode

import (
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/sluice-etl/sluice/internal/toolchain"
)

const (
	sluiceModule = "github.com/sluice-etl/sluice"
	// aloneModules starts the module path of a package without a go.mod.
	aloneModules = "sluice.invalid/"
)

// source is a package of the user's, with all that it takes from their other folders. Libraries are left to go.sum.
type source struct {
	module, importPath string
	// files holds them by their paths in a generated module, and origins says where each was read.
	files   map[string][]byte
	origins map[string]string
	// embeds holds the origins of those that are data.
	embeds map[string]bool
	// folders gives that of each of the user's modules, and gathered holds the packages that are among the files.
	folders  map[string]string
	gathered map[string]bool
	// varies says that some files are only for some platforms.
	varies bool
}

func placeOf(importPath string) string { return path.Join(toolchain.UserFolder, importPath) }

func gather(folder string) (*source, error) {
	s := &source{
		files: map[string][]byte{}, origins: map[string]string{}, embeds: map[string]bool{},
		folders: map[string]string{}, gathered: map[string]bool{},
	}
	root, within := moduleOf(folder)
	if root == "" {
		return s, s.gatherAlone(folder)
	}
	own, err := s.addModule(root, "")
	if err != nil {
		return nil, err
	}
	s.importPath = path.Join(s.module, within)
	for _, r := range slices.Clone(own.Replace) {
		if r.New.Version != "" {
			continue
		}
		other := filepath.FromSlash(r.New.Path)
		if !filepath.IsAbs(other) {
			other = filepath.Join(root, other)
		}
		if _, err := s.addModule(other, r.Old.Path); err != nil {
			return nil, err
		}
		moved := strings.Repeat("../", strings.Count(s.module, "/")+1) + r.Old.Path
		if err := own.AddReplace(r.Old.Path, r.Old.Version, moved, ""); err != nil {
			return nil, err
		}
	}
	own.Cleanup()
	s.files[placeOf(s.module)+"/go.mod"] = modfile.Format(own.Syntax)
	return s, s.addPackage(s.importPath)
}

// moduleOf returns the folder of the go.mod that a package belongs to, and the package's path from there. The search
// ends at the top of a repository.
func moduleOf(folder string) (root, within string) {
	for root = folder; ; root = filepath.Join(root, "..") {
		if text, err := os.ReadFile(filepath.Join(root, "go.mod")); err == nil {
			if modfile.ModulePath(text) == sluiceModule { // its examples are no part of it
				return "", ""
			}
			return root, within
		}
		absolute, err := filepath.Abs(root)
		_, noGit := os.Stat(filepath.Join(root, ".git"))
		if err != nil || noGit == nil || absolute == filepath.Dir(absolute) {
			return "", ""
		}
		within = path.Join(filepath.Base(absolute), within)
	}
}

// gatherAlone makes a module of a package that has none. It is named by its contents, to differ from any other.
func (s *source) gatherAlone(folder string) error {
	s.folders["alone"] = folder
	if err := s.addPackage("alone"); err != nil {
		return err
	}
	name := describe(folder).Name
	if module.CheckImportPath(name) != nil {
		name = "functions"
	}
	s.module = fmt.Sprintf("%sm%.12s/%s", aloneModules, s.digest(asItIs), name)
	s.importPath = s.module
	for _, old := range slices.Collect(maps.Keys(s.files)) {
		moved := placeOf(s.module) + strings.TrimPrefix(old, placeOf("alone"))
		s.files[moved], s.origins[moved] = s.files[old], s.origins[old]
		delete(s.files, old)
	}
	s.files[placeOf(s.module)+"/go.mod"] = []byte("module " + s.module + "\n\ngo 1.26.0\n")
	return nil
}

// addModule adds the go.mod and go.sum of the function's own module, or of one that stands in for a named other.
func (s *source) addModule(folder, name string) (*modfile.File, error) {
	file := filepath.Join(folder, "go.mod")
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	parsed, err := modfile.Parse(file, text, nil)
	switch {
	case err != nil:
		return nil, err
	case parsed.Module == nil:
		return nil, fmt.Errorf("%s names no module", file)
	case name == "":
		name = parsed.Module.Mod.Path
		s.module = name
	default: // Go heeds only the replacements of the main module
		for _, r := range slices.Clone(parsed.Replace) {
			err = errors.Join(err, parsed.DropReplace(r.Old.Path, r.Old.Version))
		}
		err = errors.Join(err, parsed.AddModuleStmt(name))
		parsed.Cleanup()
	}
	if err := errors.Join(err, module.CheckImportPath(name)); err != nil {
		return nil, err
	}
	s.folders[name], s.files[placeOf(name)+"/go.mod"] = folder, modfile.Format(parsed.Syntax)
	if err := s.addFile(placeOf(name), folder, "go.sum"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parsed, nil
}

func (s *source) addFile(place, folder, name string) error {
	origin := filepath.Join(folder, filepath.FromSlash(name))
	text, err := os.ReadFile(origin)
	if err == nil {
		s.files[path.Join(place, name)], s.origins[path.Join(place, name)] = text, origin
	}
	return err
}

// folderOf returns "" for a package that is none of the user's.
func (s *source) folderOf(importPath string) string {
	for name := importPath; name != "." && name != "/"; name = path.Dir(name) {
		if root, isModule := s.folders[name]; isModule {
			return filepath.Join(root, filepath.FromSlash(importPath[len(name):]))
		}
	}
	return ""
}

// addPackage adds the files of every platform. Whatever is wrong in them is left for Go to say.
func (s *source) addPackage(importPath string) error {
	folder := s.folderOf(importPath)
	if folder == "" || s.gathered[importPath] || module.CheckImportPath(importPath) != nil {
		return nil //nolint:nilerr // Go reports a bad import, at its line
	}
	s.gathered[importPath] = true
	described := describe(folder)
	s.varies = s.varies || len(described.AllTags) > 0
	names := slices.Concat(described.GoFiles, described.CgoFiles, described.InvalidGoFiles)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	names = slices.Concat(names, described.SFiles, described.HFiles)
	for _, pattern := range described.EmbedPatterns {
		for _, name := range embedded(os.DirFS(folder), pattern) {
			names, s.embeds[filepath.Join(folder, filepath.FromSlash(name))] = append(names, name), true
		}
	}
	var err error
	for _, name := range names {
		err = errors.Join(err, s.addFile(placeOf(importPath), folder, name))
	}
	for _, imported := range described.Imports {
		err = errors.Join(err, s.addPackage(imported))
	}
	return err
}

func describe(folder string) *build.Package {
	everywhere := build.Context{Compiler: "gc", UseAllFiles: true, CgoEnabled: true}
	described, _ := everywhere.ImportDir(folder, 0)
	return described
}

// embedded lists the files that a go:embed pattern names.
func embedded(folder fs.FS, pattern string) (names []string) {
	pattern, all := strings.CutPrefix(pattern, "all:")
	matches, _ := fs.Glob(folder, pattern)
	for _, match := range matches {
		_ = fs.WalkDir(folder, match, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			hidden := name != match && !all && strings.ContainsAny(entry.Name()[:1], "._")
			if _, noModule := fs.Stat(folder, name+"/go.mod"); entry.IsDir() && (hidden || noModule == nil) {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() && !hidden {
				names = append(names, name)
			}
			return nil
		})
	}
	return names
}

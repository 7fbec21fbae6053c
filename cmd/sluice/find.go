package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
)

// search is a kind of file that a command looks for in folders.
type search struct {
	what string
	// definitions asks for pipelines and workflows, and also chooses other files by their path.
	definitions bool
	also        func(path string) bool
}

var (
	testFiles       = search{what: "*.test.yaml file", also: holdsTest}
	definitionFiles = search{what: "pipeline or workflow", definitions: true}
	checkedFiles    = search{what: "pipeline or workflow", definitions: true, also: func(path string) bool {
		return holdsTest(path) || compiler.IsProjectFile(path)
	}}
)

func somePaths(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s takes at least one file or folder", cmd.Name())
	}
	return nil
}

// find replaces each folder among some paths with the files in and under it. No path stands for this folder.
func find(paths []string, wanted search) (files []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		found := []string{path}
		if isFolder(path) {
			if found, err = wanted.in(filepath.Clean(path)); err != nil {
				return nil, err
			}
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no %s in %s", wanted.what, path)
		}
		for _, file := range found {
			if file = filepath.Clean(file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func (s search) in(folder string) (found []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case isHidden(entry):
		case entry.IsDir():
			inner, err := s.in(path)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		case s.also != nil && s.also(path) || s.definitions && isDefinition(path):
			found = append(found, path)
		}
	}
	if s.definitions {
		found = asCUEPackage(folder, entries, found)
	}
	return found, nil
}

func isHidden(entry fs.DirEntry) bool {
	name := entry.Name()
	return strings.HasPrefix(name, ".") || entry.IsDir() && (strings.HasPrefix(name, "_") || name == "cue.mod" || name == "node_modules")
}

// These go by the text, so that a definition with a syntax error is still found, and other tools' files are not.
var (
	namesDefinition  = regexp.MustCompile(`(?m)^\x{FEFF}?(?:pipeline|workflow):`)
	startsYAMLBody   = regexp.MustCompile(`(?m)^\x{FEFF}?(?:(?:pipeline|workflow):[ \t]*["'\pL\pN_]|(?:steps|actions):)`)
	startsCUEField   = regexp.MustCompile(`(?m)^(?:version|params|steps|actions|connections|on_error|partition_schemas):`)
	hasVersion       = regexp.MustCompile(`(?m)^\x{FEFF}?version:[ \t]*1\s`)
	namesExpectation = regexp.MustCompile(`\b(?:given|outcomes|expect(?:_\w+)?):`)
	namesBody        = regexp.MustCompile(`\b(?:steps|actions)"?:`)
	namesCases       = regexp.MustCompile(`(?m)^cases:`)
	// The name is indented where the whole file is in braces, as in JSON or after `#Shared &`.
	namesInBraces = regexp.MustCompile(`(?ms)^(?:[\w#.]+ *& *)*\{(?:.*?[\s,])??"?(?:pipeline|workflow)"?: *"`)
)

// holdsTest also finds a test with a wrong name, such as sales_test.yaml, which would otherwise never fail.
func holdsTest(path string) bool {
	if compiler.IsTest(path) || !isYAMLOrCUE(path) {
		return compiler.IsTest(path)
	}
	text, _ := os.ReadFile(path) // what cannot be read is not known to be a test
	return hasVersion.Match(text) && namesCases.Match(text) && namesExpectation.Match(text)
}

func isYAMLOrCUE(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".cue"}, strings.ToLower(filepath.Ext(path)))
}

func isDefinition(path string) bool {
	if compiler.IsTest(path) || !isYAMLOrCUE(path) {
		return false
	}
	text, err := os.ReadFile(path)
	switch {
	case err != nil:
		return true // the compiler says why it cannot be read
	case strings.EqualFold(filepath.Ext(path), ".cue"):
		return namesDefinition.Match(text) || namesInBraces.Match(text)
	case namesInBraces.Match(text) && namesBody.Match(text):
		return true
	}
	text = []byte(strings.NewReplacer("\x00", "", "\xFF\xFE", "", "\xFE\xFF", "").Replace(string(text))) // UTF-16 too is for the compiler to explain
	signs := len(startsYAMLBody.FindAll(text, 2))
	return signs == 2 || signs == 1 && hasVersion.Match(text)
}

// asCUEPackage replaces the one CUE definition of a folder with the folder, if other files hold parts of it.
func asCUEPackage(folder string, entries []fs.DirEntry, found []string) []string {
	var definitions []int
	spread := false
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if filepath.Ext(path) != ".cue" || compiler.IsTest(path) || compiler.IsProjectFile(path) {
			continue
		}
		if at := slices.Index(found, path); at >= 0 {
			definitions = append(definitions, at)
		} else if text, err := os.ReadFile(path); err == nil && startsCUEField.Match(text) {
			spread = true
		}
	}
	if spread && len(definitions) == 1 {
		found[definitions[0]] = folder
	}
	return found
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

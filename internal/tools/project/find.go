// Package project finds the files of a project, and checks and compares them as a whole.
package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/cli/environment"
)

// Search is a kind of file to look for in folders.
type Search struct {
	what string
	// definitions asks for pipelines and workflows, and others for the files that pass any of these tests.
	definitions bool
	others      []func(path string) bool
	// oneProject passes over folders that have a project's file of their own.
	oneProject bool
}

// The searches for tests, and for pipelines and workflows.
var (
	Tests       = Search{what: "*.test.yaml file", others: []func(string) bool{holdsTest}}
	Definitions = definitionsAnd()
)

var (
	checked   = definitionsAnd(holdsTest, holdsFragment, compiler.IsProjectFile, findsEnvironment)
	compared  = definitionsAnd(compiler.IsProjectFile, findsEnvironment)
	declaring = Search{definitions: true, others: []func(string) bool{compiler.IsProjectFile}, oneProject: true}
)

func definitionsAnd(others ...func(path string) bool) Search {
	return Search{what: "pipeline or workflow", definitions: true, others: others}
}

// Find replaces each folder among some paths with the files in and under it. No path stands for this folder.
func Find(paths []string, wanted Search) (files []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		found := []string{path}
		if IsFolder(path) {
			if found, err = wanted.in(filepath.Clean(path)); err != nil {
				return nil, err
			}
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no %s in %s", wanted.what, path)
		}
		files = lists.AppendNew(files, lists.Map(found, filepath.Clean)...)
	}
	return files, nil
}

func (s Search) in(folder string) (found []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case isHidden(entry):
		case entry.IsDir() && s.oneProject && holds(path, compiler.IsProjectFile):
		case entry.IsDir():
			inner, err := s.in(path)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		case s.wants(path):
			found = append(found, path)
		}
	}
	if s.definitions {
		found = asCUEPackage(folder, entries, found)
	}
	return found, nil
}

func (s Search) wants(path string) bool {
	return s.definitions && isDefinition(path) ||
		slices.ContainsFunc(s.others, func(test func(string) bool) bool { return test(path) })
}

func isHidden(entry fs.DirEntry) bool {
	name := entry.Name()
	return strings.HasPrefix(name, ".") ||
		entry.IsDir() && (strings.HasPrefix(name, "_") || name == "cue.mod" || name == "node_modules")
}

// lineStart allows for a byte-order mark.
const lineStart = `(?m)^\x{FEFF}?`

// These go by the text, so that a definition with a syntax error is still found, and other tools' files are not.
var (
	namesDefinition  = regexp.MustCompile(lineStart + `(?:pipeline|workflow):`)
	startsYAMLBody   = regexp.MustCompile(lineStart + `(?:(?:pipeline|workflow):[ \t]*["'\pL\pN_]|steps:|actions:)`)
	startsCUEField   = regexp.MustCompile(`(?m)^(version|params|steps|actions|connections|on_error|partition_schemas):`)
	hasVersion       = regexp.MustCompile(lineStart + `version:[ \t]*1\s`)
	namesExpectation = regexp.MustCompile(`\b(?:given|outcomes|expect(?:_\w+)?):`)
	namesBody        = regexp.MustCompile(`\b(?:steps|actions)"?:`)
	namesFragment    = regexp.MustCompile(lineStart + `fragment:`)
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

func holdsFragment(path string) bool {
	if compiler.IsTest(path) || !isYAMLOrCUE(path) {
		return false
	}
	text, _ := os.ReadFile(path) // what cannot be read is not known to be a fragment
	return namesFragment.Match(text) && namesBody.Match(text)
}

func isYAMLOrCUE(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".cue"}, strings.ToLower(filepath.Ext(path)))
}

func isDefinition(path string) bool {
	if compiler.IsTest(path) || !isYAMLOrCUE(path) || holdsFragment(path) {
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
	// A definition in UTF-16 is found too, so that the compiler can say what is wrong with it.
	text = []byte(strings.NewReplacer("\x00", "", "\xFF\xFE", "", "\xFE\xFF", "").Replace(string(text)))
	signs := len(startsYAMLBody.FindAll(text, 2))
	return signs == 2 || signs == 1 && hasVersion.Match(text)
}

// asCUEPackage replaces the one CUE definition of a folder with the folder, if other files hold parts of it.
func asCUEPackage(folder string, entries []fs.DirEntry, found []string) []string {
	var definitions []int
	spread := false
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if filepath.Ext(path) != ".cue" || compiler.IsTest(path) || compiler.IsProjectFile(path) || holdsFragment(path) {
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

// IsFolder reports whether there is a folder at a path.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether there is a file at a path.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

var (
	topLevelKey    = regexp.MustCompile(lineStart + `(\w+):`)
	setsValues     = regexp.MustCompile(`(?m)^(?:params|run_configs):`)
	holdsVariables = regexp.MustCompile(`(?s)^\x{FEFF}?\s*\{.*"variables"\s*:\s*\[\s*\{\s*"(?:name|value|description)"`)
)

// isEnvironment reports whether a file that the user has named is an environment file.
func isEnvironment(path string) bool {
	return mayBeEnvironment(path) && (inEnvironments(path) || readsLikeEnvironment(path))
}

// findsEnvironment is [isEnvironment] for a file that a search comes upon. Other tools have folders of that name too.
func findsEnvironment(path string) bool {
	return inEnvironments(path) && mayBeEnvironment(path) && (isHome(homeOf(path)) || readsLikeEnvironment(path))
}

func mayBeEnvironment(path string) bool {
	return slices.Contains(environment.Extensions, filepath.Ext(path)) && IsFile(path) &&
		!compiler.IsProjectFile(path) && !holdsTest(path) && !isDefinition(path)
}

func inEnvironments(path string) bool {
	return filepath.Base(filepath.Dir(absolute(path))) == "environments"
}

func readsLikeEnvironment(path string) bool {
	text, _ := environment.Read(path) // what cannot be read is not known to be one
	for _, key := range topLevelKey.FindAllSubmatch(text, -1) {
		if !slices.Contains([]string{"version", "description", "params", "run_configs"}, string(key[1])) {
			return false
		}
	}
	return hasVersion.Match(text) && setsValues.Match(text) || holdsVariables.Match(text)
}

// homeOf returns the folder of the project that an environment file serves.
func homeOf(environment string) string {
	if inEnvironments(environment) {
		return filepath.Join(filepath.Dir(environment), "..")
	}
	return compiler.ProjectOf(environment)
}

// isHome reports whether a folder has a project's file or a definition directly in it.
func isHome(folder string) bool {
	return holds(folder, compiler.IsProjectFile) || holds(folder, isDefinition)
}

// holds reports whether a file that is directly in a folder passes a test.
func holds(folder string, test func(path string) bool) bool {
	entries, _ := os.ReadDir(folder) // what cannot be listed holds nothing
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !entry.IsDir() && !isHidden(entry) && test(filepath.Join(folder, entry.Name()))
	})
}

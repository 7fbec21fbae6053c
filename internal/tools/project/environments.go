package project

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/runtime/cli/environment"
)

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

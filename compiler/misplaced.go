package compiler

import (
	"path/filepath"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
)

// loadDefinition reads a pipeline or a workflow. Given another of a project's files, it says what that is for, where
// the schema would only list the keys that it lacks, and returns nil.
func loadDefinition(path string, diags *diag.List) *load.Node {
	refuse := func(what string) *diag.Diagnostic {
		return diags.Errorf(diag.Pos{Source: &diag.Source{Name: path}}, diag.Unreadable, "this is %s", what)
	}
	if IsProjectFile(path) {
		refuse("the project's file, which has nothing to run").Fixf("name a pipeline or a workflow")
		return nil
	}
	inEnvironments := filepath.Base(filepath.Dir(realPath(path))) == "environments" && exists(path) &&
		filepath.Ext(path) != ".cue"
	var file *load.Node
	if !inEnvironments || filepath.Ext(path) != ".json" {
		file = load.Path(path, diags)
		if file == nil || slices.ContainsFunc([]string{"pipeline", "steps", "workflow", "actions"}, file.Has) {
			return file
		}
	}
	switch {
	case file.Has("cases") && IsTest(path):
		refuse("a test, and not a pipeline or a workflow").Fixf("run it with: sluice test %s", path)
	case file.Has("cases"):
		refuse("a test, but is not named like one").
			Fixf("end its name in .test%s, and run it with sluice test", filepath.Ext(path))
	case inEnvironments || file.Has("run_configs"):
		refuse("an environment file, which is read when a run starts").
			Fixf("use it with: sluice run FILE -e %s\ncheck it with: sluice check %[1]s", path)
	default:
		return file
	}
	return nil
}

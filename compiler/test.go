package compiler

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/cases"
	"github.com/sluice-etl/sluice/compiler/internal/fragment"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/suite"
)

var extensions = []string{".yaml", ".yml", ".cue"}

// IsTest reports whether a path names a test.
func IsTest(path string) bool {
	extension := filepath.Ext(path)
	return slices.Contains(extensions, extension) && strings.HasSuffix(path, ".test"+extension)
}

// CompileTest returns the cases of a test, or nil if it has added an error to diags. Project is as in [Options].
// The definition's warnings are left to [Check].
func CompileTest(path, project string, diags *diag.List) *suite.Suite {
	var own diag.List
	defer diags.Merge(&own)
	file := load.Path(path, &own)
	if load.NewSchema().Check(file, "#Test", &own); own.HasErrors() {
		return nil
	}
	s := &suite.Suite{File: path, Home: cmp.Or(project, ProjectOf(path))}
	definition := definitionOf(s, file, &own)
	if definition == "" {
		return nil
	}

	var found diag.List
	trees := map[*plan.Pipeline]*load.Node{}
	compiled := compileTested(definition, file, Options{Project: project, trees: trees}, &found)
	if compiled == nil || found.HasErrors() {
		own.Merge(&found)
		return nil
	}
	again := func(p *plan.Pipeline, diags *diag.List) *lower.Pipeline { return lowering(trees[p], diags) }
	s.Home, s.Params = cmp.Or(project, ProjectOf(definition)), compiled.ParamNames()
	if s.Cases = cases.Compile(file, compiled, again, &own); own.HasErrors() {
		return nil
	}
	return s
}

// compileTested compiles a definition, or for a fragment the pipeline in which a test runs it.
func compileTested(path string, test *load.Node, options Options, diags *diag.List) *plan.Pipeline {
	if IsFragment(path) {
		return compileTree(path, fragment.Host(path, load.Path(path, diags), test), options, diags)
	}
	for _, key := range []string{"input", "with", "steps"} {
		if test.Has(key) {
			diags.Errorf(test.KeyPos(key), diag.Conflict, "%s is only for the test of a fragment", key).Fixf("remove it")
		}
	}
	return Compile(path, options, diags)
}

// definitionOf returns the path of the definition under test, or "" after a mistake.
func definitionOf(s *suite.Suite, file *load.Node, diags *diag.List) string {
	if named := file.Get("definition"); named != nil {
		path := suite.Resolve(named.Text(), s.Home, filepath.Dir(s.File))
		if !exists(path) {
			diags.Errorf(named.Pos(), diag.Unreadable, "there is no %s", path).
				Fixf("the path starts at this test's folder, or at ${PROJECT_HOME}/")
			return ""
		}
		return path
	}
	if !IsTest(s.File) {
		diags.Errorf(file.Pos(), diag.Unreadable, "this is a test, but is not named like one").
			Fixf("call it NAME.test.yaml, after the definition NAME.yaml")
		return ""
	}
	stem := strings.TrimSuffix(s.File, ".test"+filepath.Ext(s.File))
	for _, extension := range extensions {
		if exists(stem + extension) {
			return stem + extension
		}
	}
	diags.Errorf(file.Pos(), diag.MissingKey, "there is no %s.yaml beside this test", filepath.Base(stem)).
		Fixf("name the pipeline or workflow, as \"definition: FILE\"")
	return ""
}

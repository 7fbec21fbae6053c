// Package compiler turns a definition into a plan. It loads the definition, checks it against the schema, wires its
// steps, types their fields and expressions, and proves their routing. It reports every mistake that it can find.
package compiler

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/credentials"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/internal/outline"
	"github.com/sluice-etl/sluice/compiler/internal/steps"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/review"
)

// Version is the compiler's version.
const Version = "0.1.0"

// Options changes what a definition is compiled to.
type Options struct {
	// Preview names a step whose first PreviewRows rows are printed, in place of any output.
	Preview     string
	PreviewRows int
	// Project is the project's folder, if it is not that of [ProjectOf].
	Project string

	// trees, if set, is told the definition of each plan.
	trees map[*plan.Pipeline]*load.Node
}

// Compile returns the plan of a YAML file, a CUE file or a CUE package, or nil if it has added an error to diags.
func Compile(path string, options Options, diags *diag.List) *plan.Pipeline {
	definition := loadDefinition(path, diags)
	if definition == nil {
		return nil
	}
	return compileTree(path, definition, options, diags)
}

func compileTree(path string, definition *load.Node, options Options, diags *diag.List) *plan.Pipeline {
	p := loadProject(path, options.Project, diags)
	p.trees = options.trees
	var compiled *plan.Pipeline
	if isWorkflow(definition) {
		compiled = compileWorkflow(path, definition, p, options, diags)
	} else {
		compiled = compilePipeline(definition, p, options, diags)
	}
	if compiled != nil {
		compiled.RunConfigs = p.runConfigs()
	}
	return compiled
}

// CompileText is [Compile] for the text of a pipeline that is in no file, and so in no project.
func CompileText(name string, text []byte, diags *diag.List) *plan.Pipeline {
	definition := load.Bytes(name, text, diags)
	if definition == nil {
		return nil
	}
	return compilePipeline(definition, project{}, Options{}, diags)
}

// Check reports the mistakes of a definition, a test, or a project's file, and returns the parameters that it declares.
func Check(path string, diags *diag.List) (params Params) {
	var own diag.List
	switch {
	case IsProjectFile(path):
		params = paramsOfProject(loadProjectFile(path, &own))
	case IsTest(path):
		CompileTest(path, "", &own)
	case IsFragment(path):
		loadProject(path, "", &own).expander(nil, &own).Check(path, load.Path(path, &diag.List{}))
	default:
		params = paramsOf(Compile(path, Options{}, &own))
	}
	diags.Merge(&own)
	return params
}

func compilePipeline(definition *load.Node, p project, options Options, diags *diag.List) *plan.Pipeline {
	if _, ok := p.complete(definition, diags); !ok {
		return nil
	}
	credentials.Check(definition, nil, diags)
	pipeline := p.lowering(definition, diags).Build()
	if pipeline == nil || options.Preview == "" {
		return pipeline
	}
	again := lowering(definition, &diag.List{})
	shown := again.Graph.Step(options.Preview)
	if shown == nil {
		diags.Errorf(diag.Pos{Source: definition.Pos().Source}, diag.UnknownStep,
			"there is no step %q to preview", options.Preview).
			Suggest(options.Preview, again.Graph.Names())
		return nil
	}
	return again.Preview(shown, options.PreviewRows)
}

func lowering(definition *load.Node, diags *diag.List) *lower.Pipeline {
	p := lower.New(definition, load.NewSchema().Keys("#Kinds"), steps.Kinds(), diags)
	if source := definition.Get("steps").Pos().Source; source != nil {
		p.Plan.File = filepath.Base(source.Name)
	}
	hash := sha256.Sum256(append(definition.Canonical(), p.GoDigests()...))
	p.Plan.Compiler, p.Plan.Hash = Version, hex.EncodeToString(hash[:])
	return p
}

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
	inEnvironments := filepath.Base(filepath.Dir(load.RealPath(path))) == "environments" && exists(path) &&
		filepath.Ext(path) != ".cue"
	var file *load.Node
	if !inEnvironments || filepath.Ext(path) != ".json" {
		file = load.Path(path, diags)
		if file.Has("fragment") {
			refuse("a fragment, which has nothing to run by itself").
				Fixf("name a pipeline that uses it, or its test with: sluice test")
			return nil
		}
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

// Outline returns the meaning of a definition, for comparing it with another, and its parameters. The outline has no
// elements if it has added an error to diags.
func Outline(path string, diags *diag.List) (review.File, Params) {
	trees := map[*plan.Pipeline]*load.Node{}
	if IsFragment(path) { // its changes show in the pipelines that use it
		Check(path, diags)
		return review.File{Kind: "fragment"}, paramsOf(nil)
	}
	compiled := Compile(path, Options{trees: trees}, diags)
	if compiled == nil {
		return review.File{Kind: "definition"}, paramsOf(nil)
	}
	file := review.File{Kind: "pipeline", Name: compiled.Name}
	if compiled.Workflow != nil {
		file.Kind = "workflow"
	}
	relower := func(p *plan.Pipeline) *lower.Pipeline { return lowering(trees[p], &diag.List{}) }
	file.Elements = outline.Of(compiled, relower)
	return file, paramsOf(compiled)
}

// OutlineProject is [Outline] for a project's file.
func OutlineProject(path string, diags *diag.List) (review.File, Params) {
	file, declared := review.File{Kind: "project"}, loadProjectFile(path, diags)
	if !diags.HasErrors() {
		file.Elements = outline.OfProject(declared)
	}
	return file, paramsOfProject(declared)
}

// JSONSchema returns one JSON Schema for pipelines, workflows, tests and project files.
func JSONSchema() ([]byte, error) { return load.NewSchema().JSONSchema() }

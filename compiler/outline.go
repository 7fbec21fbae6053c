package compiler

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/internal/outline"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/review"
)

// Outline returns the meaning of a definition, for comparing it with another, and its parameters. The outline has no
// elements if it has added an error to diags.
func Outline(path string, diags *diag.List) (review.File, Params) {
	trees := map[*plan.Pipeline]*load.Node{}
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

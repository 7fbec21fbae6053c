package compiler

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/internal/outline"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/review"
)

// Outline returns the meaning of a definition, for comparing it with another. It is nil if it has added an error to diags.
func Outline(path string, diags *diag.List) []review.Part {
	trees := map[*plan.Pipeline]*load.Node{}
	compiled := Compile(path, Options{trees: trees}, diags)
	if compiled == nil {
		return nil
	}
	return outline.Of(compiled, func(p *plan.Pipeline) *lower.Pipeline { return lowering(trees[p], &diag.List{}) })
}

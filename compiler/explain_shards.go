package compiler

import (
	"io"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// ExplainShards describes which of a pipeline's work is shared out in a run with shards, and why the rest is not.
func ExplainShards(w io.Writer, p *plan.Pipeline, shards int) error {
	e := &explanation{Pipeline: p}
	e.printf("\nIn %s, the run goes through %s\n", plural(shards, "shard"), strings.Join(p.Sharding.Rounds(), ", "))
	for _, phase := range p.Phases {
		e.printf("\nThe rows of %s: ", e.Steps[phase.Step].Name)
		switch spread := phase.Spread; {
		case spread.Repeated:
			e.printf("all of them in each shard that needs their table, and in %s\n", spec.FinishRound)
		case spread.Round == 0:
			e.printf("in one shard, in %s%s\n", spec.FinishRound, e.obstacle(phase))
		case spread.Whole:
			e.printf("in one shard, in %s%s\n", spec.ScanRound(spread.Round), e.obstacle(phase))
		default:
			e.printf("in %s, in %s\n", plural(shards, "shard"), spec.ScanRound(spread.Round))
			e.shared(phase)
		}
	}
	if p.Sharding.Scans == 0 {
		e.printf("\nNothing is shared out, so shards would not make this pipeline faster\n")
	}
	_, err := io.WriteString(w, e.text.String())
	return err
}

func (e *explanation) shared(phase *plan.Phase) {
	var names, lines []string
	for _, loop := range phase.Loops {
		for _, step := range loop.Steps() {
			if name := e.Steps[step].Name; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	for _, output := range phase.Outputs {
		line := "  " + e.Steps[output.Step].Name + ": " + shipping(output.Part) + "\n"
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	e.printf("  through %s\n%s", strings.Join(names, ", "), strings.Join(lines, ""))
}

func (e *explanation) obstacle(phase *plan.Phase) string {
	if spread := phase.Spread; spread.Reason != "" {
		return ": " + e.Steps[spread.Obstacle].Name + " " + spread.Reason
	}
	if _, reads := phase.Source.(*plan.Scan); reads {
		return ": its rows are in the definition"
	}
	return ": that step gives its rows in order, once it has them all"
}

func shipping(part *plan.Part) string {
	if part.Grouping != nil && part.Grouping.Mergeable() { // known only once the plan is pruned
		return "each shard groups its own rows, and the partial groups are exchanged by key"
	}
	return part.Shipping
}

package lower

import (
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Preview returns a plan that prints the first rows of one step and writes nothing. It leaves out every step that
// those rows do not come through.
func (p *Pipeline) Preview(shown *graph.Step, rows int) *plan.Pipeline {
	p.previewing = true
	needed := graph.Reach(shown, true)
	for _, node := range p.Graph.Order {
		if needed[node] {
			p.steps[node.Index].lower()
		}
	}

	s := p.steps[shown.Index]
	out := s.out.forkFor(s)
	out.counter = noCounter // the step's own count of rows read must stay where it is
	var fields []spec.Field
	var texts []*plan.Expr
	for _, field := range out.Fields {
		fields, texts = append(fields, spec.Field{Name: field.Name, Type: field.Column.Type}), append(texts, p.Text(field.Expr()))
	}
	before, last := out.Sequence(), expr.Number(int64(rows-1))
	out.Divert(p.Relate(before, ">", last))
	table := s.Part("preview", Constructor("format/preview", "New", fields))
	out.Do(&plan.Write{Part: table, Values: texts})
	// Like rejects, the table is shown even though the run is stopped.
	out.phase.Outputs = append(out.phase.Outputs, plan.Output{Target: plan.Target{Part: table}, Step: s.Index, OnlyRejects: true, Rows: out.Count()})
	out.Divert(p.Relate(before, "==", last)).Abort(spec.AbortStop, expr.Text("the preview has its rows"))
	return p.finish()
}

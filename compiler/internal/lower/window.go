package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// Window lets passes go through the groups of a stream, while its rows wait as they came.
type Window struct {
	rows   *Stream
	source *plan.Rejoined
	passes []*Stream
}

// Pass is the rows of a window, group by group. The groups come in no certain order.
type Pass struct {
	*Stream
	window *Window
	part   *plan.Part
}

// Window starts one. The stream goes on after [Window.Rejoin].
func (s *Stream) Window() *Window {
	part := s.step.Part("rows", Constructor("op/window", "NewRows"))
	part.Shipping = shippedWhole
	s.Guard()
	s.Count() // so that the passes share the counter
	return &Window{rows: s, source: &plan.Rejoined{Part: part, Carry: &plan.Carry{}}}
}

// Pass returns the rows of each group in order, or in just the opposite order.
func (w *Window) Pass(key []*plan.Column, order []SortKey, backward bool) Pass {
	s, role, constructor := w.rows.Split(), "forward", "Forward"
	if backward {
		role, constructor = "backward", "Backward"
	}
	call := plan.Invoke{Package: expr.Runtime("op/window"), Name: constructor, Args: []any{w.source.Part}}
	part := s.step.Part(role, call)
	part.Shipping = shippedWhole
	keys, carry := s.orderKeys(slices.Concat(Ascending(key...), order)), &plan.Carry{}
	keys.Grouped, keys.Leading = true, len(key)
	s.Store(&plan.Store{Target: plan.Target{Part: part}, Keys: keys, Carry: carry})

	stored := s.Count()
	s.moveTo(s.step.newPhase(&plan.Replay{Part: part, Carry: carry}, s))
	s.balance("pass", []int{stored}, s.Count())
	return Pass{s, w, part}
}

// Slide ends the pass. It carries state from row to row, and keeps the results for the rows that wait. No gate may
// come before it: only the loop that reads the pass knows where a group starts.
func (p Pass) Slide(op *plan.Slide) {
	w, columns := p.window, slices.Clone(op.State)
	for _, frame := range op.Frames {
		columns = append(columns, frame.Result, frame.Count, frame.Carries)
	}
	results := offer(lists.Filter(columns, func(c *plan.Column) bool { return c != nil }))
	p.Do(op)
	target := plan.Target{Part: w.source.Part, Inlet: "Results", Args: []any{p.part}}
	p.Store(&plan.Store{Target: target, Carry: results})
	w.passes, w.source.Results = append(w.passes, p.Stream), append(w.source.Results, results)
}

// Rejoin goes on with the rows in the order in which they came, each with the results of the passes.
func (w *Window) Rejoin() {
	s := w.rows
	s.Store(&plan.Store{Target: plan.Target{Part: w.source.Part}, Carry: w.source.Carry})
	s.carryTo(s.step.newPhase(w.source, append(w.passes, s)...), "window")
}

package lower

import (
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Count returns a counter of the stream's rows. Rows that go straight on need no new one.
func (s *Stream) Count() int {
	if s.counter == noCounter {
		s.counter = s.CountIf(nil)
	}
	return s.counter
}

// CountIf returns a counter of the rows for which a condition is true.
func (s *Stream) CountIf(when *plan.Expr) int {
	return s.CountAs(when, nil)
}

// CountAs is CountIf for rows that each stand for some number of rows.
func (s *Stream) CountAs(when, rows *plan.Expr) int {
	counter := s.step.Plan.Counters
	s.step.Plan.Counters++
	s.add(&plan.Count{Counter: counter, When: when, By: rows})
	return counter
}

// balance has the run check, at the end of the stream's phase, that an operator has given back the rows that it took.
func (s *Stream) balance(operator string, in []int, out ...int) {
	s.phase.Balances = append(s.phase.Balances, spec.Balance{Step: s.step.Index, Operator: operator, In: in, Out: out})
}

// countEach returns a counter of the good rows of each stream.
func countEach(streams ...*Stream) []int {
	counters := make([]int, len(streams))
	for i, s := range streams {
		s.Guard()
		counters[i] = s.Count()
	}
	return counters
}

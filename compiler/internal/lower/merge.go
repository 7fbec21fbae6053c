package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// Merge returns the rows of several streams. Those that stem from one source keep its order, and different sources
// follow one another.
func (s *Step) Merge(inputs ...*Stream) *Stream {
	if len(inputs) == 1 {
		return inputs[0]
	}
	merged := s.unite(inputs)
	defer merged.balanceMerge(countEach(inputs...))
	if !slices.ContainsFunc(inputs, func(in *Stream) bool { return in.phase != merged.phase }) {
		merged.positions = sharedPositions(inputs)
		next := merged.newLoop(len(inputs), nil)
		for i, in := range inputs {
			in.Do(&plan.Enqueue{Loop: next.loop, Input: i, Position: last(merged.positions).Expr()})
		}
		merged.moveTo(next)
		merged.Number()
		return merged
	}

	bySource := map[*plan.Column][]*Stream{}
	for _, in := range inputs {
		bySource[in.positions[0]] = append(bySource[in.positions[0]], in)
	}
	next := s.mergePhase(inputs, func(in *Stream) plan.Keys {
		siblings := bySource[in.positions[0]]
		rank := expr.Number(int64(slices.Index(inputs, siblings[0])))
		return plan.Keys{Order: []plan.SortKey{{Value: rank}, {Value: last(sharedPositions(siblings)).Expr()}}}
	})
	merged.moveTo(next)
	if len(bySource) == 1 {
		merged.positions = append(sharedPositions(inputs), next.phase.Row)
	} else {
		merged.positions, merged.Order = next.positions, nil
	}
	return merged
}

// MergeSorted returns the rows of several streams by key. Each must be in the order of the keys that keysOf gives it.
func (s *Step) MergeSorted(inputs []*Stream, keysOf func(*Stream) []SortKey) *Stream {
	for _, in := range inputs {
		in.scatteredBy = nil
	}
	merged := inputs[0]
	if len(inputs) > 1 {
		merged = s.unite(inputs)
		taken := countEach(inputs...)
		next := s.mergePhase(inputs, func(in *Stream) plan.Keys {
			alike := *in
			alike.Row = merged.Row // so that keys of different types are compared in the one that they have in common
			return alike.orderKeys(keysOf(&alike))
		})
		merged.moveTo(next)
		merged.positions, merged.Order = next.positions, keysOf(merged)
		merged.balanceMerge(taken)
	}
	return s.enter(merged)
}

func (s *Stream) balanceMerge(taken []int) { s.balance("merge", taken, s.Count()) }

func (s *Step) mergePhase(inputs []*Stream, keysOf func(*Stream) plan.Keys) *Stream {
	part, carry := s.newMerge("merge", len(inputs)), &plan.Carry{}
	for i, in := range inputs {
		in.Store(&plan.Store{Target: mergeInput(part, i), Keys: keysOf(in), Carry: carry})
	}
	return s.NewPhase(&plan.Replay{Part: part, Carry: carry}, inputs...)
}

func sharedPositions(streams []*Stream) []*plan.Column {
	shared := streams[0].positions
	for _, s := range streams[1:] {
		n := 0
		for n < min(len(shared), len(s.positions)) && shared[n] == s.positions[n] {
			n++
		}
		shared = shared[:n]
	}
	return slices.Clip(shared)
}

func last(columns []*plan.Column) *plan.Column { return columns[len(columns)-1] }

package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Join returns every pair of a full outer join, with the columns that say what each consists of. The pairs have no
// fields yet, only the offered columns, which must be nullable.
func (s *Step) Join(left, right JoinSide) (*Stream, *plan.Pairs) {
	pairs := &plan.Pairs{
		Part:    s.Part("", Constructor("op/join", "NewJoin")),
		HasLeft: s.Column("hasLeft", expr.Bool, false), HasRight: s.Column("hasRight", expr.Bool, false),
		FirstOfLeft:  s.Column("firstOfLeft", expr.Bool, false),
		FirstOfRight: s.Column("firstOfRight", expr.Bool, false),
		Matches:      s.Column("matches", expr.Int, false),
	}
	pairs.Part.Shipping = shippedWhole
	// A pair has the origin of its left row, if it has one.
	var from origin
	left.Offered = slices.Clone(left.Offered)
	for i, column := range left.Rows.origin.columns() {
		if *column != nil {
			kept := s.Column((*column).Name, (*column).Type, false)
			left.Rows.Define(kept, (*column).Expr())
			*from.columns()[i], left.Offered = kept, append(left.Offered, kept)
		}
	}
	pairs.Left, pairs.Right = left.store(pairs.Part, "Left"), right.store(pairs.Part, "Right")
	out := s.newPhase(pairs, left.Rows, right.Rows)
	out.origin, out.changes = from, left.Rows.changes
	out.countPairs(pairs, left.Rows, right.Rows)
	return out, pairs
}

// countPairs accounts for each side by the pairs that come out. The step has read the left side, and then the right.
func (s *Stream) countPairs(pairs *plan.Pairs, left, right *Stream) {
	hasLeft, hasRight := pairs.HasLeft.Expr(), pairs.HasRight.Expr()
	firstOfLeft, firstOfRight := pairs.FirstOfLeft.Expr(), pairs.FirstOfRight.Expr()
	matched, counts := expr.And(hasLeft, hasRight), s.step.Spec
	for i, side := range []struct {
		name            string
		rows            *Stream
		first, hasOther *plan.Expr
	}{{"left", left, firstOfLeft, hasRight}, {"right", right, firstOfRight, hasLeft}} {
		counters := spec.Side{
			From: side.rows.From(), Read: counts.Read[i], Stored: side.rows.Count(),
			Matched: s.CountIf(expr.And(matched, side.first)), Unmatched: s.CountIf(expr.Not(side.hasOther)),
		}
		counts.Sides = append(counts.Sides, counters)
		s.balance(side.name+" side", []int{counters.Stored}, counters.Matched, counters.Unmatched)
	}
	s.balance("list of matches", []int{s.CountAs(firstOfLeft, pairs.Matches.Expr())}, s.CountIf(matched))

	// A pair that is the first for both its rows merges two into one. If it is the first for neither, it is added.
	counts.Merged = append(counts.Merged, s.CountIf(expr.And(matched, firstOfLeft, firstOfRight)))
	counts.Added = append(counts.Added, s.CountIf(expr.And(matched, expr.Not(firstOfLeft), expr.Not(firstOfRight))))
}

// JoinSide is one input of a join.
type JoinSide struct {
	Rows     *Stream
	Keys     []*plan.Expr
	CanMatch *plan.Expr
	Offered  []*plan.Column
}

func (side JoinSide) store(part *plan.Part, inlet string) *plan.Carry {
	carry := offer(side.Offered)
	side.Rows.Store(&plan.Store{
		Target: plan.Target{Part: part, Inlet: inlet}, Keys: plan.Keys{Hashed: true, Hash: side.Keys}, Carry: carry,
		CanMatch: side.CanMatch,
	})
	return carry
}

func offer(columns []*plan.Column) *plan.Carry {
	return &plan.Carry{Offered: append([]*plan.Column{}, columns...)}
}

// Offer returns a copy of a column for the other side of a join or a lookup, where it is null without a match.
// It needs an identity of its own, since both sides may stem from one stream.
func (s *Stream) Offer(name string, e *plan.Expr) *plan.Column {
	column := s.step.Column(name, e.Type, true)
	s.Define(column, e)
	if e.Kind == plan.Ref {
		s.step.copies[column] = e.Column
	}
	return column
}

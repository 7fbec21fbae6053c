package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A test that depends on a lookup can still move ahead of it, as a test of the key: a sift. The lookup stays where it
// is, with its rejects and its counts.

// at returns what an inlet of a loop can apply of a test, or nil. Rejects says that the test is true of the rows that a
// lookup rejects.
func (o *optimizer) at(test *plan.Expr, inlet *plan.Inlet, loop *plan.Loop, rejects bool) *plan.Expr {
	var keys []*plan.Expr
	var found []*plan.Column
	gate, columns, equal := loop.Gate, slices.Clip(inlet.Carry.Columns), equalKeys(inlet, loop)
	for _, key := range equal {
		columns = append(columns, key.Column)
	}
	test = equal.inline(test)
	if gate != nil {
		keys = inlet.Op.(*plan.Enqueue).Hash
		if gate.Part.Make.Name == "NewIndex" && !slices.ContainsFunc(keys, isImpure) {
			found = append(slices.Clip(gate.Taken.Columns), gate.Answer)
		}
	}
	comesLater := func(s *plan.Sifting) bool {
		phase := inlet.Phase
		return phase.OnlyRejects || !slices.Contains(slices.Concat(phase.Needs, phase.Follows), o.builderOf(s.Gate))
	}
	return loosened(test, func(part *plan.Expr) *plan.Expr {
		switch {
		case readsOnly(part, columns):
		case readsOnly(part, found):
			sifting := &plan.Sifting{Gate: gate, Passes: part, Rejects: rejects}
			part = &plan.Expr{Kind: plan.Sift, Type: expr.Bool, Args: keys, Value: sifting}
		default:
			return nil
		}
		if slices.ContainsFunc(siftingsOf(part), comesLater) {
			return nil
		}
		return part
	})
}

// equalKeys gives the keys of the other side of an inner join as those of an inlet's own side.
func equalKeys(inlet *plan.Inlet, loop *plan.Loop) definitions {
	if len(loop.Inlets) != 2 {
		return nil
	}
	equal, other := definitions{}, loop.Inlets[1-slices.Index(loop.Inlets, inlet)]
	for k, theirs := range other.Op.(*plan.Store).Hash {
		ours := inlet.Op.(*plan.Store).Hash[k]
		if ours.Kind != plan.Ref || theirs.Kind != plan.Ref || ours.Type.Kind == spec.Float { // whose zeros differ
			continue
		}
		for _, op := range other.Flow.Ops {
			let, defines := op.(*plan.Let)
			if defines && let.Value.Kind == plan.Ref && let.Value.Column == theirs.Column &&
				let.Value.Type == theirs.Type && slices.Contains(other.Carry.Columns, let.Column) {
				equal[let.Column] = ours
			}
		}
	}
	return equal
}

func isImpure(e *plan.Expr) bool { return !isPure(e) }

// siftingsOf returns those that an expression uses, each after those that it uses itself.
func siftingsOf(e *plan.Expr) (all []*plan.Sifting) {
	for _, arg := range e.Args {
		all = append(all, siftingsOf(arg)...)
	}
	if sifting, sifts := e.Value.(*plan.Sifting); sifts {
		all = append(append(all, siftingsOf(sifting.Passes)...), sifting)
	}
	return all
}

// builderOf returns the phase that builds the table of a gate.
func (o *optimizer) builderOf(gate *plan.Gate) *plan.Phase {
	return lists.Find(o.Plan.Phases, func(phase *plan.Phase) bool {
		return slices.ContainsFunc(phase.Outputs, func(output plan.Output) bool { return output.Part == gate.Part })
	})
}

// onlyIfDense returns a test whose sifts answer only where that takes next to no time, or nil if one of them never can.
func (m *moving) onlyIfDense(test *plan.Expr) *plan.Expr {
	if test.Has(func(e *plan.Expr) bool { return e.Kind == plan.Sift && !siftsByNumber(e) }) {
		return nil
	}
	return rewrite(test, func(e *plan.Expr) *plan.Expr {
		if e.Kind != plan.Sift {
			return nil
		}
		other, sifting := *e, e.Value.(*plan.Sifting)
		if m.dense[sifting] == nil {
			m.dense[sifting] = new(*sifting)
			m.dense[sifting].OnlyDense = true
		}
		other.Value = m.dense[sifting]
		return &other
	})
}

func siftsByNumber(sift *plan.Expr) bool { return len(sift.Args) == 1 && isInt64(sift.Args[0].Type) }

// provide gives a phase what it needs to evaluate an expression.
func (o *optimizer) provide(phase *plan.Phase, e *plan.Expr) {
	for _, sifting := range siftingsOf(e) {
		table := o.builderOf(sifting.Gate)
		phase.Needs, phase.Tables = lists.AppendNew(phase.Needs, table), lists.AppendNew(phase.Tables, table)
		phase.Siftings = lists.AppendNew(phase.Siftings, sifting)
	}
}

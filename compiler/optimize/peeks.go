package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// A test that depends on a lookup can still move ahead of a join, by looking the row up there as well: a peek. The
// lookup stays where it is, with its rejects and its counts.

func (d definitions) inlinePeeks(peeks []plan.Peek) []plan.Peek {
	return lists.Map(peeks, func(peek plan.Peek) plan.Peek {
		peek.Hash = lists.Map(peek.Hash, d.inline)
		return peek
	})
}

func columnsOf(gate *plan.Gate) []*plan.Column {
	return append([]*plan.Column{gate.Answer}, gate.Taken.Columns...)
}

// peekable returns the columns that can be had at an inlet, and the peeks that some of them take. An inlet that leads
// to a gate adds a peek of its own.
func (o *optimizer) peekable(wanted []plan.Peek, inlet *plan.Inlet, gate *plan.Gate) ([]*plan.Column, []plan.Peek) {
	columns := slices.Clip(inlet.Carry.Columns)
	var peeks []plan.Peek
	if gate != nil {
		peeks = append(peeks, plan.Peek{Gate: gate, Hash: inlet.Op.(*plan.Enqueue).Hash})
		columns = append(columns, columnsOf(gate)...)
	}
	for _, peek := range wanted {
		lacksKey := slices.ContainsFunc(peek.Hash, func(key *plan.Expr) bool {
			return !readsOnly(key, columns) || !isPure(key)
		})
		builtFirst := slices.Contains(inlet.Phase.Follows, o.builderOf(peek.Gate)) && !inlet.Phase.OnlyRejects
		if !lacksKey && (gate != nil || builtFirst) {
			peeks, columns = append(peeks, peek), append(columns, columnsOf(peek.Gate)...)
		}
	}
	return columns, peeks
}

// builderOf returns the phase that builds the table of a gate.
func (o *optimizer) builderOf(gate *plan.Gate) *plan.Phase {
	return o.Plan.Phases[slices.IndexFunc(o.Plan.Phases, func(phase *plan.Phase) bool {
		return slices.ContainsFunc(phase.Outputs, func(output plan.Output) bool { return output.Part == gate.Part })
	})]
}

// neededBy returns the peeks whose columns a test reads, itself or through the keys of later ones.
func neededBy(test *plan.Expr, peeks []plan.Peek) (needed []plan.Peek) {
	readers := []*plan.Expr{test}
	for _, peek := range slices.Backward(peeks) {
		columns := columnsOf(peek.Gate)
		gives := func(e *plan.Expr) bool { return e.Kind == plan.Ref && slices.Contains(columns, e.Column) }
		if slices.ContainsFunc(readers, func(e *plan.Expr) bool { return e.Has(gives) }) {
			needed, readers = slices.Insert(needed, 0, peek), append(readers, peek.Hash...)
		}
	}
	return needed
}

// peekFor adds the peeks of some tests to the flow of an inlet, and returns one test for all that have any.
func (o *optimizer) peekFor(tests []filterTest, inlet *plan.Inlet) *plan.Expr {
	answers := map[*plan.Gate]*plan.Column{}
	var passes []*plan.Expr
	for _, test := range tests {
		var answered []*plan.Expr
		for _, peek := range test.peeks {
			if answers[peek.Gate] == nil {
				peek.Answered = o.Column("peeked", expr.Bool, false)
				answers[peek.Gate], inlet.Flow.Ops = peek.Answered, append(inlet.Flow.Ops, &peek)
				phase, table := inlet.Phase, o.builderOf(peek.Gate)
				phase.Needs, phase.Tables = lists.AppendNew(phase.Needs, table), lists.AppendNew(phase.Tables, table)
			}
			answered = append(answered, answers[peek.Gate].Expr())
		}
		if answered != nil {
			passes = append(passes, expr.Or(expr.Not(expr.And(answered...)), test.Expr))
		}
	}
	return expr.And(passes...)
}

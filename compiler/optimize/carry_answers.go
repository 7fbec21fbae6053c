package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// carryAnswers makes the quick tests that a filter asks of a text before a join, and carries their answers through it.
// The text then stays behind, unless something else reads it. Such a test takes about as long as copying the text does.
func carryAnswers(o *optimizer) {
	carried := map[*plan.Column]bool{}
	for _, phase := range slices.Backward(o.Plan.Phases) {
		if _, joins := phase.Source.(*plan.Pairs); !joins {
			continue
		}
		for _, loop := range slices.Backward(phase.Loops) {
			ops, _ := trunk(loop.Body)
			a := &answering{
				sharing: newSharing(o), phase: phase, loop: loop, defined: definitionsIn(ops),
				answers: map[int]*plan.Column{}, asked: map[*plan.Column]int{},
			}
			for _, at := range ops {
				let, defines := at.Op.(*plan.Let)
				if filter, _ := asFilter(at.Op); filter != nil || defines && carried[let.Column] {
					e := expressionOf(at.Op)
					*e = rewrite(*e, a.answer)
				}
			}
			for _, column := range a.answers {
				carried[column] = true
			}
		}
	}
}

// mostAnswers is how many take about the room of one text.
const mostAnswers = 4

// answering is the state of the rule in one loop.
type answering struct {
	*sharing
	phase   *plan.Phase
	loop    *plan.Loop
	defined definitions
	// answers has the column of each test by its number, and asked counts those of each text.
	answers map[int]*plan.Column
	asked   map[*plan.Column]int
}

// answer returns what stands for a test that an inlet of the loop can make, or nil.
func (a *answering) answer(e *plan.Expr) *plan.Expr {
	if !isQuickTest(e) {
		return nil
	}
	test := a.defined.inline(e)
	if !isQuickTest(test) {
		return nil
	}
	text, number := test.Args[0].Column, a.number(test)
	if column := a.answers[number]; column != nil {
		return column.Expr()
	}
	at := slices.IndexFunc(a.loop.Inlets, func(inlet *plan.Inlet) bool {
		return slices.Contains(inlet.Carry.Columns, text)
	})
	if at < 0 || a.asked[text] == mostAnswers {
		return nil
	}
	inlet, column := a.loop.Inlets[at], a.Column(text.Name+" passes", test.Type, test.Nullable)
	a.answers[number] = column
	a.asked[text]++
	putBefore(inlet, &plan.Let{Column: column, Value: test})
	if inlet.Carry.Offered != nil {
		inlet.Carry.Offered = append(inlet.Carry.Offered, column)
	}
	if a.loop.Gate == nil {
		a.note(a.phase.Step, "carries the answers to a later filter's tests of %s", text.Name)
	}
	return column.Expr()
}

// isQuickTest reports whether an expression compares a column of texts with what is the same for all rows, or looks for
// that in it.
func isQuickTest(e *plan.Expr) bool {
	searches := e.Kind == plan.Call && slices.Contains([]string{"Contains", "StartsWith", "EndsWith"}, e.Func.Name)
	if !searches && e.Kind != plan.Compare && e.Kind != plan.In {
		return false
	}
	varies := func(arg *plan.Expr) bool { return arg.Kind != plan.Const && arg.Kind != plan.Shared }
	return e.Args[0].Kind == plan.Ref && e.Args[0].Type.Variable() && !slices.ContainsFunc(e.Args[1:], varies)
}

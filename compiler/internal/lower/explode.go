package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// afterExplode is what a stream knows of an explode earlier in its phase. Behind one, a block can hold a long text
// thousands of times, so no copy of it may be made for every row at once.
type afterExplode struct {
	exploded bool
	// texts holds the strings that have been computed since. A drain computes them again, so that they need not wait.
	texts []plan.Let
}

// Explode repeats each row for every piece of a text, and returns the piece and its index from 0.
func (s *Stream) Explode(text *plan.Expr, separator string) (piece, index *plan.Column) {
	piece, index = s.step.Column("piece", expr.String, false), s.step.Column("index", expr.Int, false)
	s.Do(&plan.Explode{Text: expr.Coalesce(text, expr.Text("")), Separator: separator, Piece: piece, Index: index})
	s.counter, s.exploded = noCounter, true
	s.Number()
	return piece, index
}

// noteText remembers a definition that a drain can repeat.
func (s *Stream) noteText(let plan.Let) {
	if s.exploded && let.Column.Type.Variable() && !let.Value.Fallible() && !let.Value.Has(needsLoop) {
		s.texts = append(slices.Clip(s.texts), let)
	}
}

// needsLoop reports whether an operation reads the source's cursor, or parses by a convention that the
// engine checks across rows.
func needsLoop(e *plan.Expr) bool {
	return e.Kind == plan.Cell || e.Kind == plan.Call && e.Func.Convention != ""
}

// deliver appends an operator that gives the rows to a target.
func (s *Stream) deliver(op plan.Op) {
	if !s.exploded {
		s.Do(op)
		return
	}
	body := &plan.Flow{Step: s.step.Index}
	for _, let := range s.texts {
		body.Ops = append(body.Ops, &let)
	}
	body.Ops = append(body.Ops, op)
	s.Do(&plan.Drain{Body: body})
}

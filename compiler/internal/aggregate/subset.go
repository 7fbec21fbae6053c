package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// subset is the rows of each group that the functions now being compiled cover.
type subset struct {
	// only is the condition on a row; nil for all of them.
	only *plan.Expr
	// count counts those rows, once a function has asked for it.
	count *plan.Expr
	// shared holds the argument of each call in the first subset. So many calls have been made in this one.
	shared []*plan.Expr
	calls  int
}

// Only makes the functions to come cover just the rows that pass a condition, which compares a column with a
// constant. With nil they cover all again. Each subset must make the same calls, which then share their arguments.
func (a *Set) Only(condition *plan.Expr) {
	a.subset = subset{only: condition, shared: a.shared}
	clear(a.totals)
	if condition != nil {
		a.argument(condition.Args[0])
		a.grouping.Sparse = true
	}
}

// share returns an argument so that it is worked out once in a row, and has its fault once.
func (a *Set) share(x *plan.Expr) *plan.Expr {
	if a.calls == len(a.shared) {
		a.shared = append(a.shared, a.column(x).Expr())
	}
	a.calls++
	return a.shared[a.calls-1]
}

// restrict adds the subset's condition to that of an update. Either may be nil.
func (a *Set) restrict(when *plan.Expr) *plan.Expr {
	if when == nil {
		return a.only
	}
	return both(a.only, when)
}

// masked returns null for the rows outside the subset.
func (a *Set) masked(x *plan.Expr) *plan.Expr { return expr.If(a.only, x, expr.Null(x.Type)) }

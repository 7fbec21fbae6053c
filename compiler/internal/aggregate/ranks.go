package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Rank compiles a call of rank or dense_rank, for rows that come in an order.
func (a *Set) Rank(call *expr.Call, order []lower.SortKey) *plan.Expr {
	if !a.step.Options.Has("order_by") {
		call.Errorf(diag.MissingKey, "%s has nothing to rank the rows by", call.Name).
			Fixf("add order_by to the window; to number the rows as they come, write row_number()")
		return nil
	}
	if a.newPeers == nil {
		a.newPeers = a.differs(order)
	}
	rank, next := a.state(call.Name, expr.Int, false), a.Count()
	if call.Name == "dense_rank" {
		next = expr.Infix(rank, "+", expr.Number(1))
	}
	a.update(rank, a.newPeers, next)
	return rank
}

// differs returns a state that says whether a row is the first of its group, or sorts after the one before it.
func (a *Set) differs(order []lower.SortKey) *plan.Expr {
	differs := a.state("differs", expr.Bool, false)
	a.update(differs, nil, a.step.Relate(a.Count(), "==", expr.Number(1)))
	for _, key := range order {
		x := key.Column.Expr()
		if key.IgnoreCase {
			x = a.step.Lower(x)
		}
		x = a.argument(x)
		before := a.state("last "+key.Column.Name, x.Type, x.Nullable)
		a.update(differs, nil, expr.Or(differs, expr.Not(a.step.Same(x, before))))
		a.update(before, nil, x)
	}
	return differs
}

// mostTiles bounds the argument of ntile.
const mostTiles = 1_000_000_000

// Ntile compiles a call of ntile. Totals is the set that covers the whole group.
func (a *Set) Ntile(call *expr.Call, totals *Set) *plan.Expr {
	tiles, ok := call.IntArg(0, 1, mostTiles)
	if !ok {
		return nil
	}
	return a.step.Call(value.Ntile, expr.Int, a.Count(), totals.Count(), expr.Number(int64(tiles)))
}

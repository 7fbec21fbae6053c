package steps

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/aggregate"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

func window(s *lower.Step, in *lower.Stream) *lower.Stream {
	keys, _ := keysBy(s, in, "each copy would see only part of a group")
	checkTotals(s, false)
	order, _ := in.SortKeys(s.Options.Get("order_by"))

	key := lower.Columns(keys)
	w := &windowScope{
		in: in, row: in.Row, order: order, diags: s.Diags,
		totals: aggregate.New(s, in, key), behind: aggregate.New(s, in, key), ahead: aggregate.New(s, in, key),
	}
	w.row.Fields = slices.Clone(in.Fields)
	define := s.Compute(&w.row, s.Options.Get("compute"), w)
	for _, set := range []*aggregate.Set{w.totals, w.behind, w.ahead} {
		set.DefineArguments()
	}
	w.run(key)
	in.StartSource() // so that later merges do not depend on which functions the window has
	in.Row = w.row
	define(in)
	return in
}

// run takes the rows through their groups: forward, and backward for a lead. It ends with the rows as they came.
func (w *windowScope) run(key []*plan.Column) {
	sortsTotals := len(w.order) > 0 && w.totals.IsOrdered()
	forward, backward := sortsTotals || !w.behind.IsEmpty(), !w.ahead.IsEmpty()
	var takeTotals func()
	if !sortsTotals {
		takeTotals = w.totals.Totals(w.in)
	}
	if forward || backward {
		window := w.in.Window()
		if forward {
			pass := window.Pass(key, w.order, false)
			if sortsTotals {
				takeTotals = w.totals.Totals(pass.Split())
			}
			w.behind.Slide(pass)
		}
		if backward {
			w.ahead.Slide(window.Pass(key, w.order, true))
		}
		window.Rejoin()
	}
	takeTotals()
}

// windowScope lets an entry see those before it, and the argument of a window function see the rows as they came.
type windowScope struct {
	in    *lower.Stream
	row   lower.Row
	order []lower.SortKey
	diags *diag.List
	// totals covers a whole group, behind its rows so far, and ahead those to come.
	totals, behind, ahead *aggregate.Set
}

func (w *windowScope) HasField(name string) bool { return w.row.HasField(name) }

func (w *windowScope) Meant(name string) string { return w.in.Meant(name) }

func (w *windowScope) Field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic) {
	field, unknown := w.row.Find(name, pos, w.diags)
	return field.Expr(), unknown
}

func (w *windowScope) Call(call *expr.Call) (*plan.Expr, bool) {
	rows := windowArguments{w.in, w}
	switch call.Name {
	case "row_number":
		return w.behind.Count(), true
	case "rank", "dense_rank":
		return w.behind.Rank(call, w.order), true
	case "ntile":
		return w.behind.Ntile(call, w.totals), true
	case "lag":
		return w.behind.Lag(call, rows), true
	case "lead":
		return w.ahead.Lag(call, rows), true
	case "moving_sum", "moving_avg":
		return w.behind.Moving(call, rows), true
	}
	if name, running := strings.CutPrefix(call.Name, "running_"); running {
		return w.behind.Aggregate(name, call, rows)
	}
	if e, handled := w.totals.Aggregate(call.Name, call, rows); handled {
		return e, true
	}
	return w.in.Call(call)
}

// windowArguments is the scope inside a window function.
type windowArguments struct {
	*lower.Stream
	window *windowScope
}

func (a windowArguments) Field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic) {
	e, unknown := a.Stream.Field(name, pos)
	at := lower.IndexOf(a.window.row.Fields, name)
	switch {
	case at < 0:
	case unknown != nil:
		unknown.Code = diag.BadExpression
		unknown.Message = "a window function cannot use \"" + name + "\", which this same step computes"
		unknown.Fixf("compute it in a step before this one")
	case a.window.row.Fields[at].Column != a.Fields[at].Column:
		a.window.diags.Errorf(pos, diag.BadExpression,
			"a window function would see %q as it was before this step replaced it", name).
			Fixf("for the new value, replace it in a step before this one; " +
				"for the old, move this entry above the one that replaces it")
	}
	return e, unknown
}

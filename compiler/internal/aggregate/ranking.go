package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A rank is held exactly, in millionths, which lets a percentage have four decimal places.
const (
	percentScale = 4
	wholeRank    = 1_000_000
)

// weightDigits widens the type of a percentile of decimals. Tables and Parquet files are made with that type.
const weightDigits = 20

// percentile finds the two values on either side of a rank. It takes a count and a sort, since those can spill,
// and a list of each group's values could not.
type percentile struct {
	function   string
	value      *plan.Column
	millionths int64
	// The results are null for a group without values. Beyond is how far the rank lies past low, in millionths.
	low, high, beyond *plan.Column
}

func (p *percentile) results() []*plan.Column { return []*plan.Column{p.low, p.high, p.beyond} }

func (a *Set) percentile(x *plan.Expr, call *expr.Call) *plan.Expr {
	b := a.step.Builder
	p := &percentile{
		function: call.Name, value: a.column(x), millionths: wholeRank / 2,
		low: b.Column("low", x.Type, true), high: b.Column("high", x.Type, true),
		beyond: b.Column("beyond", expr.Int, true),
	}
	if call.Len() > 1 {
		percent, ok := call.NumberArg(1, 0, 100, false)
		if !ok {
			return nil
		}
		percent = b.Coerce(percent, expr.Decimal(3+percentScale, percentScale))
		if percent.Kind != plan.Const {
			call.Errorf(diag.TypeMismatch, "the percentage has more than %d decimal places", percentScale).
				Fixf("round it")
			return nil
		}
		p.millionths = percent.Value.(int64)
	}
	a.rankings = append(a.rankings, p)
	if p.function == "percentile_disc" {
		return p.low.Expr()
	}
	return p.interpolate(b)
}

func (p *percentile) interpolate(b *expr.Builder) *plan.Expr {
	low, high, beyond := p.low.Expr(), expr.Coalesce(p.high.Expr(), p.low.Expr()), p.beyond.Expr()
	if of := low.Type; of.Kind == spec.Decimal {
		scale := max(expr.MinQuotientScale, of.Scale)
		t := expr.Decimal(of.Precision+weightDigits+scale-of.Scale, scale)
		whole, shift := expr.Number(wholeRank), expr.Labelled("shift", t.Scale-of.Scale)
		return silent(b.Call(value.Interpolate, t, b.Widen(low), b.Widen(high), beyond, whole, shift))
	}
	share := expr.Infix(b.Call(value.IntToFloat, expr.Float, beyond), "/", float(wholeRank))
	return b.Call(value.InterpolateFloat, expr.Float, b.Coerce(low, expr.Float), b.Coerce(high, expr.Float), share)
}

// position returns how far the percentile lies past the lowest of so many values, in millionths of a rank.
func (p *percentile) position(b *expr.Builder, count *plan.Expr) *plan.Expr {
	share, whole, one := expr.Number(p.millionths), expr.Number(wholeRank), expr.Number(1)
	var rank *plan.Expr
	switch p.function {
	case "percentile_exc":
		rank = expr.Infix(expr.Infix(count, "+", one), "*", share)
	case "percentile_disc":
		roundedUp := expr.Infix(expr.Infix(expr.Infix(count, "*", share), "+", expr.Number(wholeRank-1)), "/", whole)
		rank = expr.Infix(roundedUp, "*", whole)
	default:
		return expr.Infix(expr.Infix(count, "-", one), "*", share)
	}
	last := expr.Infix(count, "*", whole)
	clamped := expr.If(b.Relate(rank, "<", whole), whole, expr.If(b.Relate(rank, ">", last), last, rank))
	return expr.Infix(clamped, "-", whole)
}

func (p *percentile) rank(step *lower.Step, rows *lower.Stream, key []*plan.Column) *lower.Stream {
	b := step.Builder
	rows.Divert(expr.IsNull(p.value.Expr()))
	counting := New(step, rows, key)
	count := counting.Count()
	counting.Totals()
	rows.Sort(lower.Ascending(p.value))

	picking := New(step, rows, key)
	rank := picking.argument(p.position(b, count))
	x, whole := picking.argument(p.value.Expr()), expr.Number(wholeRank)
	past := expr.Infix(picking.Count(), "-", expr.Infix(rank, "/", whole)) // 1 at the row just below the rank
	isLow, isHigh := b.Relate(past, "==", expr.Number(1)), b.Relate(past, "==", expr.Number(2))
	picking.grouping.State = append(picking.grouping.State, p.results()...)
	picking.update(p.low.Expr(), isLow, x)
	picking.update(p.beyond.Expr(), isLow, expr.Infix(rank, "%", whole))
	picking.update(p.high.Expr(), isHigh, x)
	return picking.Group()
}

// sortedList joins the different values of a group in ascending order.
type sortedList struct {
	value, list *plan.Column
	separator   string
}

func (l *sortedList) results() []*plan.Column { return []*plan.Column{l.list} }

func (l *sortedList) rank(step *lower.Step, rows *lower.Stream, key []*plan.Column) *lower.Stream {
	rows.Sort(lower.Ascending(l.value))
	joining := New(step, rows, key)
	joining.join(l.list.Expr(), l.value.Expr(), l.separator, true)
	return joining.Group()
}

package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func (a *Set) sum(x *plan.Expr) *plan.Expr { return a.finishSum(a.total(x), x.Type) }

func (a *Set) avg(x *plan.Expr) *plan.Expr {
	x = a.argument(x)
	return a.mean(a.total(x), a.countIf(whenPresent(x)), x.Type)
}

func sumType(t spec.Type) spec.Type {
	if t == expr.Float {
		return t
	}
	return expr.Decimal(spec.MaxDigits, t.Scale)
}

// runningSum has not been checked for overflow. Its value is null until it has had one to add.
type runningSum struct {
	value *plan.Expr
	// carries counts the times that the sum has wrapped around, which only one of wide decimals can.
	carries *plan.Expr
}

func (a *Set) total(x *plan.Expr) runningSum {
	b := a.step.Builder
	x = a.argument(x)
	sum := runningSum{a.state(x.Column.Name+" sum", sumType(x.Type), true), expr.Number(0)}
	before, when := expr.Present(sum.value), whenPresent(x)
	if x.Type == expr.Float { // it has no merge, since floats that are added in another order round differently
		a.ordered = true
		a.update(sum.value, when, expr.Infix(before, "+", expr.Present(x)))
		return sum
	}

	later := a.later(sum.value)
	if x.Type.Wide() {
		sum.carries = a.state(x.Column.Name+" carries", expr.Int, false)
		carried := func(addend *plan.Expr) *plan.Expr {
			return expr.Infix(sum.carries, "+", b.Call(value.Carry, expr.Int, before, expr.Present(addend)))
		}
		a.update(sum.carries, when, carried(x))
		a.merge(sum.carries, whenPresent(later), expr.Infix(carried(later), "+", a.later(sum.carries)))
	}
	a.update(sum.value, when, b.Call(value.Add128, before.Type, before, b.Widen(expr.Present(x))))
	a.merge(sum.value, whenPresent(later), b.Call(value.Add128, before.Type, before, expr.Present(later)))
	return sum
}

// finishSum checks that a sum of values of a type fits its result.
func (a *Set) finishSum(sum runningSum, of spec.Type) *plan.Expr {
	b := a.step.Builder
	switch {
	case of == expr.Float:
		return silent(b.Call(value.AddFloat, of, sum.value, float(0)))
	case of == expr.Int:
		return b.Call(value.WideToInt, of, sum.value)
	case of.Wide():
		return silent(b.Call(value.FitSum, sum.value.Type, sum.value, sum.carries))
	}
	return sum.value
}

// mean divides a sum, which is null if the count is 0.
func (a *Set) mean(sum runningSum, count *plan.Expr, of spec.Type) *plan.Expr {
	b, total := a.step.Builder, sum.value
	switch of.Kind {
	case spec.Decimal:
		t := expr.Decimal(spec.MaxDigits, max(expr.MinQuotientScale, of.Scale))
		return silent(b.Call(value.Mean, t, total, sum.carries, count, expr.Labelled("shift", t.Scale-of.Scale)))
	case spec.Float:
		total = a.finishSum(sum, of)
	}
	return expr.Infix(b.Coerce(total, expr.Float), "/", b.Coerce(count, expr.Float))
}

// silent keeps the operands of a call, which are our own state, out of its fault.
func silent(call *plan.Expr) *plan.Expr {
	call.Silent = true
	return call
}

func float(v float64) *plan.Expr { return &plan.Expr{Kind: plan.Const, Type: expr.Float, Value: v} }

// stddev follows Welford's method, which stays accurate where the values are large and close together.
func (a *Set) stddev(x *plan.Expr, call *expr.Call) *plan.Expr {
	b, freedomLost := a.step.Builder, float(1)
	if call.Name == "stddev_pop" {
		freedomLost = float(0)
	}
	x, a.ordered = a.centred(x), true
	count, mean := a.state("count", expr.Float, false), a.state("mean", expr.Float, false)
	squares := a.state("squares", expr.Float, false)
	when, deviation := whenPresent(x), expr.Infix(expr.Present(x), "-", mean)
	weight := expr.Infix(expr.Infix(count, "-", float(1)), "/", count)
	a.update(count, when, expr.Infix(count, "+", float(1)))
	a.update(squares, when, expr.Infix(squares, "+", expr.Infix(expr.Infix(deviation, "*", weight), "*", deviation)))
	a.update(mean, when, expr.Infix(mean, "+", expr.Infix(deviation, "/", count)))

	variance := silent(b.Call(value.DivFloat, expr.Float, squares, expr.Infix(count, "-", freedomLost)))
	return expr.If(b.Relate(count, ">", freedomLost), b.Call(value.Sqrt, expr.Float, variance), expr.Null(expr.Float))
}

// centred returns values as floats with the same spread. Ints and decimals that are large are measured from the
// group's first, since floats could not tell them apart as they are.
func (a *Set) centred(x *plan.Expr) *plan.Expr {
	b := a.step.Builder
	if x.Type == expr.Float {
		return a.argument(x)
	}
	x = a.argument(x)
	first, distance := a.First(x), a.state("distance", expr.Float, x.Nullable)
	a.update(distance, nil, b.Call(value.Centred, expr.Float, b.Widen(x), b.Widen(expr.Present(first)),
		expr.Labelled("scale", x.Type.Scale)))
	return distance
}

// maxFrameRows is the most rows that a window function may remember.
const maxFrameRows = 100_000

// Lag compiles a call of lag, or of lead for rows that are taken backward.
func (a *Set) Lag(call *expr.Call, rows expr.Scope) *plan.Expr {
	x, distance, ok := call.Arg(0, rows), 1, true
	if call.Len() > 1 {
		distance, ok = call.IntArg(1, 1, maxFrameRows)
	}
	if x == nil || !ok {
		return nil
	}
	x = a.column(expr.Blame(x, call.Subject())).Expr()
	frame := plan.Frame{Value: x, Rows: distance, Result: a.step.Column(call.Name, x.Type, true)}
	a.frames = append(a.frames, frame)
	return frame.Result.Expr()
}

// Moving compiles a call of moving_sum or moving_avg.
func (a *Set) Moving(call *expr.Call, rows expr.Scope) *plan.Expr {
	x := call.Arg(0, rows)
	size, ok := call.IntArg(1, 1, maxFrameRows)
	if x == nil || !isNumber(call, x) || !ok {
		return nil
	}
	b := a.step.Builder
	frame := plan.Frame{
		Value: a.column(expr.Blame(x, call.Subject())).Expr(), Rows: size,
		Result: b.Column("movingSum", sumType(x.Type), false), Count: b.Column("movingCount", expr.Int, false),
	}
	hasValues := b.Relate(frame.Count.Expr(), ">", expr.Number(0))
	total := runningSum{value: expr.If(hasValues, frame.Result.Expr(), expr.Null(frame.Result.Type))}
	if x.Type != expr.Float {
		frame.Value, frame.Carries = b.Widen(frame.Value), b.Column("movingCarries", expr.Int, false)
		total.carries = frame.Carries.Expr()
	}
	a.frames = append(a.frames, frame)
	if call.Name == "moving_avg" {
		return a.mean(total, frame.Count.Expr(), x.Type)
	}
	return a.finishSum(total, x.Type)
}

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

package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/internal/expr"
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

// mostUncarried is the most digits of decimals whose sum cannot wrap around: that would take over 10^14 rows.
const mostUncarried = 24

// runningSum has not been checked for overflow. Its value is null until it has had one to add.
type runningSum struct {
	value *plan.Expr
	// carries counts the times that the sum has wrapped around, which only one of very wide decimals can.
	carries *plan.Expr
}

// total returns the sum of some values. A sum and a mean of one field share it.
func (a *Set) total(x *plan.Expr) runningSum {
	x = a.argument(x)
	if _, has := a.totals[x.Column]; !has {
		a.totals[x.Column] = a.newTotal(x)
	}
	return a.totals[x.Column]
}

func (a *Set) newTotal(x *plan.Expr) runningSum {
	b := a.step.Builder
	sum := runningSum{a.state(x.Column.Name+" sum", sumType(x.Type), true), expr.Number(0)}
	before, when := expr.Present(sum.value), whenPresent(x)
	if x.Type == expr.Float { // it has no merge, since floats that are added in another order round differently
		a.ordered = true
		a.update(sum.value, when, expr.Infix(before, "+", expr.Present(x)))
		return sum
	}

	later := a.later(sum.value)
	if x.Type.Precision > mostUncarried {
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

package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/internal/plan"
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

// total returns the running sum, which has not been checked for overflow. It is null until it has a value.
func (a *Set) total(x *plan.Expr) *plan.Expr {
	b := a.step.Builder
	x = a.argument(x)
	total := a.state(x.Column.Name+" sum", sumType(x.Type), true)
	before, addend := expr.Present(total), expr.Present(x)
	switch {
	case x.Type == expr.Float:
		a.update(total, whenPresent(x), expr.Infix(before, "+", addend))
	case x.Type.Wide():
		a.update(total, whenPresent(x), b.Call(value.Accumulate, total.Type, before, addend))
	default: // 128 bits hold the sum of 2^63 values of 64
		a.update(total, whenPresent(x), b.Call(value.Add128, total.Type, before, b.Widen(addend)))
	}
	if x.Type != expr.Float { // floats that are added in another order round differently
		a.merge(total, func(later *plan.Expr) (when, sum *plan.Expr) {
			return whenPresent(later), b.Call(value.Accumulate, total.Type, before, expr.Present(later))
		})
	}
	return total
}

// finishSum checks that a sum of values of a type fits its result.
func (a *Set) finishSum(total *plan.Expr, of spec.Type) *plan.Expr {
	b := a.step.Builder
	switch {
	case of == expr.Float:
		return silent(b.Call(value.AddFloat, of, total, float(0)))
	case of == expr.Int:
		return b.Call(value.WideToInt, of, total)
	case of.Wide():
		return silent(b.Call(value.FitDigits, total.Type, total, expr.Setting(spec.MaxDigits)))
	}
	return total
}

// mean divides a sum, which is null if the count is 0.
func (a *Set) mean(total, count *plan.Expr, of spec.Type) *plan.Expr {
	b := a.step.Builder
	if of.Kind == spec.Decimal {
		return b.Divide(a.finishSum(total, of), count)
	}
	if of == expr.Float {
		total = a.finishSum(total, of)
	}
	return expr.Infix(b.Coerce(total, expr.Float), "/", b.Coerce(count, expr.Float))
}

func silent(call *plan.Expr) *plan.Expr {
	call.Silent = true
	return call
}

func float(v float64) *plan.Expr { return &plan.Expr{Kind: plan.Const, Type: expr.Float, Value: v} }

// stddev follows Welford's method, which stays accurate where the values are large and close together.
func (a *Set) stddev(x *plan.Expr, freedomLost float64) *plan.Expr {
	b := a.step.Builder
	x = a.argument(b.Coerce(x, expr.Float))
	count, mean, squares := a.state("count", expr.Float, false), a.state("mean", expr.Float, false), a.state("squares", expr.Float, false)
	when, deviation := whenPresent(x), expr.Infix(expr.Present(x), "-", mean)
	weight := expr.Infix(expr.Infix(count, "-", float(1)), "/", count)
	a.update(count, when, expr.Infix(count, "+", float(1)))
	a.update(squares, when, expr.Infix(squares, "+", expr.Infix(expr.Infix(deviation, "*", weight), "*", deviation)))
	a.update(mean, when, expr.Infix(mean, "+", expr.Infix(deviation, "/", count)))

	variance := silent(b.Call(value.DivFloat, expr.Float, squares, expr.Infix(count, "-", float(freedomLost))))
	return expr.If(b.Relate(count, ">", float(freedomLost)), b.Call(value.Sqrt, expr.Float, variance), expr.Null(expr.Float))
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
	frame := plan.Frame{Value: a.column(expr.Blame(x, call.Subject())).Expr(), Rows: distance, Result: a.step.Column(call.Name, x.Type, true)}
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
	if x.Type != expr.Float {
		frame.Value = b.Widen(frame.Value)
	}
	a.frames = append(a.frames, frame)
	total := expr.If(b.Relate(frame.Count.Expr(), ">", expr.Number(0)), frame.Result.Expr(), expr.Null(frame.Result.Type))
	if call.Name == "moving_avg" {
		return a.mean(total, frame.Count.Expr(), x.Type)
	}
	return a.finishSum(total, x.Type)
}

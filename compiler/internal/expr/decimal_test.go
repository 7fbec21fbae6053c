package expr_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// The compiler leaves out checks and picks 64-bit functions by the digits that a type can have. If it counts them
// wrongly, a value wraps around in silence. So these tests evaluate plans at the edges of drawn types.

var decimalFunctions = []any{
	value.Add64, value.Add128, value.AddWide, value.Sub64, value.Sub128, value.SubWide, value.Mul64, value.Mul128,
	value.MulWiden, value.MulWide, value.DivWide, value.ModWide, value.Neg64, value.Neg128, value.Widen, value.Narrow,
	value.ScaleUp, value.ScaleDownExact, value.FitDigits, value.Compare128, value.CompareScaled, value.RoundWide,
	value.FloorWide,
}

// evaluate returns the Go value of an expression over decimals; nil for a fault.
func evaluate(t *testing.T, e *plan.Expr, row map[*plan.Column]any) any {
	t.Helper()
	var args []reflect.Value
	for _, arg := range e.Args {
		v := evaluate(t, arg, row)
		if v == nil {
			return nil
		}
		args = append(args, reflect.ValueOf(v))
	}
	switch e.Kind {
	case plan.Const, plan.Setting:
		if labelled, ok := e.Value.(plan.Labelled); ok {
			return labelled.Value
		}
		return e.Value
	case plan.Ref:
		return row[e.Column]
	case plan.Compare:
		if e.Symbol == "<" {
			return args[0].Int() < args[1].Int()
		}
		return args[0].Interface() == args[1].Interface()
	}
	for _, function := range decimalFunctions {
		if e.Kind == plan.Call && expr.Invoke(function).Name == e.Func.Name {
			results := reflect.ValueOf(function).Call(args)
			if len(results) == 2 && !results[1].IsZero() {
				return nil
			}
			return results[0].Interface()
		}
	}
	t.Fatalf("cannot evaluate %s", show(e))
	return nil
}

func power(n int) *big.Rat {
	r, _ := new(big.Rat).SetString(fmt.Sprint("1e", n))
	return r
}

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func add(x, y *big.Rat) *big.Rat { return new(big.Rat).Add(x, y) }
func mul(x, y *big.Rat) *big.Rat { return new(big.Rat).Mul(x, y) }
func abs(x *big.Rat) *big.Rat    { return new(big.Rat).Abs(x) }

// rounded takes ties away from zero, or else to the even digit.
func rounded(r *big.Rat, places int, toEven bool) *big.Rat {
	raised := add(mul(abs(r), power(places)), big.NewRat(1, 2))
	whole := floor(raised)
	if toEven && raised.IsInt() && whole.Num().Bit(0) == 1 {
		whole = add(whole, big.NewRat(-1, 1))
	}
	return mul(mul(whole, power(-places)), big.NewRat(int64(r.Sign()), 1))
}

func fits(r *big.Rat, t spec.Type) bool {
	return mul(r, power(t.Scale)).IsInt() && abs(r).Cmp(power(t.Precision-t.Scale)) < 0
}

func drawDecimal(random *rand.Rand) spec.Type {
	precision := []int{1, 2, 9, 10, 17, 18, 19, 20, 37, 38}[random.IntN(10)]
	return expr.Decimal(precision, []int{0, 1, precision / 2, precision}[random.IntN(4)])
}

func drawValue(random *rand.Rand, t spec.Type) *big.Rat {
	digits := []string{strings.Repeat("9", t.Precision), "5" + strings.Repeat("0", t.Precision-1), "1", "5", "0"}
	r, _ := new(big.Rat).SetString(fmt.Sprint([]string{"", "-"}[random.IntN(2)], digits[random.IntN(5)], "e", -t.Scale))
	return r
}

func TestDecimalsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 250 {
		tx, ty, to, places := drawDecimal(random), drawDecimal(random), drawDecimal(random), random.IntN(24)-4
		s := newScope(t, fmt.Sprintf("x:%s y:%s", tx, ty))
		sources := []string{
			"x + y", "x - y", "x * y", "x / y", "-x", "x < y", "x == y", fmt.Sprintf("round(x, %d)", places),
			fmt.Sprintf("floor(x, %d)", places), fmt.Sprintf("decimal(x, %d, %d)", to.Precision, to.Scale), "x * 100",
		}
		compiled := make([]*plan.Expr, len(sources))
		for i, source := range sources {
			if source != "x * y" || tx.Scale+ty.Scale <= spec.MaxDigits {
				compiled[i] = s.mustCompile(t, source)
			}
		}
		for range 12 {
			x, y := drawValue(random, tx), drawValue(random, ty)
			row := map[*plan.Column]any{}
			for name, r := range map[string]*big.Rat{"x": x, "y": y} {
				column := s.fields[name]
				constant, err := s.Constant(r.FloatString(column.Type.Scale), column.Type)
				if err != nil {
					t.Fatal(err)
				}
				row[column] = constant.Value
			}
			var quotient *big.Rat
			if y.Sign() != 0 {
				quotient = rounded(new(big.Rat).Quo(x, y), max(6, tx.Scale, ty.Scale), true)
			}
			for i, want := range []any{
				add(x, y), new(big.Rat).Sub(x, y), mul(x, y), quotient, new(big.Rat).Neg(x),
				x.Cmp(y) < 0, x.Cmp(y) == 0,
				rounded(x, places, false), mul(floor(mul(x, power(places))), power(-places)), x, mul(x, power(2)),
			} {
				if e := compiled[i]; e != nil && !isRight(e, evaluate(t, e, row), want, x, y) {
					t.Fatalf("%s of %s %s and %s %s is the %s %v, want %v\n%s",
						sources[i], tx, x, ty, y, e.Type, evaluate(t, e, row), want, show(e))
				}
			}
		}
	}
}

// isRight wants a fault exactly where there is no result that fits the type. A sum may also fail if an operand does
// not fit, which takes a type that has reached the limit of digits.
func isRight(e *plan.Expr, got, want any, x, y *big.Rat) bool {
	exact, isNumber := want.(*big.Rat)
	switch {
	case !isNumber:
		return got == want
	case exact == nil || !fits(exact, e.Type):
		return got == nil && e.Fallible()
	case got == nil:
		return (e.Symbol == " + " || e.Symbol == " - ") && (!fits(x, e.Type) || !fits(y, e.Type))
	}
	wide, isWide := got.(value.Int128)
	if !isWide {
		wide = value.Widen(got.(int64))
	}
	return isWide == e.Type.Wide() &&
		string(value.AppendWide(nil, wide, e.Type.Scale)) == exact.FloatString(e.Type.Scale)
}

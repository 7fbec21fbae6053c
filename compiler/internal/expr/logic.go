package expr

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Not negates a bool.
func Not(x *plan.Expr) *plan.Expr {
	switch x.Kind {
	case plan.Not:
		return x.Args[0]
	case plan.Const:
		return Truth(!x.Value.(bool))
	}
	return node(plan.Not, Bool, x)
}

// And is true when all of its arguments are.
func And(xs ...*plan.Expr) *plan.Expr { return connect(plan.And, true, xs) }

// Or is true when one of its arguments is.
func Or(xs ...*plan.Expr) *plan.Expr { return connect(plan.Or, false, xs) }

func connect(kind plan.ExprKind, neutral bool, xs []*plan.Expr) *plan.Expr {
	var result *plan.Expr
	for _, x := range xs {
		switch {
		case IsConst(x, neutral):
		case result == nil:
			result = x
		default:
			result = node(kind, Bool, result, x)
		}
	}
	if result == nil {
		return Truth(neutral)
	}
	return result
}

// IsConst reports whether x is the given bool constant.
func IsConst(x *plan.Expr, v bool) bool { return x.Kind == plan.Const && x.Value == v }

// IsNull tests for null.
func IsNull(x *plan.Expr) *plan.Expr {
	if !x.Nullable && !x.Fallible() {
		return Truth(false)
	}
	return &plan.Expr{Kind: plan.IsNull, Type: Bool, Args: []*plan.Expr{x}}
}

// IsTrue makes a null false.
func IsTrue(x *plan.Expr) *plan.Expr {
	if !x.Nullable {
		return x
	}
	return &plan.Expr{Kind: plan.IsTrue, Type: Bool, Args: []*plan.Expr{x}}
}

// If chooses between two values of one type. A null condition chooses the second.
func If(condition, then, otherwise *plan.Expr) *plan.Expr {
	if IsConst(condition, true) {
		return then
	}
	if IsConst(condition, false) {
		return otherwise
	}
	e := node(plan.If, then.Type, condition, then, otherwise)
	e.Nullable = then.Nullable || otherwise.Nullable
	return e
}

// Coalesce gives the first of two values of one type that is not null.
func Coalesce(x, fallback *plan.Expr) *plan.Expr {
	if !x.Nullable {
		return x
	}
	e := node(plan.Coalesce, x.Type, x, fallback)
	e.Nullable = fallback.Nullable
	return e
}

// Relate compares two values of one type. Compare takes any two.
func (b *Builder) Relate(x *plan.Expr, symbol string, y *plan.Expr) *plan.Expr {
	if ordering := symbol != "==" && symbol != "!="; ordering && x.Type.Wide() {
		x, y = b.Call(value.Compare128, Int, x, y), Number(0)
	} else if ordering && x.Type == Bool {
		x, y = b.Call(value.BoolToInt, Int, x), b.Call(value.BoolToInt, Int, y)
	}
	e := node(plan.Compare, Bool, x, y)
	e.Symbol = symbol
	return e
}

// Compare compares any two values that have a type in common. Numbers are compared exactly, and never fail.
func (b *Builder) Compare(x *plan.Expr, symbol string, y *plan.Expr) (*plan.Expr, error) {
	switch {
	case !exceedCommon(x, y):
	case x.Type == Float:
		return b.Relate(Number(0), symbol, b.order(y, x)), nil
	default:
		return b.Relate(b.order(x, y), symbol, Number(0)), nil
	}
	both, err := b.Unify(x, y)
	if err != nil {
		return nil, err
	}
	return b.Relate(both[0], symbol, both[1]), nil
}

// exceedCommon reports whether two numbers may not both fit the type that they have in common.
func exceedCommon(x, y *plan.Expr) bool {
	if x.Type == Float {
		x, y = y, x
	}
	switch {
	case !exact(x.Type) || x.Type == y.Type:
		return false
	case y.Type == Float:
		return digitsOf(x).Precision > value.FloatDigits
	}
	return exact(y.Type) && commonDigits(digitsOf(x), digitsOf(y)) > spec.MaxDigits
}

// order gives -1, 0 or 1 as an int or a decimal is below, equal to or above another number.
func (b *Builder) order(x, y *plan.Expr) *plan.Expr {
	switch {
	case y.Type != Float:
		return b.Call(value.CompareScaled, Int, b.Widen(x), b.Widen(y), Labelled("scale", x.Type.Scale),
			Labelled("scale", y.Type.Scale))
	case x.Type == Int:
		return b.Call(value.CompareIntFloat, Int, x, y)
	}
	return b.Call(value.CompareWideFloat, Int, b.Widen(x), Labelled("scale", x.Type.Scale), y)
}

// comparands returns values in a form in which Compare takes any two: of one type, unless a number may not fit it.
func (b *Builder) comparands(xs ...*plan.Expr) ([]*plan.Expr, error) {
	all, err := b.Unify(xs...)
	if err != nil {
		return nil, err
	}
	t := all[0].Type
	if !slices.ContainsFunc(xs, func(x *plan.Expr) bool { return exceedCommon(x, Null(t)) }) {
		return all, nil
	}
	for i, x := range xs {
		if x.Type != untyped {
			all[i] = x
		}
	}
	return all, nil
}

// compared is Compare for the results of comparands, where it cannot fail.
func (b *Builder) compared(x *plan.Expr, symbol string, y *plan.Expr) *plan.Expr {
	e, _ := b.Compare(x, symbol, y) // they have a type in common
	return e
}

// Same reports whether two values of one type are equal or both null. It is never null.
func (b *Builder) Same(x, y *plan.Expr) *plan.Expr {
	equal := IsTrue(b.Relate(x, "==", y))
	if !x.Nullable || !y.Nullable {
		return equal
	}
	return Or(equal, And(IsNull(x), IsNull(y)))
}

// In looks for a value in a list. A null in the list is found by a null.
func (b *Builder) In(x *plan.Expr, list []*plan.Expr) (*plan.Expr, error) {
	all, err := b.comparands(append([]*plan.Expr{x}, list...)...)
	if err != nil {
		return nil, err
	}
	return b.Once(all[0], func(x *plan.Expr) *plan.Expr {
		constants, seen := []*plan.Expr{x}, map[any]bool{}
		var tests []*plan.Expr
		for _, item := range all[1:] {
			switch {
			case item.Kind == plan.Null:
				tests = append(tests, IsNull(x))
			case item.Kind != plan.Const || x.Type.Wide() || item.Type != x.Type:
				tests = append(tests, b.compared(x, "==", item))
			case !seen[item.Value]:
				seen[item.Value] = true
				constants = append(constants, item)
			}
		}
		if len(constants) > 1 {
			tests = slices.Insert(tests, 0, node(plan.In, Bool, constants...))
		}
		return Or(tests...)
	}), nil
}

// NullWhen gives null in place of one value.
func (b *Builder) NullWhen(x, none *plan.Expr) *plan.Expr {
	return b.Once(x, func(x *plan.Expr) *plan.Expr { return If(b.compared(x, "==", none), Null(x.Type), x) })
}

// Present returns a value as if it could not be null, for where it is known not to be, or where zero will do.
func Present(x *plan.Expr) *plan.Expr {
	present := *x
	present.Nullable = false
	return &present
}

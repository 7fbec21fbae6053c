package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// A test is a bool that a row passes if it is true, and fails if it is false or null.

// testsFor returns tests that a row passes, all of them, exactly if a condition has the given truth. No Not is left
// around an And or an Or in them.
func testsFor(e *plan.Expr, truth bool) []*plan.Expr {
	switch {
	case e.Kind == plan.Not:
		return testsFor(e.Args[0], !truth)
	case e.Kind == plan.IsTrue && truth:
		return testsFor(e.Args[0], true)
	case e.Kind == plan.And && truth, e.Kind == plan.Or && !truth:
		return append(testsFor(e.Args[0], truth), testsFor(e.Args[1], truth)...)
	case e.Kind == plan.And, e.Kind == plan.Or:
		return []*plan.Expr{expr.Or(expr.And(testsFor(e.Args[0], truth)...), expr.And(testsFor(e.Args[1], truth)...))}
	case truth:
		return []*plan.Expr{e}
	}
	return []*plan.Expr{expr.Not(e)}
}

// narrowed returns a test that reads only some columns, and that every row passes which passes the given one. It is
// nil if there is none but that which all rows pass.
func narrowed(test *plan.Expr, columns []*plan.Column) *plan.Expr {
	return loosened(test, func(part *plan.Expr) *plan.Expr {
		if readsOnly(part, columns) {
			return part
		}
		return nil
	})
}

// loosened returns a test made of what keep gives for the largest parts of another. A part for which it gives nil is
// taken to pass.
func loosened(test *plan.Expr, keep func(part *plan.Expr) *plan.Expr) *plan.Expr {
	if kept := keep(test); kept != nil {
		return kept
	}
	if test.Kind != plan.And && test.Kind != plan.Or {
		return nil
	}
	x, y := loosened(test.Args[0], keep), loosened(test.Args[1], keep)
	switch {
	case x != nil && y != nil && test.Kind == plan.And:
		return expr.And(x, y)
	case x != nil && y != nil:
		return expr.Or(x, y)
	case test.Kind == plan.Or:
		return nil
	case x != nil:
		return x
	}
	return y
}

// partsOf returns those of an and or of an or, in order.
func partsOf(e *plan.Expr, kind plan.ExprKind) []*plan.Expr {
	if e.Kind != kind {
		return []*plan.Expr{e}
	}
	return append(partsOf(e.Args[0], kind), partsOf(e.Args[1], kind)...)
}

// notFalse returns the test that a condition is true or null.
func notFalse(e *plan.Expr) *plan.Expr {
	switch e.Kind {
	case plan.And:
		return expr.And(lists.Map(e.Args, notFalse)...)
	case plan.Or:
		return expr.Or(lists.Map(e.Args, notFalse)...)
	}
	return expr.Not(expr.IsTrue(expr.Not(e)))
}

func readsOnly(e *plan.Expr, columns []*plan.Column) bool {
	switch e.Kind {
	case plan.Ref:
		return slices.Contains(columns, e.Column)
	case plan.Bind:
		columns = append(slices.Clip(columns), e.Column)
	}
	return !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !readsOnly(arg, columns) })
}

// Without limits, a chain of columns that each read the one before twice would take forever to write out.
const (
	// mostInlined is the most nodes of an expression that is written out in place of its column.
	mostInlined = 64
	// mostGrowth is the most by which that may lengthen a test, in each loop that it passes.
	mostGrowth = 1024
)

// definitions holds what some columns are, in terms of those that are there at the start of their loop.
type definitions map[*plan.Column]*plan.Expr

func definitionsIn(ops []placed) definitions {
	d := definitions{}
	for _, at := range ops {
		if let, defines := at.Op.(*plan.Let); defines && isPure(let.Value) {
			if value := d.inline(let.Value); sizeOf(value) <= mostInlined {
				d[let.Column] = value
			}
		}
	}
	return d
}

// inline writes out the columns of an expression that have a definition, unless it would get too long.
func (d definitions) inline(e *plan.Expr) *plan.Expr {
	inlined := rewrite(e, func(e *plan.Expr) *plan.Expr {
		// A reference may take its column for another type, or a null in it for the zero value.
		if value := d[e.Column]; e.Kind == plan.Ref && value != nil && value.Type == e.Type {
			if e.Nullable || !value.Nullable {
				return value
			}
		}
		return nil
	})
	if sizeOf(inlined) > sizeOf(e)+mostGrowth {
		return e
	}
	return inlined
}

// rewrite returns an expression in which the outermost parts for which replace gives another have been replaced.
func rewrite(e *plan.Expr, replace func(*plan.Expr) *plan.Expr) *plan.Expr {
	if other := replace(e); other != nil {
		return other
	}
	rewritten := e
	for i, arg := range e.Args {
		if other := rewrite(arg, replace); other != arg {
			if rewritten == e {
				rewritten = new(*e)
				rewritten.Args = slices.Clone(e.Args)
			}
			rewritten.Args[i] = other
		}
	}
	return rewritten
}

func sizeOf(e *plan.Expr) int {
	size := 1
	for _, arg := range e.Args {
		size += sizeOf(arg)
	}
	return size
}

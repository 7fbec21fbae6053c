package optimize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// computeOnce gives a call that is written several times in a loop a column of its own. That is done where it first is
// certain to be evaluated, and only if it cannot fail, since each fault is reported for its own field.
func computeOnce(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		for _, loop := range phase.Loops {
			s := newSharing(o)
			loop.Body.Walk(func(flow *plan.Flow) {
				for _, op := range flow.Ops {
					if e := expressionOf(op); e != nil {
						s.count(*e)
					}
				}
			})
			s.share(loop.Body, map[int]*plan.Column{})
		}
	}
}

// expressionOf returns the place of the expression that an operator evaluates for every row, or nil.
func expressionOf(op plan.Op) **plan.Expr {
	switch op := op.(type) {
	case *plan.Let:
		return &op.Value
	case *plan.Divert:
		return &op.When
	case *plan.Check:
		return &op.Bad
	}
	return nil
}

// sharing is the state of the rule in one loop. Equal expressions have the same number.
type sharing struct {
	*optimizer
	numbers map[*plan.Expr]int
	known   map[string]int
	uses    map[int]int
}

func newSharing(o *optimizer) *sharing {
	return &sharing{optimizer: o, numbers: map[*plan.Expr]int{}, known: map[string]int{}, uses: map[int]int{}}
}

func (s *sharing) number(e *plan.Expr) int {
	if number, has := s.numbers[e]; has {
		return number
	}
	var key strings.Builder
	fmt.Fprintf(&key, "%d %v %t %#v %p %p %q %t %t",
		e.Kind, e.Type, e.Nullable, e.Value, e.Column, e.Part, e.Symbol, e.Lenient, e.Advises)
	if e.Func != nil {
		fmt.Fprint(&key, *e.Func)
	}
	for _, arg := range e.Args {
		fmt.Fprint(&key, " ", s.number(arg))
	}
	if s.known[key.String()] == 0 {
		s.known[key.String()] = len(s.known) + 1
	}
	s.numbers[e] = s.known[key.String()]
	return s.numbers[e]
}

// count notes the calls of an expression. Those within one that has come before are not made again.
func (s *sharing) count(e *plan.Expr) {
	if canShare(e) {
		s.uses[s.number(e)]++
		if s.uses[s.number(e)] > 1 {
			return
		}
	}
	for _, arg := range e.Args {
		s.count(arg)
	}
}

// canShare leaves out what takes no longer than reading a column does, such as a change of width.
func canShare(e *plan.Expr) bool {
	takesWork := e.Kind == plan.Join || e.Kind == plan.Call && (e.Func.Arena || len(e.Args) > 1)
	return takesWork && e.Type.Kind != "" && isPure(e)
}

// share rewrites a flow. Held has the columns of the calls that have been made on the way to it.
func (s *sharing) share(flow *plan.Flow, held map[int]*plan.Column) {
	var ops []plan.Op
	var replace func(e *plan.Expr, certain bool) *plan.Expr
	replace = func(e *plan.Expr, certain bool) *plan.Expr {
		repeated := canShare(e) && s.uses[s.number(e)] > 1
		if column := held[s.number(e)]; repeated && column != nil {
			s.note(flow.Step, "computes only once what is written several times")
			return column.Expr()
		}
		value := new(*e)
		value.Args = make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			value.Args[i] = replace(arg, certain && (i == 0 || evaluatesAll(e)))
		}
		if !repeated || !certain {
			return value
		}
		column := s.Column("shared", e.Type, e.Nullable)
		held[s.number(e)], ops = column, append(ops, &plan.Let{Column: column, Value: value})
		return column.Expr()
	}
	for _, op := range flow.Ops {
		if e := expressionOf(op); e != nil {
			*e = replace(*e, true)
		}
		if divert, diverts := op.(*plan.Divert); diverts {
			s.share(divert.To, maps.Clone(held))
		}
		ops = append(ops, op)
	}
	flow.Ops = ops
	for i, next := range flow.Next {
		if i < len(flow.Next)-1 {
			s.share(next, maps.Clone(held))
		} else {
			s.share(next, held)
		}
	}
}

// evaluatesAll reports whether an expression evaluates all its arguments, and not only its first for certain.
func evaluatesAll(e *plan.Expr) bool {
	return !slices.Contains([]plan.ExprKind{plan.If, plan.Coalesce, plan.And, plan.Or, plan.Bind}, e.Kind)
}

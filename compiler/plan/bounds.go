package plan

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Bound is a comparison of a scanned field with a constant or a parameter.
type Bound struct {
	Field  int
	Symbol string
	Value  *Expr
}

// FindBounds gives each reader that can pass over rows the bounds of the filter that follows it.
//
// That is done only where nothing happens to a row before the filter, or to one that it drops, but being counted. So
// adding the rows to those counters has the same result as reading them.
func (p *Pipeline) FindBounds() {
	for _, phase := range p.Phases {
		scan, reads := phase.Source.(*Scan)
		if !reads || !scan.Part.Format.Bounded {
			continue
		}
		before, filter := untilFilter(phase.Loops[0].Body)
		if filter == nil || filter.When.Nullable {
			continue
		}
		dropped, rest := counters(filter.To.Ops)
		if len(rest) > 0 || len(filter.To.Next) > 0 {
			continue
		}
		scan.Bounds = scan.implied(filter.When, false)
		if scan.Bounds != nil {
			phase.PassedOver = append(before, dropped...)
		}
	}
}

// untilFilter follows a flow to its first Divert, and returns the counters on the way. It returns nil if it meets
// anything else that has an effect, or could give a row a fault.
func untilFilter(flow *Flow) (passed []int, _ *Divert) {
	for {
		more, rest := counters(flow.Ops)
		passed = append(passed, more...)
		if len(rest) > 0 {
			filter, _ := rest[0].(*Divert)
			return passed, filter
		}
		if len(flow.Next) != 1 {
			return nil, nil
		}
		flow = flow.Next[0]
	}
}

// counters returns those of the operators at the start of a list that do nothing else to a row without a fault.
func counters(ops []Op) (counters []int, rest []Op) {
	for i, op := range ops {
		harmless := false
		switch op := op.(type) {
		case *Guard, *Number:
			harmless = true
		case *Let:
			harmless = !op.Value.Has(func(e *Expr) bool { return e.Kind == Call && e.Func.Fallible })
		case *Count:
			harmless = op.When == nil && op.By == nil
			if harmless {
				counters = append(counters, op.Counter)
			}
		}
		if !harmless {
			return counters, ops[i:]
		}
	}
	return counters, nil
}

var (
	negated  = map[string]string{"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
	mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
)

// implied returns bounds that a row passes if a condition has the given truth for it, and so is not null.
func (s *Scan) implied(e *Expr, truth bool) []Bound {
	switch {
	case e.Has(func(e *Expr) bool { return e.Kind == Call && e.Func.Convention != "" }):
		return nil // what a conversion reads in the rows that are dropped can fail the run
	case e.Kind == Not:
		return s.implied(e.Args[0], !truth)
	case e.Kind == IsTrue && truth:
		return s.implied(e.Args[0], true)
	case e.Kind == And && truth, e.Kind == Or && !truth:
		var bounds []Bound
		for _, arg := range e.Args {
			bounds = append(bounds, s.implied(arg, truth)...)
		}
		return bounds
	case e.Kind == Compare:
		symbol := e.Symbol
		if !truth {
			symbol = negated[symbol]
		}
		return append(s.bound(e.Args[0], symbol, e.Args[1]), s.bound(e.Args[1], mirrored[symbol], e.Args[0])...)
	case e.Kind == In && truth && len(e.Args) > 1 && isOrdered(e.Args[0].Type):
		list := e.Args[1:]
		if slices.ContainsFunc(list, func(item *Expr) bool { return item.Kind != Const }) {
			return nil
		}
		low, high := slices.MinFunc(list, compareConsts), slices.MaxFunc(list, compareConsts)
		return append(s.bound(e.Args[0], ">=", low), s.bound(e.Args[0], "<=", high)...)
	}
	return nil
}

func (s *Scan) bound(left *Expr, symbol string, right *Expr) []Bound {
	field := slices.IndexFunc(s.Fields, func(f ScanField) bool { return left.Kind == Ref && f.Column == left.Column })
	if field < 0 || symbol == "!=" || right.Kind != Const && right.Kind != Shared || !isOrdered(left.Column.Type) {
		return nil
	}
	return []Bound{{field, symbol, right}}
}

// isOrdered reports whether a type is held in an int64 or a string.
func isOrdered(t spec.Type) bool { return !t.Wide() && t.Kind != spec.Float && t.Kind != spec.Bool }

func compareConsts(a, b *Expr) int {
	if a.Type.Variable() {
		return cmp.Compare(a.Value.(string), b.Value.(string))
	}
	return cmp.Compare(a.Value.(int64), b.Value.(int64))
}

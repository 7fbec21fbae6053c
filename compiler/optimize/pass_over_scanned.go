package optimize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// passOverScanned tells a reader that can pass over rows what the filter behind it asks of each field.
//
// That is done only where nothing happens to a row before the filter, or to one that it drops, but being counted. So
// adding the rows to those counters has the same result as reading them.
func passOverScanned(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		scan, reads := phase.Source.(*plan.Scan)
		if !reads || !scan.Part.Format.Bounded {
			continue
		}
		filter, counters, before := firstFilter(phase.Loops[0])
		if filter == nil {
			continue
		}
		tests, spared := withoutSpared(scan, testsFor(definitionsIn(before).inline(filter.When), false))
		var names []string
		for k, field := range scan.Fields {
			test := testOf(field.Column, tests)
			if test == nil {
				continue
			}
			scan.Tests, names = append(scan.Tests, plan.Test{Field: k, Passes: test}), append(names, field.Name)
			scan.Bounds = append(scan.Bounds, boundsOf(k, test)...)
		}
		if scan.Tests == nil {
			continue
		}
		for _, hazard := range spared {
			spare(scan, hazard)
			scan.Bounds = nil // statistics cannot tell which rows a lookup would reject
		}
		phase.PassedOver = counters
		o.note(phase.Step, "tests %s a column at a time, and fetches only the rows that pass",
			strings.Join(names, ", "))
		if scan.Bounds != nil {
			bounded := lists.Map(scan.Bounds, func(bound plan.Bound) string { return scan.Fields[bound.Field].Name })
			o.note(phase.Step, "skips what the file's statistics rule out, by %s",
				strings.Join(slices.Compact(bounded), ", "))
		}
	}
}

// withoutSpared takes out of some tests the parts that keep a row for a lookup to reject.
func withoutSpared(scan *plan.Scan, tests []*plan.Expr) (rest, spared []*plan.Expr) {
	for _, test := range tests {
		if soleField(scan, test) >= 0 {
			rest = append(rest, test)
			continue
		}
		others := lists.Filter(partsOf(test, plan.Or), func(part *plan.Expr) bool {
			if canSpare(scan, part) {
				spared = append(spared, part)
			}
			return !canSpare(scan, part)
		})
		rest = append(rest, expr.Or(others...))
	}
	return rest, spared
}

// canSpare reports whether an expression is a hazard that the reader can test.
func canSpare(scan *plan.Scan, e *plan.Expr) bool {
	sifting, sifts := e.Value.(*plan.Sifting)
	return sifts && sifting.Rejects && soleField(scan, e) >= 0
}

// spare has the reader keep the rows of which a hazard is true. A field has one such test.
func spare(scan *plan.Scan, hazard *plan.Expr) {
	field := soleField(scan, hazard)
	at := slices.IndexFunc(scan.Tests, func(test plan.Test) bool { return test.Spares && test.Field == field })
	if at < 0 {
		scan.Tests = append(scan.Tests, plan.Test{Field: field, Passes: hazard, Spares: true})
	} else if test := &scan.Tests[at]; !slices.Contains(siftingsOf(test.Passes), hazard.Value.(*plan.Sifting)) {
		test.Passes = expr.Or(test.Passes, hazard)
	}
}

// soleField returns the one field that a test reads, if the reader can test it; or -1.
func soleField(scan *plan.Scan, test *plan.Expr) int {
	return slices.IndexFunc(scan.Fields, func(field plan.ScanField) bool {
		return canTest(field.Column) && readsOnly(test, []*plan.Column{field.Column}) && !readsOnly(test, nil)
	})
}

func canTest(column *plan.Column) bool { return !column.Type.Wide() && column.Type.Kind != spec.Bool }

// testOf returns what some tests ask of one column, or nil.
func testOf(column *plan.Column, tests []*plan.Expr) *plan.Expr {
	if !canTest(column) {
		return nil
	}
	var parts []*plan.Expr
	for _, test := range tests {
		if part := narrowed(test, []*plan.Column{column}); part != nil && !readsOnly(part, nil) {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return nil
	}
	return expr.And(parts...)
}

var (
	negated  = map[string]string{"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
	mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
)

// boundsOf returns bounds that a field is within, and so is not null, if it passes a test that reads no other.
func boundsOf(field int, test *plan.Expr) []plan.Bound {
	bound := func(left *plan.Expr, symbol string, right *plan.Expr) []plan.Bound {
		fixed := right.Kind == plan.Const || right.Kind == plan.Shared
		if left.Kind != plan.Ref || !left.Nullable && left.Column.Nullable || left.Type.Kind == spec.Float ||
			symbol == "!=" || !fixed {
			return nil
		}
		return []plan.Bound{{Field: field, Symbol: symbol, Value: right}}
	}
	compared := func(e *plan.Expr, symbol string) []plan.Bound {
		return append(bound(e.Args[0], symbol, e.Args[1]), bound(e.Args[1], mirrored[symbol], e.Args[0])...)
	}
	switch args := test.Args; {
	case test.Kind == plan.And:
		return append(boundsOf(field, args[0]), boundsOf(field, args[1])...)
	case test.Kind == plan.Compare:
		return compared(test, test.Symbol)
	case test.Kind == plan.Not && args[0].Kind == plan.Compare:
		return compared(args[0], negated[args[0].Symbol])
	case test.Kind == plan.In && len(args) > 1 && args[0].Kind == plan.Ref && args[0].Type.Kind != spec.Float:
		if slices.ContainsFunc(args[1:], func(item *plan.Expr) bool { return item.Kind != plan.Const }) {
			return nil
		}
		low, high := slices.MinFunc(args[1:], compareConsts), slices.MaxFunc(args[1:], compareConsts)
		return append(bound(args[0], ">=", low), bound(args[0], "<=", high)...)
	}
	return nil
}

func compareConsts(a, b *plan.Expr) int {
	if a.Type.Variable() {
		return cmp.Compare(a.Value.(string), b.Value.(string))
	}
	return cmp.Compare(a.Value.(int64), b.Value.(int64))
}

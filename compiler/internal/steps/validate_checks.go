package steps

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func (r *rule) checkLength(text *plan.Expr) {
	length, unit := r.Call(value.Length, expr.Int, text), "characters"
	if x := r.field.Expr(); x.Type == expr.Bytes {
		length, unit = r.Call(value.ByteCount, expr.Int, x), "bytes"
	}
	shortest, longest := r.options.Get("min_length"), r.options.Get("max_length")
	if shortest != nil {
		r.fail("min_length", r.Relate(length, "<", expr.Number(int64(shortest.Int()))), fmt.Sprintf("is shorter than %d %s", shortest.Int(), unit))
	}
	if longest != nil {
		r.fail("max_length", r.Relate(length, ">", expr.Number(int64(longest.Int()))), fmt.Sprintf("is longer than %d %s", longest.Int(), unit))
	}
	if longest != nil && shortest.Int() > longest.Int() {
		r.Errorf(shortest, diag.Conflict, "min_length is above max_length, so no value passes").Fixf("swap them")
	}
}

func (r *rule) checkRange() {
	bound := func(key, symbol, problem string) *plan.Expr {
		n := r.options.Get(key)
		if n == nil {
			return nil
		}
		e := r.Value(n, r.typed.Type)
		if e != nil {
			r.failOn(key, r.Relate(r.typed, symbol, e), problem)
		}
		return e
	}
	low, high := bound("min", "<", "is below the minimum of "), bound("max", ">", "is above the maximum of ")
	if low != nil && high != nil && low.Kind == plan.Const && high.Kind == plan.Const && isAbove(low.Value, high.Value) {
		d := r.Errorf(r.options.Get("min"), diag.Conflict, "min is above max, so no value passes").Fixf("swap them")
		if r.typed.Type == expr.String {
			d.Fixf("strings compare by their bytes; to compare numbers, add \"type: int\" to the rule")
		}
	}
}

// isAbove compares the values of two constants of one type.
func isAbove(x, y any) bool {
	switch x := x.(type) {
	case int64:
		return x > y.(int64)
	case float64:
		return x > y.(float64)
	case string:
		return x > y.(string)
	case value.Int128:
		return value.Compare128(x, y.(value.Int128)) > 0
	}
	return x == true && y == false
}

// mostListed is how many of the allowed values a description spells out.
const mostListed = 10

func (r *rule) checkList() {
	switch list := r.options.Get("one_of"); {
	case list == nil:
	case list.IsMap():
		r.checkSource(list)
	default:
		among := isAmong(r.Step, r.typed, list.Items())
		if among == nil {
			return
		}
		problem := fmt.Sprintf("is not one of the %d allowed values", len(list.Items()))
		if len(list.Items()) <= mostListed {
			problem = "is not one of " + strings.Join(list.Texts(), ", ")
		}
		r.fail("one_of", expr.Not(among), problem)
	}
}

func (r *rule) checkSource(options *load.Node) {
	source := options.Get("source")
	side, at := r.Side(source), cmp.Or(options.Get("field"), source)
	theirs, ok := side.FieldAt(cmp.Or(options.Get("field").Text(), r.field.Name), at.Pos())
	if !ok {
		return
	}
	key, theirKey, ok := matchTypes(r.Step, at, r.field.Name, r.typed, theirs)
	if !ok {
		return
	}
	if theirKey.Nullable {
		side.Divert(expr.IsNull(theirKey)) // or a value that has not fitted would find it
	}
	found := r.in.Probe(lower.Table{Rows: side, Keys: []*plan.Expr{theirKey}, KeyNames: []string{theirs.Name}, OnDuplicate: spec.FirstWins}, []*plan.Expr{key})
	r.fail("one_of", expr.And(expr.Not(expr.IsNull(r.typed)), expr.Not(found)), fmt.Sprintf("is not among the %s of %s", theirs.Name, source.Text()))
}

func (r *rule) checkText(text *plan.Expr) {
	if r.options.Get("digits_only").Bool() {
		r.fail("digits_only", expr.Not(r.Call(value.IsDigits, expr.Bool, text)), "holds more than digits")
	}
	affix := func(function any) func(*load.Node) *plan.Expr {
		return func(n *load.Node) *plan.Expr {
			if part := r.Value(n, expr.String); part != nil {
				return r.Call(function, expr.Bool, text, part)
			}
			return nil
		}
	}
	pattern := func(n *load.Node) *plan.Expr {
		matches, err := r.Matches(text, n.Text())
		r.Fine(n, diag.BadPattern, err)
		return matches
	}
	for _, c := range []struct {
		key, problem string
		test         func(*load.Node) *plan.Expr
	}{
		{"starts_with", "does not start with ", affix(value.StartsWith)},
		{"ends_with", "does not end with ", affix(value.EndsWith)},
		{"not_starts_with", "starts with ", affix(value.StartsWith)},
		{"not_ends_with", "ends with ", affix(value.EndsWith)},
		{"matches", "does not match ", pattern},
		{"not_matches", "matches ", pattern},
	} {
		n := r.options.Get(c.key)
		if n == nil {
			continue
		}
		if bad := c.test(n); bad != nil {
			if !strings.HasPrefix(c.key, "not_") {
				bad = expr.Not(bad)
			}
			r.fail(c.key, bad, c.problem+n.Text())
		}
	}
}

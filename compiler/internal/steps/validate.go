package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func validateSides(options *load.Node) (names []*load.Node) {
	for _, rule := range options.Get("rules").Items() {
		names = append(names, rule.Get("one_of").Get("source").Items()...)
	}
	return names
}

func validate(s *lower.Step, in *lower.Stream) *lower.Stream {
	if report := s.Options.Get("report").Text(); report != "first" {
		s.Spec.Report, s.Spec.Separator = spec.Reporting(report), s.Options.Get("separator").Text()
	}
	// Looking a value up starts a new loop, so the checks wait until all are known, and then share one guard.
	var checks []*plan.Check
	for _, options := range s.Options.Get("rules").Items() {
		r := &rule{Step: s, in: in, options: options}
		r.compile()
		checks = append(checks, r.checks...)
	}
	for _, check := range checks {
		in.Check(check)
	}
	return in
}

// rule is one entry of a validate step.
type rule struct {
	*lower.Step
	in      *lower.Stream
	options *load.Node

	field lower.Field
	// typed is the field's value in the rule's type, which is null where it does not convert.
	typed       *plan.Expr
	description *plan.Expr
	checks      []*plan.Check
}

func (r *rule) compile() {
	o := r.options
	if o.Has("description") {
		r.description = r.in.Message(o.Get("description"))
	}
	var hasField bool
	r.field, hasField = r.in.Named(o.Get("field"))
	if hasField {
		r.checkField()
	}
	if assert := o.Get("assert"); assert != nil {
		if holds := r.in.Condition(assert, r.field.Name); holds != nil {
			problem := assert.Text() + " is false"
			if hasField {
				problem = "breaks the rule " + assert.Text()
			}
			r.fail("assert", expr.Not(holds), problem)
		}
	}

	asked := lists.Filter(o.Keys(), func(key string) bool {
		return !slices.Contains([]string{"field", "code", "description", "format"}, key)
	})
	switch {
	case o.Broken():
	case len(asked) == 0:
		r.Errorf(o, diag.MissingKey, "the rule checks nothing").
			Fixf("add a check such as required, min, one_of, matches or assert")
	case !o.Has("field") && (len(asked) > 1 || asked[0] != "assert"):
		r.Errorf(o, diag.MissingKey, "the rule does not say which field it checks").Fixf("add \"field: NAME\"")
	case o.Has("format") && !o.Has("type"):
		r.Errorf(o.Get("format"), diag.MissingKey, "a format needs a type to read").
			Fixf("add \"type: date\" or the like")
	case o.Get("required").Bool() && o.Get("only_null").Bool():
		r.Errorf(o.Get("only_null"), diag.Conflict, "no value is both required and null").Fixf("remove one of them")
	}
}

// fail adds a check. A null condition passes.
func (r *rule) fail(key string, bad *plan.Expr, problem string) *plan.Check {
	check := &plan.Check{
		Bad: expr.Blame(bad, r.field.Name), Field: r.field.Name,
		Code:    cmp.Or(r.options.Get("code").Text(), strings.ToUpper(key)),
		Problem: expr.Text(problem), Description: r.description,
	}
	switch {
	case r.field.Column == nil || key == "required":
	case key == "assert":
		check.Text = expr.Coalesce(r.Text(r.field.Expr()), expr.Text(""))
	default:
		check.Text = r.Text(expr.Present(r.field.Expr()))
	}
	r.checks = append(r.checks, check)
	return check
}

// failOn is fail for a problem that ends in the value of an option, which may hold a parameter.
func (r *rule) failOn(key string, bad *plan.Expr, problem string) {
	r.fail(key, bad, "").Problem = expr.Join(expr.Text(problem), r.in.Message(r.options.Get(key)))
}

func (r *rule) checkField() {
	x := r.field.Expr()
	if r.options.Get("required").Bool() {
		r.fail("required", expr.IsNull(x), "is required")
	}
	if r.options.Get("only_null").Bool() {
		r.fail("only_null", expr.Not(expr.IsNull(x)), "must be empty")
	}
	r.checkType()
	text := r.Text(x)
	r.checkLength(text)
	if r.typed != nil {
		r.checkRange()
		r.checkList()
	}
	r.checkText(text)
}

func (r *rule) checkType() {
	x := r.field.Expr()
	if !r.options.Has("type") {
		r.typed = x
		return
	}
	t, ok := r.Type(r.options.Get("type"))
	if !ok {
		return
	}
	mask, format := r.options.Get("format"), expr.ReadFormat(r.options, t, r.Names, r.Diags)
	if !r.Fine(mask, diag.BadPattern, format.Check(t, r.Zone)) {
		return
	}
	converted, err := r.Convert(x, t, format)
	if !r.Fine(r.options.Get("type"), diag.TypeMismatch, err) {
		return
	}
	r.typed = r.in.Let(r.field.Name+" typed", expr.Try(converted)).Expr()
	problem := "is not " + expr.Describe(t)
	if mask != nil {
		problem += fmt.Sprintf(" spelled %s", mask.Text())
	}
	bad := expr.And(expr.Not(expr.IsNull(x)), expr.IsNull(r.typed))
	r.fail("type", bad, "").Problem = expr.Join(expr.Text(problem), expr.Advice(x, converted))
}

func (r *rule) checkLength(text *plan.Expr) {
	length, unit := r.Call(value.Length, expr.Int, text), "characters"
	if x := r.field.Expr(); x.Type == expr.Bytes {
		length, unit = r.Call(value.ByteCount, expr.Int, x), "bytes"
	}
	shortest, longest := r.options.Get("min_length"), r.options.Get("max_length")
	if shortest != nil {
		r.fail("min_length", r.Relate(length, "<", expr.Number(int64(shortest.Int()))),
			fmt.Sprintf("is shorter than %d %s", shortest.Int(), unit))
	}
	if longest != nil {
		r.fail("max_length", r.Relate(length, ">", expr.Number(int64(longest.Int()))),
			fmt.Sprintf("is longer than %d %s", longest.Int(), unit))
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
	if low != nil && high != nil && low.Kind == plan.Const && high.Kind == plan.Const &&
		isAbove(low.Value, high.Value) {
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

// mostListed is how many of the allowed values a description lists.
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
		side.Divert(expr.IsNull(theirKey)) // or a value that does not fit the common type would find it
	}
	table := lower.Table{
		Rows: side, Keys: []*plan.Expr{theirKey}, KeyNames: []string{theirs.Name}, OnDuplicate: spec.FirstWins,
	}
	found := r.in.Probe(table, []*plan.Expr{key})
	r.fail("one_of", expr.And(expr.Not(expr.IsNull(r.typed)), expr.Not(found)),
		fmt.Sprintf("is not among the %s of %s", theirs.Name, source.Text()))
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

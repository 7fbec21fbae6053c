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
	"github.com/sluice-etl/sluice/runtime/spec"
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
	if r.field, hasField = r.in.Named(o.Get("field")); hasField {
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

	asked := slices.DeleteFunc(slices.Clone(o.Entries()), func(e load.Entry) bool {
		return slices.Contains([]string{"field", "code", "description", "format"}, e.Key)
	})
	switch {
	case o.Broken():
	case len(asked) == 0:
		r.Errorf(o, diag.MissingKey, "the rule checks nothing").Fixf("add a check such as required, min, one_of, matches or assert")
	case !o.Has("field") && (len(asked) > 1 || asked[0].Key != "assert"):
		r.Errorf(o, diag.MissingKey, "the rule does not say which field it checks").Fixf("add \"field: NAME\"")
	case o.Has("format") && !o.Has("type"):
		r.Errorf(o.Get("format"), diag.MissingKey, "a format needs a type to read").Fixf("add \"type: date\" or the like")
	case o.Get("required").Bool() && o.Get("only_null").Bool():
		r.Errorf(o.Get("only_null"), diag.Conflict, "no value is both required and null").Fixf("remove one of them")
	}
}

// fail adds a check. A null condition passes.
func (r *rule) fail(key string, bad *plan.Expr, problem string) *plan.Check {
	check := &plan.Check{
		Bad: expr.Blame(bad, r.field.Name), Field: r.field.Name, Code: cmp.Or(r.options.Get("code").Text(), strings.ToUpper(key)),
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

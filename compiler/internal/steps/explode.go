package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/format/json"
	"github.com/sluice-etl/sluice/runtime/value"
)

func explode(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	text := expr.Null(expr.String)
	if field, ok := in.Named(o.Get("field")); ok && field.Column.Type == expr.String {
		text = field.Expr()
	} else if ok {
		s.Errorf(o.Get("field"), diag.TypeMismatch, "only a string can be split, but %q is %s",
			field.Name, expr.Describe(field.Column.Type)).
			Fixf("declare it as a string")
	}
	cut := cutText
	if o.Get("json").Bool() {
		cut = cutArray
	}
	piece, index := cut(s, in, text)
	s.Spec.Added = append(s.Spec.Added, in.CountIf(s.Relate(index.Expr(), ">", expr.Number(0))))
	into := o.Get("field").Text()
	if o.Has("into") {
		into = o.Get("into").Text()
	}
	in.Set(into, in.Let(into, piece))
	if number := o.Get("number"); number != nil {
		in.Add(number.Text(), in.Let(number.Text(), expr.Infix(index.Expr(), "+", expr.Number(1))), number.Pos(),
			"choose another name")
	}
	return in
}

func cutText(s *lower.Step, in *lower.Stream, text *plan.Expr) (piece *plan.Expr, index *plan.Column) {
	separator := s.Options.Get("separator")
	if separator != nil && separator.Text() == "" {
		s.Errorf(separator, diag.BadValue, "the separator is empty").
			Fixf(`write what stands between the pieces, such as ","`)
	}
	cut, index := in.Explode(text, separator.Text())
	piece = cut.Expr()
	if s.Options.Get("trim").Bool() {
		piece = s.Call(value.Trim, expr.String, piece)
	}
	return s.NullWhen(piece, expr.Text("")), index
}

// cutArray checks the whole array first, so that a row is rejected once, and before it has given any piece.
func cutArray(s *lower.Step, in *lower.Stream, text *plan.Expr) (piece *plan.Expr, index *plan.Column) {
	for _, key := range []string{"separator", "trim"} {
		if at := s.Options.Get(key); at != nil && s.Options.Has(key) {
			s.Errorf(at, diag.Conflict, "%s does not apply to a JSON array", key).Fixf("remove it")
		}
	}
	field := s.Options.Get("field").Text()
	elements := in.Let("elements", expr.Blame(s.Call(json.Elements, expr.String, text), field))
	in.Guard()
	cut, index := in.Explode(expr.Coalesce(elements.Expr(), expr.Text(json.Null)), json.Between)
	return s.NullWhen(cut.Expr(), expr.Text(json.Null)), index
}

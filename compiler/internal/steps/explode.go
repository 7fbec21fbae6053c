package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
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
	separator := o.Get("separator")
	if separator != nil && separator.Text() == "" {
		s.Errorf(separator, diag.BadValue, "the separator is empty").
			Fixf(`write what stands between the pieces, such as ","`)
	}

	cut, index := in.Explode(text, separator.Text())
	s.Spec.Added = append(s.Spec.Added, in.CountIf(s.Relate(index.Expr(), ">", expr.Number(0))))
	piece := cut.Expr()
	if o.Get("trim").Bool() {
		piece = s.Call(value.Trim, expr.String, piece)
	}
	into := o.Get("field").Text()
	if o.Has("into") {
		into = o.Get("into").Text()
	}
	in.Set(into, in.Let(into, s.NullWhen(piece, expr.Text(""))))
	if number := o.Get("number"); number != nil {
		in.Add(number.Text(), in.Let(number.Text(), expr.Infix(index.Expr(), "+", expr.Number(1))), number.Pos(),
			"choose another name")
	}
	return in
}

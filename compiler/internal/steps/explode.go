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
	if o.Has("call") {
		return explodeCall(s, in)
	}
	if !o.Has("field") {
		s.Errorf(o, diag.MissingKey, "the step does not say what to split").Fixf(`add "field: NAME"`)
		return in
	}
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
	into := o.Get("field").Text()
	if o.Has("into") {
		into = o.Get("into").Text()
	}
	in.Set(into, in.Let(into, piece))
	countPieces(s, in, index, expr.Truth(true))
	return in
}

// countPieces also gives a number to each piece for which a condition holds.
func countPieces(s *lower.Step, in *lower.Stream, index *plan.Column, numbered *plan.Expr) {
	s.Spec.Added = append(s.Spec.Added, in.CountIf(s.Relate(index.Expr(), ">", expr.Number(0))))
	if number := s.Options.Get("number"); number != nil {
		value := expr.If(numbered, expr.Infix(index.Expr(), "+", expr.Number(1)), expr.Null(expr.Int))
		in.Add(number.Text(), in.Let(number.Text(), value), number.Pos(), "choose another name")
	}
}

// explodeCall takes all the rows of a call first, so that a row is rejected once, and before it has given any.
func explodeCall(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	for _, key := range []string{"field", "json", "separator", "trim"} {
		if o.Has(key) {
			s.Errorf(o.Get(key), diag.Conflict, "%s does not apply to a call", key).Fixf("remove it")
		}
	}
	into := o.Get("into").Text()
	if !o.Has("into") {
		s.Errorf(o, diag.MissingKey, "the step does not say which field takes the results").Fixf(`add "into: NAME"`)
		return in
	}
	rows, f := s.CompileSeveral(o.Get("call"), in, into, true, s.Diags)
	if rows != nil && f == nil {
		s.Errorf(o.Get("call"), diag.TypeMismatch, "this is no call of a Go function that returns a slice or an iterator").
			Fixf("to split a text, compute it first, and name it with field")
	}
	if rows == nil || f == nil {
		in.Set(into, nil)
		return in
	}
	row, index := in.Explode(in.Let("rows", rows).Expr(), "")
	s.Unpack(f, row, into, func(name string, e *plan.Expr) { in.Set(name, in.Let(name, e)) })
	countPieces(s, in, index, s.Relate(row.Expr(), "!=", expr.Text("")))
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

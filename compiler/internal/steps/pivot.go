package steps

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// mostPivoted is the most values of a pivot. Each row is tested against all of them.
const mostPivoted = 1000

// pivot is a group that has its aggregate once for each value, over the rows with that value.
func pivot(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	scope := newGroupScope(s, in)
	column, ok := in.Named(o.Get("column"))
	if !ok {
		return s.Unknown()
	}
	if lower.IndexOf(scope.keys, column.Name) >= 0 {
		s.Errorf(o.Get("column"), diag.Conflict, "%q is in by, so each row would have only one of its values",
			column.Name).Fixf("remove it from by")
	}
	listed := pivotValues(s, column, scope.keys)
	if listed == nil {
		return s.Unknown()
	}

	place := placeInList(s, in, column, listed)
	in.Check(&plan.Check{
		Bad: s.Relate(place, "==", expr.Number(0)), Field: column.Name, Code: "NOT_LISTED",
		Text:    expr.Coalesce(s.Text(column.Expr()), expr.Text("")),
		Problem: expr.Text("is not among the values of the pivot; list it there, or filter such rows out first"),
	})

	var results []plan.Let
	diags := s.Diags
	for i, v := range listed {
		scope.Only(s.Relate(place, "==", expr.Number(int64(i+1))))
		e := s.Compile(o.Get("aggregate"), scope, v.name, diags)
		if e == nil {
			return s.Unknown()
		}
		results = append(results, plan.Let{Column: s.Column(v.name, e.Type, e.Nullable), Value: e})
		diags = new(diag.List) // the same warnings would come again
	}
	if scope.Only(nil); scope.IsEmpty() {
		s.Errorf(o.Get("aggregate"), diag.BadExpression, "there is no aggregate here, so all the fields would be alike").
			Fixf("write one, such as sum(amount), count() or first(amount)")
	}
	out := scope.fold(s)
	for _, result := range results {
		out.Define(result.Column, result.Value)
		out.Set(result.Column.Name, result.Column)
	}
	return out
}

// pivotValue is a value of the column, and the name of its field.
type pivotValue struct {
	name     string
	constant *plan.Expr
}

// pivotValues reads the list of values, or returns nil after a mistake.
func pivotValues(s *lower.Step, column lower.Field, keys []lower.Field) (listed []pivotValue) {
	list, mistakes := s.Options.Get("values"), s.Diags.Errors()
	if list == nil || list.Broken() {
		return nil
	}
	var entries []load.Entry
	for _, item := range list.Items() {
		switch {
		case item.IsMap():
			entries = append(entries, item.Entries()...)
		case item.IsNull():
			entries = append(entries, load.Entry{Key: "null", Pos: item.Pos(), Value: item})
		default:
			entries = append(entries, load.Entry{Key: item.Text(), Pos: item.Pos(), Value: item})
		}
	}
	if len(entries) == 0 || len(entries) > mostPivoted {
		s.Errorf(list, diag.BadValue, "the pivot has %d values", len(entries)).Fixf("list from 1 to %d", mostPivoted)
		return nil
	}

	names := lower.Names(keys)
	for _, entry := range entries {
		if !entry.Value.IsNull() && !entry.Value.Broken() && !lower.IsFixed(entry.Value) {
			s.Errorf(entry.Value, diag.BadValue, "the values of a pivot become fields, so no parameter can give one").
				Fixf("compute a field that says which value a row has, and pivot on that")
			continue
		}
		constant := s.Value(entry.Value, column.Column.Type)
		if constant == nil {
			return nil
		}
		switch {
		case slices.ContainsFunc(listed, func(v pivotValue) bool { return v.constant.Value == constant.Value }):
			s.Errorf(entry.Value, diag.DuplicateName, "this value is listed twice").Fixf("remove one of them")
		case entry.Key == "":
			s.Diags.Errorf(entry.Pos, diag.BadValue, "an empty text cannot name a field").Fixf(`write {NAME: ""}`)
		case slices.Contains(names, entry.Key):
			s.Diags.Errorf(entry.Pos, diag.DuplicateName, "the result already has a field %q", entry.Key).
				Fixf("give this one another name, as {NAME: VALUE}")
		}
		listed, names = append(listed, pivotValue{entry.Key, constant}), append(names, entry.Key)
	}
	if s.Diags.Errors() > mistakes {
		return nil
	}
	return listed
}

// placeInList returns the place of each row's value in a list, from 1; or 0 if it is not there.
func placeInList(s *lower.Step, in *lower.Stream, column lower.Field, listed []pivotValue) *plan.Expr {
	conditions, places := make([]*plan.Expr, len(listed)), make([]int64, len(listed))
	for i, v := range listed {
		conditions[i], places[i] = expr.IsNull(column.Expr()), int64(i+1)
		if v.constant.Kind != plan.Null {
			conditions[i] = s.Same(column.Expr(), v.constant)
		}
	}
	return chooseNumber(s, in, conditions, places)
}

package steps

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// asOf is the time by which a lookup chooses among the rows of a key.
type asOf struct {
	// until has no column if the step has none.
	ours, theirs, until lower.Field
	// common is the type in which ours and theirs are compared.
	common spec.Type
	// begun says that a row of the key is at or before our time, and ended that its until is too. probe sets them.
	begun, ended *plan.Expr
}

// asOfOption returns nil if the step has no as_of, or after a mistake.
func asOfOption(s *lower.Step, in, side *lower.Stream) (a *asOf, ok bool) {
	option, until := s.Options.Get("as_of"), s.Options.Get("until")
	if option == nil {
		if until != nil {
			s.Errorf(until, diag.Conflict, "until ends a row that as_of has found, but there is no as_of").
				Fixf("add \"as_of: {OUR_TIME: ITS_START}\", or remove until")
		}
		return nil, true
	}
	pairs := pairsOf(option)
	if len(pairs) != 1 {
		if !option.Broken() {
			s.Errorf(option, diag.BadValue, "as_of takes one pair of fields").
				Fixf("write \"as_of: {OUR_TIME: ITS_START}\", and put the fields that must be equal in keys")
		}
		return nil, false
	}
	a = &asOf{}
	if a.ours, ok = in.FieldAt(pairs[0].here, pairs[0].herePos); !ok {
		return nil, false
	}
	if t := a.ours.Column.Type; !expr.Numeric(t) && t.Kind != spec.Date && t.Kind != spec.Timestamp {
		s.Diags.Errorf(pairs[0].herePos, diag.TypeMismatch, "%q is %s, but as_of needs a date, a timestamp or a number",
			a.ours.Name, expr.Describe(t)).Fixf("declare it as one, or convert it with a select")
		return nil, false
	}
	if a.theirs, a.common, ok = a.comparable(s, side, pairs[0].there); ok && until != nil {
		a.until, _, ok = a.comparable(s, side, until)
	}
	if !ok {
		return nil, false
	}
	return a, true
}

// comparable finds a field of the source, and the type that it has in common with our time.
func (a *asOf) comparable(s *lower.Step, side *lower.Stream, name *load.Node) (lower.Field, spec.Type, bool) {
	field, ok := namedIn(side, name)
	if !ok {
		return field, spec.Type{}, false
	}
	t, ok := expr.Common(a.ours.Column.Type, field.Column.Type)
	if !ok {
		s.Errorf(name, diag.TypeMismatch, "%q is %s, and cannot be compared with %q, which is %s",
			a.ours.Name, expr.Describe(a.ours.Column.Type), field.Name, expr.Describe(field.Column.Type)).
			Fixf("declare both with one type, or convert one with a select")
	}
	return field, t, ok
}

// probe looks the rows up. It makes the taken fields null where the match has ended.
func (a *asOf) probe(
	s *lower.Step, in *lower.Stream, t lower.Table, keys []*plan.Expr, taken []takenField,
) (found, hasKey *plan.Expr) {
	t.Keys, t.KeyNames = append(t.Keys, a.start(s, t.Rows)), append(t.KeyNames, a.theirs.Name)
	var end *plan.Column
	if a.until.Column != nil {
		end = t.Rows.Offer(a.until.Name, a.until.Expr())
		t.Offered = append(t.Offered, end)
	}
	time := s.Lossless(a.ours.Expr(), a.common)
	if time.Fallible() {
		time = in.Let(a.ours.Name, expr.Blame(time, a.ours.Name)).Expr()
	}
	if a.begun, hasKey = in.ProbeAsOf(t, keys, time); len(keys) == 0 {
		hasKey = expr.Truth(true)
	}
	if end == nil {
		return a.begun, hasKey
	}
	ended, _ := s.Compare(end.Expr(), "<=", a.ours.Expr()) // they have a type in common
	a.ended = in.Let("ended", expr.Blame(expr.IsTrue(ended), a.ours.Name)).Expr()
	for i, field := range taken {
		if field.Column != nil {
			taken[i].Column = in.Let(field.Name, expr.If(a.ended, expr.Null(field.Column.Type), field.Expr()))
		}
	}
	return expr.And(a.begun, expr.Not(a.ended)), hasKey
}

// start returns the time of the source's rows, and leaves out those that have none. One that does not fit the common
// type fails the run, since an earlier row would be matched in its place.
func (a *asOf) start(s *lower.Step, side *lower.Stream) *plan.Expr {
	if a.theirs.Column.Nullable {
		side.Divert(expr.IsNull(a.theirs.Expr()))
	}
	time := s.Lossless(a.theirs.Expr(), a.common)
	if !time.Fallible() {
		return time
	}
	time = side.Let(a.theirs.Name, expr.Try(time)).Expr()
	side.Divert(expr.IsNull(time)).Abort(spec.AbortFail, expr.Join(
		expr.Text(a.theirs.Name+" "), keyText(s, []lower.Field{a.theirs}),
		expr.Text(" cannot be compared exactly with "+a.ours.Name+", which is "+expr.Describe(a.ours.Column.Type)+
			"; declare both with one type")))
	return time
}

// rejectMisses gives a fault to the rows whose key is in the table, but not at their time. A nil asOf does nothing.
func (a *asOf) rejectMisses(s *lower.Step, in *lower.Stream, key []lower.Field, hasKey *plan.Expr) {
	if a == nil || a.begun == nil {
		return
	}
	place := expr.Text(" in " + s.Options.Get("source").Text())
	if key != nil {
		place = expr.Join(place, expr.Text(" for "+strings.Join(lower.Names(key), ", ")+" "), keyText(s, key))
	}
	shown, empty := keyText(s, []lower.Field{a.ours}), expr.IsNull(a.ours.Expr())
	reject := func(bad, shown *plan.Expr, problem string) {
		in.Check(&plan.Check{
			Bad: bad, Field: a.ours.Name, Code: "NO_MATCH", Text: shown, Problem: expr.Join(expr.Text(problem), place),
		})
	}
	if a.ours.Column.Nullable {
		reject(expr.And(hasKey, empty), nil, "is empty, and so matches no "+a.theirs.Name)
	}
	reject(expr.And(hasKey, expr.Not(a.begun), expr.Not(empty)), shown, "is before every "+a.theirs.Name)
	if a.ended != nil {
		reject(a.ended, shown, "is at or after the "+a.until.Name+" of its last match")
	}
}

package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// pair is a name in the step's own rows, and a name in those of its source.
type pair struct {
	here    string
	herePos diag.Pos
	there   *load.Node
}

func pairsOf(list *load.Node) (pairs []pair) {
	for _, item := range list.Items() {
		if item.IsScalar() {
			pairs = append(pairs, pair{item.Text(), item.Pos(), item})
		}
		for _, entry := range item.Entries() {
			pairs = append(pairs, pair{entry.Key, entry.Pos, entry.Value})
		}
	}
	return pairs
}

// matchedKeys are the keys of a step with two sides, and their values in the types that the sides have in common.
type matchedKeys struct {
	ours, theirs           []lower.Field
	ourValues, theirValues []*plan.Expr
	// nullsMatch says that a null key finds another.
	nullsMatch bool
}

func matchKeys(s *lower.Step, in, side *lower.Stream) (keys matchedKeys, all bool) {
	list := s.Options.Get("keys")
	pairs := pairsOf(list)
	all, keys.nullsMatch = len(pairs) > 0, s.Options.Get("nulls_match").Bool()
	if !all && list != nil && !list.Broken() {
		s.Errorf(list, diag.BadValue, "there is no key to match").Fixf("name at least one field")
	}
	for _, p := range pairs {
		ours, hasOurs := in.FieldAt(p.here, p.herePos)
		theirs, hasTheirs := namedIn(side, p.there)
		if !hasOurs || !hasTheirs {
			all = false
			continue
		}
		ourValue, theirValue, ok := matchTypes(s, p.there, ours.Name, ours.Expr(), theirs)
		all = all && ok
		if ok {
			keys.ours, keys.ourValues = append(keys.ours, ours), append(keys.ourValues, ourValue)
			keys.theirs, keys.theirValues = append(keys.theirs, theirs), append(keys.theirValues, theirValue)
		}
	}
	return keys, all
}

// namedIn finds a field of a step's source, and says whose field is missing.
func namedIn(side *lower.Stream, name *load.Node) (lower.Field, bool) {
	if name.Broken() {
		return lower.Field{}, false
	}
	if _, unknown := side.Field(name.Text(), name.Pos()); unknown != nil {
		unknown.Message += " in the rows of " + side.From()
		return lower.Field{}, false
	}
	return side.Named(name)
}

// matchTypes gives two keys one type. A value that does not fit it equals nothing on the other side, and is null.
func matchTypes(
	s *lower.Step, at *load.Node, name string, ours *plan.Expr, theirs lower.Field,
) (x, y *plan.Expr, ok bool) {
	t, ok := expr.Common(ours.Type, theirs.Column.Type)
	if !ok {
		s.Errorf(at, diag.TypeMismatch, "%q is %s, and can never equal %q, which is %s",
			name, expr.Describe(ours.Type), theirs.Name, expr.Describe(theirs.Column.Type)).
			Fixf("declare both with one type, or convert one with a select")
		return nil, nil, false
	}
	return expr.Try(s.Lossless(ours, t)), expr.Try(s.Lossless(theirs.Expr(), t)), true
}

// requireFit makes a row error of a key that does not fit the common type, for rows whose key is passed on in it.
func requireFit(s *lower.Step, rows *lower.Stream, key []lower.Field, values []*plan.Expr) {
	for i, field := range key {
		if strict := s.Lossless(field.Expr(), values[i].Type); strict.Fallible() {
			values[i] = rows.Let(field.Name, expr.Blame(strict, field.Name)).Expr()
		}
	}
}

// canMatch tests that one side's key has no null, unless nulls match. A value that does not fit the common type has
// become null, but never matches.
func (k matchedKeys) canMatch(s *lower.Step, key []lower.Field, values []*plan.Expr) *plan.Expr {
	var tests []*plan.Expr
	for i, value := range values {
		present := expr.Not(expr.IsNull(value))
		switch {
		case !k.nullsMatch:
			tests = append(tests, present)
		case s.Lossless(key[i].Expr(), value.Type).Fallible():
			tests = append(tests, expr.Or(present, expr.IsNull(key[i].Expr())))
		}
	}
	return expr.And(tests...)
}

// keyText returns the values of a key as one text, for a fault.
func keyText(s *lower.Step, key []lower.Field) *plan.Expr {
	var pieces []*plan.Expr
	for i, field := range key {
		if i > 0 {
			pieces = append(pieces, expr.Text(", "))
		}
		pieces = append(pieces, expr.Coalesce(s.Text(field.Expr()), expr.Text("")))
	}
	return expr.Join(pieces...)
}

package steps

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var onDuplicates = map[string]spec.OnDuplicate{
	"fail": spec.DuplicateFails, "first": spec.FirstWins, "last": spec.LastWins,
}

const renameTaken = "take it under another name, as \"take: [{NEW_NAME: ITS_NAME}]\""

func lookup(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	side := s.Side(o.Get("source"))
	checkBothSides(s, true, false)
	keys, keyed := lookupKeys(s, in, side)
	if possible := keys.canMatch(s, keys.theirs, keys.theirValues); !expr.IsConst(possible, true) {
		side.Divert(expr.Not(possible))
	}
	when, timed := asOfOption(s, in, side)
	taken := take(side, pairsOf(o.Get("take")))

	found, hasKey := expr.Truth(true), expr.Truth(true)
	if keyed && timed {
		t := lower.Table{
			Rows: side, Offered: offered(taken), Keys: keys.theirValues, KeyNames: lower.Names(keys.theirs),
			OnDuplicate: onDuplicates[o.Get("on_duplicate").Text()], IsWholeStep: true,
		}
		if len(taken) == 0 && !o.Has("take") && !o.Has("until") && o.Get("on_match").Text() != "keep" {
			t.OnDuplicate = spec.FirstWins // keys that are already loaded need not be unique
		}
		fetchMatches(s, in, side, keys, t.OnDuplicate)
		sought := keys.ourValues
		if fits := keys.canMatch(s, keys.ours, sought); keys.nullsMatch && !expr.IsConst(fits, true) {
			// A key that does not fit the common type has become null, and must not find the null of the table.
			sought, t.Keys, t.KeyNames = append(sought, fits), append(t.Keys, expr.Truth(true)), append(t.KeyNames, "")
		}
		if when == nil {
			found = in.Probe(t, sought)
			hasKey = found
		} else {
			found, hasKey = when.probe(s, in, t, sought, taken)
		}
	}

	onMiss, onMatch := lookupPolicy(s)
	source, shown := o.Get("source").Text(), keys.ours
	if shown == nil && when != nil {
		shown = []lower.Field{when.ours}
	}
	keyNames, key := strings.Join(lower.Names(shown), ", "), keyText(s, shown)
	reject := func(bad *plan.Expr, code, problem string) {
		in.Check(&plan.Check{Bad: bad, Field: keyNames, Code: code, Text: key, Problem: expr.Text(problem + source)})
	}
	if onMiss == "reject" {
		reject(expr.Not(hasKey), "NO_MATCH", "is not in ")
		when.rejectMisses(s, in, keys.ours, hasKey)
	}
	if onMatch == "reject" {
		reject(found, "MATCH", "is already in ")
	}
	applyDefaults(s, in, taken, found)
	if onMiss == "drop" {
		in.Drop(expr.Not(found))
	}
	if onMatch == "drop" {
		in.Drop(found)
	}
	for _, field := range taken {
		in.Add(field.Name, field.Column, field.pos, renameTaken)
	}
	return in
}

// lookupKeys is matchKeys for a step that needs none if it goes by time.
func lookupKeys(s *lower.Step, in, side *lower.Stream) (keys matchedKeys, all bool) {
	switch o := s.Options; {
	case o.Has("keys"):
		return matchKeys(s, in, side)
	case o.Broken():
		return keys, false
	case !o.Has("as_of"):
		s.Diags.Errorf(s.Pos(), diag.MissingKey, "the step does not say which fields to match").
			Fixf("add \"keys: [NAME]\", or \"as_of: {OUR_TIME: ITS_START}\"")
		return keys, false
	}
	return keys, true
}

// takenField is a field from the other side. Its column is nil after a mistake.
type takenField struct {
	lower.Field
	pos diag.Pos
}

func take(side *lower.Stream, pairs []pair) []takenField {
	taken := make([]takenField, len(pairs))
	for i, p := range pairs {
		taken[i].Name, taken[i].pos = p.here, p.herePos
		if theirs, ok := namedIn(side, p.there); ok {
			taken[i].Column = side.Offer(p.here, theirs.Expr())
		}
	}
	return taken
}

func offered(taken []takenField) (columns []*plan.Column) {
	for _, field := range taken {
		if field.Column != nil {
			columns = append(columns, field.Column)
		}
	}
	return columns
}

func lookupPolicy(s *lower.Step) (onMiss, onMatch string) {
	o := s.Options
	onMiss, onMatch = o.Get("on_miss").Text(), o.Get("on_match").Text()
	switch {
	case onMiss == "" && (o.Has("defaults") || onMatch != "keep"):
		onMiss = "keep"
	case onMiss == "":
		onMiss = "reject"
	case onMiss != "keep" && o.Has("defaults"):
		s.Errorf(o.Get("on_miss"), diag.Conflict, "no row would get the defaults").Fixf("remove on_miss or defaults")
	case onMiss != "keep" && onMatch != "keep" && onMatch != "":
		s.Errorf(o.Get("on_miss"), diag.Conflict, "no row would be passed on").Fixf("remove on_miss or on_match")
	}
	return onMiss, onMatch
}

func applyDefaults(s *lower.Step, in *lower.Stream, taken []takenField, found *plan.Expr) {
	var names []string
	places := map[string]*takenField{}
	for i := range taken {
		names, places[taken[i].Name] = append(names, taken[i].Name), &taken[i]
	}
	for _, entry := range s.Options.Get("defaults").Entries() {
		switch field := places[entry.Key]; {
		case field == nil:
			s.Diags.Errorf(entry.Pos, diag.UnknownField, "%q is not among the fields that are taken", entry.Key).
				Fixf("add it to take").Suggest(entry.Key, names)
		case field.Column != nil:
			if fallback := s.Value(entry.Value, field.Column.Type); fallback != nil {
				field.Column = in.Let(field.Name, expr.Blame(expr.If(found, field.Expr(), fallback), field.Name))
			}
		}
	}
}

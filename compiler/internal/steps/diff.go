package steps

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

func diff(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	before := s.Side(o.Get("source"))
	keys, ok := matchKeys(s, in, before)
	if !ok {
		return s.Unknown()
	}
	checkBothSides(s, true, true)
	keys.nullsMatch = true // an unchanged null is the same row
	s.Reads(before)
	in.KeepTogether(keys.ours, "rows that are in both would be called new and deleted")
	in.KeepPaired(before, keys.ours, keys.theirs)
	requireFit(s, in, keys.ours, keys.ourValues)
	requireFit(s, before, keys.theirs, keys.theirValues)
	refuseRepeats(s, in, keys.ours, keys.ourValues)
	ourKeys := in.LastGate()
	refuseRepeats(s, before, keys.theirs, keys.theirValues)

	compared := comparedFields(s, in, before, keys)
	earlier := map[string]*plan.Column{}
	var offered []*plan.Column
	for _, field := range without(in.Fields, keys.ours) {
		at := lower.IndexOf(before.Fields, field.Name)
		if at < 0 {
			continue
		}
		old := before.Fields[at].Expr()
		if _, ok := expr.Common(field.Column.Type, old.Type); ok {
			earlier[field.Name] = before.Offer(field.Name+" before", old)
			offered = append(offered, earlier[field.Name])
		} else if lower.IndexOf(compared, field.Name) >= 0 {
			matchTypes(s, o.Get("source"), field.Name, field.Expr(), before.Fields[at])
		}
	}

	out, pairs := pairUp(s, in, before, keys, offered, true, true)
	s.ShareTable(ourKeys, pairs)
	out.StartRows()
	out.Keep(out.Fields)
	isPresent := pairs.HasLeft.Expr()
	var same []*plan.Expr
	for _, field := range without(out.Fields, keys.ours) {
		old := earlier[field.Name]
		if old == nil {
			continue
		}
		both, _ := s.Unify(field.Expr(), old.Expr()) // they have a type in common
		now := out.Let(field.Name, expr.Blame(both[0], field.Name)).Expr()
		then := out.Let(old.Name, expr.Blame(both[1], field.Name)).Expr()
		if lower.IndexOf(compared, field.Name) >= 0 {
			same = append(same, s.Same(now, then))
		}
		if len(same) == testsAtOnce {
			same = []*plan.Expr{out.Let("same", expr.And(same...)).Expr()}
		}
		out.Set(field.Name, out.Let(field.Name, expr.If(isPresent, now, then)))
	}
	mark := expr.If(expr.And(same...), expr.Text("identical"), expr.Text("changed"))
	mark = expr.If(isPresent, expr.If(pairs.HasRight.Expr(), mark, expr.Text("new")), expr.Text("deleted"))
	flag := o.Get("flag")
	out.Add(flag.Text(), out.Let(flag.Text(), mark), flag.Pos(), "give the mark another field, with flag")
	return out
}

func comparedFields(s *lower.Step, in, before *lower.Stream, keys matchedKeys) []lower.Field {
	list := s.Options.Get("compare")
	if list == nil {
		refuseRenamed(s, without(in.Fields, keys.ours), without(before.Fields, keys.theirs))
		return without(in.Fields, keys.ours)
	}
	for _, name := range list.Items() {
		namedIn(before, name)
		if lower.IndexOf(keys.ours, name.Text()) >= 0 {
			s.Errorf(name, diag.Conflict, "%q is a key, so it is equal in rows that are compared", name.Text()).
				Fixf("remove it from compare")
		}
	}
	compared, _ := in.AllNamed(list)
	return compared
}

// refuseRenamed asks for compare where each side has a field that the other lacks. If the two are one field under
// two names, all its changes would go unseen.
func refuseRenamed(s *lower.Step, ours, theirs []lower.Field) {
	onlyOurs, onlyTheirs := without(ours, theirs), without(theirs, ours)
	if len(onlyOurs) == 0 || len(onlyTheirs) == 0 {
		return
	}
	s.Diags.Errorf(s.Pos(), diag.MissingKey,
		"only these rows have %q, and only the source has %q, so neither would be compared",
		onlyOurs[0].Name, onlyTheirs[0].Name).
		Fixf("if they are one field, rename it with a select; otherwise add \"compare: [%s]\"",
			strings.Join(lower.Names(without(ours, onlyOurs)), ", "))
}

// refuseRepeats makes a row error of each row whose key has come before.
func refuseRepeats(s *lower.Step, rows *lower.Stream, key []lower.Field, values []*plan.Expr) {
	rows.Check(&plan.Check{
		Bad: rows.Repeats(values...), Code: "DUPLICATE",
		Field: strings.Join(lower.Names(key), ", "), Text: keyText(s, key),
		Problem: expr.Text("is the key of an earlier row of " + rows.From()),
	})
	rows.Guard()
}

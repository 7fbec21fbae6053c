package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

func join(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	side := s.Side(o.Get("source"))
	kind := o.Get("type").Text()
	keys, ok := joinKeys(s, in, side)
	if !ok {
		return s.Unknown()
	}
	s.Reads(side)
	in.KeepTogether(keys.ours, "most matches would be missed")
	if kind != "cross" {
		in.KeepPaired(side, keys.ours, keys.theirs)
	}

	taken := take(side, pairsOf(o.Get("take")))
	if !o.Has("take") {
		for _, field := range without(side.Fields, keys.theirs) {
			copied := lower.Field{Name: field.Name, Column: side.Offer(field.Name, field.Expr())}
			taken = append(taken, takenField{copied, o.Get("source").Pos()})
		}
	}
	keepsLeft, keepsRight := kind == "left" || kind == "full", kind == "right" || kind == "full"
	checkBothSides(s, keepsLeft, keepsRight)
	if keepsRight {
		requireFit(s, side, keys.theirs, keys.theirValues)
	}
	if keepsRight && keepsLeft {
		requireFit(s, in, keys.ours, keys.ourValues)
	}
	out, pairs := pairUp(s, in, side, keys, offered(taken), keepsLeft, keepsRight)
	if !keepsLeft {
		out.Drop(expr.Not(pairs.HasRight.Expr()))
	}
	if !keepsRight {
		out.Drop(expr.Not(pairs.HasLeft.Expr()))
	}
	out.StartRows()
	for _, field := range taken {
		out.Add(field.Name, field.Column, field.pos, renameTaken)
	}
	out.Open = out.Open || !o.Has("take") && side.Incomplete()
	return out
}

// joinKeys gives the rows of a cross join all the same key.
func joinKeys(s *lower.Step, in, side *lower.Stream) (keys matchedKeys, ok bool) {
	o := s.Options
	if o.Get("type").Text() != "cross" {
		if !o.Has("keys") && !o.Broken() && !o.Get("type").Broken() {
			s.Diags.Errorf(s.Node.KeyPos(s.Kind), diag.MissingKey, "the join has no keys").
				Fixf("add \"keys: [FIELD]\"; to pair every row with every other, write \"type: cross\"")
		}
		return matchKeys(s, in, side)
	}
	for _, key := range []string{"keys", "nulls_match"} {
		if o.Has(key) {
			s.Diags.Errorf(o.KeyPos(key), diag.Conflict, "a cross join pairs all the rows, so %s does not apply", key).
				Fixf("remove it, or choose another type")
		}
	}
	same := []*plan.Expr{expr.Number(0)}
	return matchedKeys{ourValues: same, theirValues: same}, true
}

// pairUp returns the full outer join of two sides, with the fields of the left. The caller says whose rows
// it keeps without a partner. Such a right row gives the fields its key.
func pairUp(
	s *lower.Step, left, right *lower.Stream, keys matchedKeys, offered []*plan.Column, keepsLeft, keepsRight bool,
) (*lower.Stream, *plan.Pairs) {
	row := left.Row
	row.Fields = nil
	theirKeys := map[string]*plan.Column{}
	for _, field := range left.Fields {
		value := field.Expr()
		if k := lower.IndexOf(keys.ours, field.Name); k >= 0 && keepsRight {
			value, theirKeys[field.Name] = keys.ourValues[k], right.Offer(field.Name, keys.theirValues[k])
			offered = append(offered, theirKeys[field.Name])
		}
		field.Column = left.Offer(field.Name, value)
		row.Fields = append(row.Fields, field)
	}
	out, pairs := s.Join(
		lower.JoinSide{
			Rows: left, Keys: keys.ourValues, CanMatch: keys.canMatch(s, keys.ours, keys.ourValues),
			Offered: lower.Columns(row.Fields), DropsUnmatched: !keepsLeft,
		},
		lower.JoinSide{
			Rows: right, Keys: keys.theirValues, CanMatch: keys.canMatch(s, keys.theirs, keys.theirValues),
			Offered: offered, DropsUnmatched: !keepsRight,
		})
	out.Row = row
	if keepsRight {
		out.MayLackRecord()
	}
	for _, field := range keys.ours {
		if theirs := theirKeys[field.Name]; theirs != nil {
			ours := out.Fields[lower.IndexOf(out.Fields, field.Name)]
			out.Set(field.Name, out.Let(field.Name, expr.If(pairs.HasLeft.Expr(), ours.Expr(), theirs.Expr())))
		}
	}
	return out, pairs
}

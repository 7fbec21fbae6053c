package steps

import (
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

func limit(s *lower.Step, in *lower.Stream) *lower.Stream {
	key, _ := keysBy(s, in, "each copy would pass that many rows")
	if len(key) == 0 {
		warnOfLimit(s)
	}
	var before *plan.Expr
	if len(key) == 0 {
		before = in.Sequence()
	} else {
		before = in.Occurrences(values(key)...)
	}
	rows := s.Count("rows", s.Options.LongForm().Get("rows"), 0)
	if !s.Options.Has("skip") {
		in.Drop(s.Relate(before, ">=", rows))
		return in
	}
	skip := s.Count("skip", s.Options.Get("skip"), 0)
	in.Drop(expr.Or(s.Relate(before, "<", skip), s.Relate(expr.Infix(before, "-", skip), ">=", rows)))
	return in
}

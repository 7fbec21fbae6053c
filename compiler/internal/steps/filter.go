package steps

import (
	"cmp"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
)

func filter(s *lower.Step, in *lower.Stream) *lower.Stream {
	where := cmp.Or(in.Condition(s.Options.LongForm().Get("where"), ""), expr.Truth(true))
	fails := expr.Not(expr.IsTrue(where))
	if otherwise := s.Options.Get("else"); otherwise != nil {
		s.Send(in.Divert(fails), otherwise)
	} else {
		in.Drop(fails)
	}
	return in
}

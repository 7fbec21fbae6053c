package steps

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

func switchTargets(options *load.Node) (names []*load.Node) {
	for _, c := range options.Get("cases").Items() {
		names = append(names, c.Get("to").Items()...)
	}
	return append(names, options.Get("else").Items()...)
}

func hasElse(options *load.Node) bool { return options.Has("else") }

func switchCases(s *lower.Step, in *lower.Stream) *lower.Stream {
	var subject *plan.Expr
	var column *plan.Column
	var isNew bool
	value := s.Compile(s.Options.Get("value"), in, "", s.Diags)
	if value != nil {
		column, isNew = s.ColumnFor("subject", value)
		subject = column.Expr()
	}
	cases := s.Options.Get("cases").Items()
	conditions := lists.Map(cases, func(c *load.Node) *plan.Expr {
		return cmp.Or(caseCondition(s, in, c, subject), expr.Truth(false))
	})

	if isNew {
		in.Define(column, value)
	}
	cases, conditions = joinCases(s, in, cases, conditions)
	for i, c := range cases {
		s.Send(in.Divert(conditions[i]), c.Get("to").Items()...)
	}
	if otherwise := s.Options.Get("else"); otherwise != nil {
		in.Guard()
		s.Send(in, otherwise)
	}
	return in
}

// joinCases leaves one case for each list of targets. Otherwise each case would be an input of its own to them.
func joinCases(
	s *lower.Step, in *lower.Stream, cases []*load.Node, conditions []*plan.Expr,
) ([]*load.Node, []*plan.Expr) {
	var joined []*load.Node
	numbers := map[string]int64{}
	targets := func(c *load.Node) string { return fmt.Sprintf("%q", c.Get("to").Texts()) }
	for _, c := range cases {
		if numbers[targets(c)] == 0 {
			joined = append(joined, c)
			numbers[targets(c)] = int64(len(joined))
		}
	}
	if len(joined) == len(cases) {
		return cases, conditions
	}

	chosen := chooseNumber(s, in, conditions, lists.Map(cases, func(c *load.Node) int64 { return numbers[targets(c)] }))
	conditions = nil
	for i := range joined {
		conditions = append(conditions, s.Relate(chosen, "==", expr.Number(int64(i+1))))
	}
	return joined, conditions
}

func caseCondition(s *lower.Step, in *lower.Stream, c *load.Node, subject *plan.Expr) *plan.Expr {
	switch {
	case c.Broken():
	case c.Has("when") == c.Has("is"):
		s.Errorf(c, diag.Conflict, "a case needs exactly one of when and is").
			Fixf("write \"when: CONDITION\", or \"is: VALUE\" under a switch with a value")
	case c.Has("when"):
		return in.Condition(c.Get("when"), "")
	case !s.Options.Has("value"):
		s.Diags.Errorf(c.KeyPos("is"), diag.MissingKey, "is needs something to be compared with").
			Fixf("add \"value: FIELD\" to the switch")
	case subject != nil:
		listed := c.Get("is").Items()
		if c.Get("is").IsNull() {
			listed = []*load.Node{c.Get("is")}
		}
		return isAmong(s, subject, listed)
	}
	return nil
}

// isAmong tests whether a value is one of those written in the definition. It returns nil after a mistake.
func isAmong(s *lower.Step, x *plan.Expr, listed []*load.Node) *plan.Expr {
	allowed := lists.Map(listed, func(item *load.Node) *plan.Expr { return s.Value(item, x.Type) })
	if slices.Contains(allowed, nil) {
		return nil
	}
	among, _ := s.Builder.In(x, allowed) // they all have one type
	return among
}

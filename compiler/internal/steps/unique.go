package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/aggregate"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

func unique(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	fields, known := in.Fields, true
	if o.Has("by") {
		fields, known = in.AllNamed(o.Get("by"))
	}
	if known {
		in.KeepTogether(fields, "each copy would keep its own first row")
	}
	key := lower.Columns(fields)
	if o.Get("ignore_case").Bool() {
		ignoreCase(s, in, key)
	}

	var total *plan.Column
	count := o.Get("count")
	if count != nil {
		counting := aggregate.New(s, in, key)
		total = counting.Count().Column
		in.Totals(counting.Grouping())
	}
	if policy := o.Get("on_duplicate").Text(); policy == "reject" || policy == "" && s.Node.Has("on_error") {
		refuseRepeats(s, in, fields, plan.Refs(key))
	} else if repeats := in.Repeats(plan.Refs(key)...); count != nil {
		s.Spec.Merged = append(s.Spec.Merged, in.Divert(repeats).Count())
	} else {
		in.Drop(repeats)
	}
	if count != nil {
		in.Add(count.Text(), total, count.Pos(), "choose another name")
	}
	return in
}

// ignoreCase replaces each string of a key with its lower case.
func ignoreCase(s *lower.Step, in *lower.Stream, key []*plan.Column) {
	for i, column := range key {
		if column.Type != expr.String {
			continue
		}
		if in.IsRoutedBy(column) {
			s.Errorf(s.Options.Get("ignore_case"), diag.Scattered,
				"routing heeds letter case, so keys that this step calls equal would reach different partitions").
				Fixf("compute lower(%s) first, and use that field in both by and partition", column.Name)
		}
		key[i] = in.Let(column.Name+" folded", s.Lower(column.Expr()))
	}
}

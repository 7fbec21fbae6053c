package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/format/series"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var seriesFormat = plan.Format{Package: "format/series", Constant: true}

func rangeOf(s *lower.Step, _ *lower.Stream) *lower.Stream {
	o, endKey := s.Options, "to"
	if o.Has("before") {
		endKey = "before"
	}
	t, ok := s.Type(o.Get("type"))
	options := spec.Range{
		Field: spec.Field{Name: o.Get("field").Text(), Type: t, Required: true}, Before: o.Has("before"),
		From: s.PublicTemplate(o.Get("from")), End: s.PublicTemplate(o.Get(endKey)), Step: s.PublicTemplate(o.Get("step")),
	}
	switch {
	case !ok || o.Broken() || o.Get("field") == nil:
		return s.Unknown()
	case t != expr.Int && t != expr.Date && (t.Kind != spec.Decimal || t.Wide()):
		s.Errorf(o.Get("type"), diag.BadType, "a range cannot count in %s", t).
			Fixf("use int, date, or a decimal of up to 18 digits, and compute other values from it")
	case o.Has("to") && o.Has("before"):
		s.Diags.Errorf(o.KeyPos("before"), diag.Conflict, "the range has two ends").Fixf("remove one of to and before")
	case !o.Has(endKey):
		s.Diags.Errorf(s.Node.KeyPos(s.Kind), diag.MissingKey, "the range has no end").
			Fixf("add to, which counts too, or before, which does not")
	default:
		if bad := checkSeries(s, options, endKey); bad != nil {
			s.Errorf(o.Get(bad.Key), diag.BadValue, "%s", bad.Problem).Fixf("%s", bad.Fix)
		}
	}
	return declared{fields: []spec.Field{options.Field}}.scan(s, s.Reader(options))
}

// checkSeries returns the first mistake among the keys that no parameter gives.
func checkSeries(s *lower.Step, r spec.Range, endKey string) (bad *series.Mistake) {
	allFixed := true
	for _, key := range []string{"from", endKey, "step"} {
		switch n := s.Options.Get(key); {
		case !lower.IsFixed(n):
			allFixed = false
		case key == "step":
			_, _, bad = series.ParseStep(n.Text(), r.Field.Type)
		default:
			_, bad = series.Parse(key, n.Text(), r.Field.Type)
		}
		if bad != nil {
			return bad
		}
	}
	if !allFixed {
		return nil
	}
	measured, bad := series.Measure(r)
	if measured.Backward {
		return &series.Mistake{
			Key: endKey, Problem: "the steps lead away from this end, so the range has no rows",
			Fix: "swap the ends, or change the sign of step",
		}
	}
	return bad
}

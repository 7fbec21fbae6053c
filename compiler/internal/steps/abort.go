package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func abort(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	mode := spec.AbortMode(o.Get("mode").Text())
	if mode == spec.AbortStopInput && !in.IsDirect() {
		s.Errorf(o.Get("mode"), diag.StopInput,
			"stop_input ends a source at a row, but these rows come only after their source has been read to its end").
			Fixf("move the abort before any sort, group, join or merge of sources, or use \"mode: stop\"")
	}
	if mode == spec.AbortStopInput {
		refuseEarlyEnd(s)
	}
	when := expr.Truth(true)
	if condition := in.Condition(o.Get("when"), ""); condition != nil {
		when = expr.IsTrue(condition)
	}
	s.Spec.Wording = o.Get("message").Text()
	message, copyNr := in.Message(o.Get("message")), in.CopyNr()
	if !o.Has("message") {
		message = expr.Text("a row fired the abort")
		if o.Has("when") {
			message = expr.Text("a row fired the abort: " + o.Get("when").Text())
		}
	}

	counts := in.Let("counts", when).Expr()
	fires := counts
	threshold := s.Count("threshold", o.Get("threshold"), 0)
	if threshold.Kind != plan.Const || threshold.Value != int64(0) {
		fires = expr.And(counts, s.Relate(in.Occurrences(counts), ">=", threshold))
	}
	level := logs.RowLevel
	if o.Get("always_log_rows").Bool() {
		level = logs.Minimal
	}
	logged := in.Split()
	logged.Divert(expr.Not(counts))
	log(s, logged, level, 0, copyNr, describeRow(s, in.Fields))

	in.Drop(fires).Abort(mode, message)
	return in
}

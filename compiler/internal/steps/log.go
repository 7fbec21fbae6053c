package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/logs"
)

func logRows(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	level, err := logs.ParseLevel(o.Get("level").Text())
	if o.Get("level") != nil {
		s.Fine(o.Get("level"), diag.BadValue, err)
	}
	var pieces []*plan.Expr
	if s.Spec.Partition != nil {
		pieces = append(pieces, expr.Text("["), expr.Coalesce(in.PartitionID(), expr.Text("")), expr.Text("] "))
	}
	fields := in.Fields
	if o.Has("message") || o.Has("fields") {
		fields, _ = in.AllNamed(o.Get("fields"))
	}
	pieces = append(pieces, in.Message(o.Get("message")))
	if o.Has("message") && len(fields) > 0 {
		pieces = append(pieces, expr.Text(": "))
	}
	log(s, in, level, o.Get("limit").Int(), in.CopyNr(), expr.Join(append(pieces, describeRow(s, fields))...))
	return in
}

func log(s *lower.Step, in *lower.Stream, level logs.Level, limit int, copyNr, text *plan.Expr) {
	part := s.Part("log",
		plan.Invoke{Package: expr.Runtime("engine"), Name: "NewRowLog", Args: []any{plan.TheStep, level, limit}})
	in.Do(&plan.Log{Part: part, Copy: copyNr, Text: text})
}

func describeRow(s *lower.Step, fields []lower.Field) *plan.Expr {
	var pieces []*plan.Expr
	for i, field := range fields {
		if i > 0 {
			pieces = append(pieces, expr.Text(", "))
		}
		pieces = append(pieces, expr.Text(field.Name+"="), expr.Coalesce(s.Text(field.Expr()), expr.Text("null")))
	}
	return expr.Join(pieces...)
}

package steps

import (
	"cmp"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var resultFormat = plan.Format{Package: "format/handover", Fieldless: true}

func setVariables(s *lower.Step, in *lower.Stream) *lower.Stream {
	var variables lower.Row
	s.Compute(&variables, s.Options, in)(in)
	for _, entry := range s.Options.Entries() {
		s.Claim("the variable "+entry.Key, entry.Value)
	}
	s.Plan.Handover.Variables = append(s.Plan.Handover.Variables, handUp(s, in, "NewVariables", variables.Fields)...)
	return in
}

func writeResult(s *lower.Step, in *lower.Stream) *lower.Stream {
	fields := in.Fields
	if chosen := s.Options.Get("fields"); chosen != nil {
		fields, _ = in.AllNamed(chosen)
	}
	s.Claim("the result rows", s.Options)
	warnOfResult(s)
	s.Plan.Handover.Result = handUp(s, in, "NewResult", fields)
	return in
}

func handUp(s *lower.Step, in *lower.Stream, constructor string, fields []lower.Field) []spec.Field {
	if len(fields) == 0 && !in.Incomplete() && !s.Diags.HasErrors() {
		s.Diags.Errorf(s.Pos(), diag.BadValue, "there is nothing to hand up")
	}
	write := &plan.Write{Part: s.Part("", lower.Constructor(resultFormat.Package, constructor, lower.Names(fields)))}
	write.Values = lists.Map(values(fields), s.HandedOver)
	in.Write(write)
	return lower.Specs(fields)
}

func readResult(s *lower.Step, _ *lower.Stream) *lower.Stream {
	d := declareFields(s, spec.Marks{})
	if s.Plan.Handover.Reads == nil {
		s.Plan.Handover.Reads = []string{} // it reads the rows, if none of their fields
	}
	for _, field := range d.fields {
		s.Plan.Handover.Reads = append(s.Plan.Handover.Reads, cmp.Or(field.Column, field.Name))
	}
	return d.scan(s, s.Reader(d.fields, s.ZoneOption()))
}

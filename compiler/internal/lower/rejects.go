package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Guard takes the rows with faults out of the stream, if there can be any.
func (s *Stream) Guard() { s.guard(nil) }

// Keep says which fields the rejects of a stream have, where its rows are not those that entered the step.
func (s *Stream) Keep(fields []Field) { s.entered = slices.Clone(fields) }

// guard lets changeFields change the fields that a reject keeps.
func (s *Stream) guard(changeFields func(rejects *Stream)) {
	if !s.faulty {
		return
	}
	step, op := s.step, &plan.Guard{Origin: s.place()}
	if step.OnError != nil {
		s.identify(op)
	}
	s.add(op)
	s.faulty, s.counter = false, noCounter
	if step.OnError == nil {
		return
	}
	rejects := s.branch()
	rejects.Fields, rejects.onlyRejects, rejects.scatteredBy = slices.Clone(s.entered), true, nil
	op.Rejects = rejects.flow
	if changeFields != nil {
		changeFields(rejects)
	}
	rejects.addDiagnostics(op)
	if step.Spec.Report == spec.ReportAll {
		rejects.repeated = true
		rejects.Number()
	}
	rejects.Count()
	step.rejects = append(step.rejects, rejects)
}

func (s *Stream) addDiagnostics(op *plan.Guard) {
	step := s.step
	op.Count, op.Fields = step.Column("errorCount", expr.Int, false), step.Column("errorFields", expr.String, false)
	op.Codes = step.Column("errorCodes", expr.String, false)
	op.Descriptions = step.Column("errorDescriptions", expr.String, false)
	s.Fields = slices.DeleteFunc(s.Fields, func(f Field) bool { return f.Diagnostic })
	renames := step.OnError.Get("columns")
	for _, d := range []struct {
		name  string
		value *plan.Expr
	}{
		{"error_step", expr.Text(step.Name)},
		{"error_file", s.orNull(s.origin.file, expr.Text(""))},
		{"error_line", s.orNull(s.origin.line, expr.Number(0))},
		{"error_count", op.Count.Expr()},
		{"error_fields", s.orNull(op.Fields, expr.Text(""))},
		{"error_codes", op.Codes.Expr()},
		{"error_descriptions", op.Descriptions.Expr()},
		{"error_record", s.orNull(s.origin.record, expr.Text(""))},
	} {
		name, pos := d.name, step.OnError.Pos()
		if rename := renames.Get(d.name); rename.IsScalar() {
			name, pos = rename.Text(), rename.Pos()
		} else if renames.Has(d.name) {
			continue
		}
		s.Add(name, s.Let(name, d.value), pos,
			"give the diagnostic column another name, as \"columns: {"+d.name+": NAME}\" in the on_error")
		s.Fields[IndexOf(s.Fields, name)].Diagnostic = true
	}
}

// orNull returns a column's value, with null in place of the value none. It is always null if there is no column.
func (s *Stream) orNull(column *plan.Column, none *plan.Expr) *plan.Expr {
	if column == nil {
		return expr.Null(none.Type)
	}
	return s.step.NullWhen(column.Expr(), none)
}

// checkCanFail warns of an on_error that no row can take. Its target still gets a stream, for the fields.
func (s *Step) checkCanFail(in *Stream) {
	if len(s.rejects) > 0 || s.OnError == nil || s.SharesOnError || s.Options == nil {
		return
	}
	if !s.out.Incomplete() && !s.Diags.HasErrors() {
		s.Diags.Warnf(s.Node.KeyPos("on_error"), diag.CannotFail, "no row can fail in %q", s.Name).
			Fixf("remove its on_error")
	}
	none := s.out.Split()
	if in != s.out {
		none.Keep(none.Fields)
	}
	none.faulty = true
	none.Guard()
}

package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/diag"
	"github.com/sluice-etl/sluice/internal/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Guard takes the rows with faults out of the stream, if there can be any.
func (s *Stream) Guard() { s.guard(nil) }

// Keep says which fields the rejects of a stream have, where its rows are not those that entered the step.
func (s *Stream) Keep(fields []Field) { s.entered = slices.Clone(fields) }

// guard lets restate change the fields that a reject keeps.
func (s *Stream) guard(restate func(rejects *Stream)) {
	if !s.faulty {
		return
	}
	s.faulty, s.counter = false, noCounter
	op := &plan.Guard{Origin: s.place()}
	s.add(op)
	step := s.step
	if step.OnError == nil {
		return
	}
	rejects := s.branch()
	rejects.Fields, rejects.onlyRejects, rejects.scatteredBy = slices.Clone(s.entered), true, nil
	op.Rejects = rejects.flow
	if restate != nil {
		restate(rejects)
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
	op.Codes, op.Descriptions = step.Column("errorCodes", expr.String, false), step.Column("errorDescriptions", expr.String, false)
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
		s.Add(name, s.Let(name, d.value), pos, "give the diagnostic column another name, as \"columns: {"+d.name+": NAME}\" in the on_error")
		s.Fields[IndexOf(s.Fields, name)].Diagnostic = true
	}
}

// orNull returns a column's value, or null where that is none.
func (s *Stream) orNull(column *plan.Column, none *plan.Expr) *plan.Expr {
	if column == nil {
		return expr.Null(none.Type)
	}
	return s.step.NullWhen(column.Expr(), none)
}

// checkCanFail warns of an on_error that nothing can take. Its target still learns the fields.
func (s *Step) checkCanFail(in *Stream) {
	if len(s.rejects) > 0 || s.OnError == nil || s.SharesOnError || s.Options == nil {
		return
	}
	if !s.out.Incomplete() && !s.Diags.HasErrors() {
		s.Diags.Warnf(s.Node.KeyPos("on_error"), diag.CannotFail, "no row can fail in %q", s.Name).Fixf("remove its on_error")
	}
	none := s.out.Split()
	if in != s.out {
		none.Keep(none.Fields)
	}
	none.faulty = true
	none.Guard()
}

func (p *Pipeline) declareBudgets() {
	var shared spec.Budget
	for _, s := range p.steps {
		switch {
		case len(s.rejects) == 0:
		case s.SharesOnError:
			shared.Steps = append(shared.Steps, s.Index)
		default:
			p.declareBudget(spec.Budget{Steps: []int{s.Index}, Seen: []int{s.Index}}, s.OnError)
		}
	}
	if shared.Steps != nil {
		shared.Seen = p.sourcesOf(shared.Steps)
		p.declareBudget(shared, p.Definition.Get("on_error"))
	}
}

// sourcesOf returns the sources whose rows reach some steps. A table that is only consulted brings none, unless its
// own reader is among the steps.
func (p *Pipeline) sourcesOf(steps []int) (sources []int) {
	reached := map[int]bool{}
	for _, step := range steps {
		reached[step] = true
	}
	for _, step := range slices.Backward(p.Graph.Order) {
		if !reached[step.Index] {
			continue
		}
		for _, hop := range step.In {
			reached[hop.From.Index] = reached[hop.From.Index] || hop.Kind != spec.SideHop
		}
		if step.Role == graph.Source {
			sources = append(sources, step.Index)
		}
	}
	slices.Sort(sources)
	return sources
}

func (p *Pipeline) declareBudget(budget spec.Budget, onError *load.Node) {
	budget.MaxErrors, budget.MinRows = p.PublicTemplate(onError.Get("max_errors")), p.PublicTemplate(onError.Get("min_rows"))
	budget.MaxPercent = p.PublicTemplate(onError.Get("max_percent"))
	p.Plan.Budgets = append(p.Plan.Budgets, budget)

	switch percent := onError.Get("max_percent"); {
	case onError.Broken():
	case IsFixed(percent) && !p.Fine(percent, diag.BadValue, p.checkPercent(percent.Text())):
	case percent == nil && budget.MaxErrors == "":
		p.Diags.Warnf(onError.Pos(), diag.WeakThreshold, "this on_error has no limit, so a run that rejects every row still succeeds").
			Fixf("add \"max_percent: 2, min_rows: 5000\" or max_errors; \"max_percent: 100\" says that any number is meant")
	case percent != nil && budget.MinRows == "" && percent.Text() != "100":
		p.Diags.Warnf(percent.Pos(), diag.WeakThreshold, "without min_rows, one bad row at the start is 100%% and fails the run").Fixf("add \"min_rows: 5000\"")
	}
}

func (p *Pipeline) checkPercent(text string) error {
	_, err := p.Constant(text, expr.Decimal(7, 4))
	return err
}

package lower

import (
	"math"
	"slices"
	"strconv"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// base is a set of rows that max_percent holds for: those of a source, or those that enter a step.
type base struct {
	spec.Base
	phase *plan.Phase
}

// budget lists the bases that the rejects of an on_error may belong to.
type budget []*base

// number returns the index by which a run knows a base.
func (g *budget) number(b *base) *plan.Expr {
	if !slices.Contains(*g, b) {
		*g = append(*g, b)
	}
	return expr.Number(int64(slices.Index(*g, b)))
}

// identity tells a row from all others that count against a budget. It is empty where there is no such budget.
type identity struct {
	// bases lists those that the row may belong to. If there are several, which holds the number of its own.
	bases []*base
	which *plan.Column
	// position is that of the row in its base, where the first row of a block is 1.
	position *plan.Expr
}

func (id identity) base(g *budget) *plan.Expr {
	if id.which != nil {
		return id.which.Expr()
	}
	return g.number(id.bases[0])
}

// newIdentity makes the stream's rows a base of their own. Whole says that they are all the rows of the phase.
func (s *Stream) newIdentity(name string, whole bool) identity {
	b := &base{Base: spec.Base{Name: name}, phase: s.phase}
	if whole {
		return identity{bases: []*base{b}, position: expr.Infix(s.phase.Row.Expr(), "+", expr.Number(1))}
	}
	b.Rows = []int{s.Count()}
	position := s.step.Column("position", expr.Int, false)
	s.add(&plan.Number{Column: position})
	return identity{bases: []*base{b}, position: position.Expr()}
}

func (s *Step) hasOwnBudget() bool { return s.OnError != nil && !s.SharesOnError }

func (s *Stream) identifyInStep(name string) {
	if s.step.hasOwnBudget() {
		s.inStep = s.newIdentity(name, false)
	}
}

// StartRows says that the step has made these rows out of others. They are a new source to the thresholds.
func (s *Stream) StartRows() { s.startRows(s.step.Name, false) }

func (s *Stream) startRows(name string, whole bool) {
	if s.step.hasOwnBudget() {
		s.inStep = s.newIdentity(name, whole)
	}
	if s.step.Definition.Has("on_error") {
		s.inSource = s.newIdentity(name, whole)
	}
}

// uniteIdentities lets the rows of a merge remember their sources.
func (s *Step) uniteIdentities(inputs []*Stream) (united identity) {
	if slices.ContainsFunc(inputs, func(in *Stream) bool { return in.inSource.bases == nil }) {
		return identity{}
	}
	first := inputs[0].inSource
	if !slices.ContainsFunc(inputs, func(in *Stream) bool { return in.inSource.position != first.position }) {
		return first
	}
	numbers, positions := make([]*plan.Expr, len(inputs)), make([]*plan.Expr, len(inputs))
	for i, in := range inputs {
		numbers[i], positions[i] = in.inSource.base(&s.shared), in.inSource.position
		for _, b := range in.inSource.bases {
			if !slices.Contains(united.bases, b) {
				united.bases = append(united.bases, b)
			}
		}
	}
	united.which = s.mergedColumn("source", inputs, numbers)
	united.position =
		s.mergedColumn("position", inputs, positions).Expr()
	return united
}

// identify gives a guard the base and the position of each row, by which its budget counts a row once.
func (s *Stream) identify(op *plan.Guard) {
	id, g := s.inStep, &s.step.budget
	if s.step.SharesOnError {
		id, g = s.inSource, &s.step.shared
	}
	if id.bases == nil { // a mistake has hidden where the rows come from
		id = s.newIdentity(s.step.Name, false)
	}
	number := id.base(g)
	for _, b := range id.bases {
		b.Recurs = b.Recurs || s.step.SharesOnError && b.phase != s.phase
	}
	if b := id.bases[0]; id.which != nil || b != (*g)[0] || b.Rows != nil || b.phase != s.phase {
		op.Base, op.Position = number, id.position
	}
}

func (p *Pipeline) declareBudgets() {
	var sharing []int
	for _, s := range p.steps {
		switch {
		case len(s.rejects) == 0:
		case s.SharesOnError:
			sharing = append(sharing, s.Index)
		default:
			p.declareBudget([]int{s.Index}, s.budget, s.OnError)
		}
	}
	if sharing != nil {
		p.declareBudget(sharing, p.shared, p.Definition.Get("on_error"))
	}
}

func (p *Pipeline) declareBudget(steps []int, bases budget, onError *load.Node) {
	budget := spec.Budget{Steps: steps}
	for _, b := range bases {
		b.Phase = slices.Index(p.Plan.Phases, b.phase)
		budget.Bases = append(budget.Bases, b.Base)
	}
	budget.MaxErrors = p.PublicTemplate(onError.Get("max_errors"))
	budget.MinRows = p.PublicTemplate(onError.Get("min_rows"))
	budget.MaxPercent = p.PublicTemplate(onError.Get("max_percent"))
	p.Plan.Budgets = append(p.Plan.Budgets, budget)

	switch percent := onError.Get("max_percent"); {
	case onError.Broken():
	case IsFixed(percent) && !p.Fine(percent, diag.BadValue, p.checkPercent(percent.Text())):
	case percent == nil && budget.MaxErrors == "":
		p.Diags.Warnf(onError.Pos(), diag.WeakThreshold,
			"this on_error has no limit, so a run that rejects every row still succeeds").
			Fixf(`add "max_percent: 2, min_rows: 100" or max_errors; "max_percent: 100" says that any number is meant`)
	case percent != nil && budget.MinRows == "" && percent.Text() != "100":
		p.Diags.Warnf(percent.Pos(), diag.WeakThreshold,
			"without min_rows, one bad row at the start is 100%% and fails the run").
			Fixf(`add "min_rows: %d"`, safeMinRows(percent.Text()))
	}
}

// safeMinRows returns a min_rows under which a short input may have two rejects, and no more.
func safeMinRows(maxPercent string) int {
	percent, err := strconv.ParseFloat(maxPercent, 64)
	if err != nil || percent == 0 { // a parameter, or no reject at all
		return 100
	}
	return int(math.Ceil(200 / percent))
}

func (p *Pipeline) checkPercent(text string) error {
	_, err := p.Constant(text, expr.Decimal(7, 4))
	return err
}

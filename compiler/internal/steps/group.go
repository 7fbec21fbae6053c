package steps

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/aggregate"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

func group(s *lower.Step, in *lower.Stream) *lower.Stream {
	scope := newGroupScope(s, in)
	if !s.Options.Has("by") && !s.Options.Has("aggregate") && !s.Options.Broken() {
		s.Diags.Errorf(s.Pos(), diag.MissingKey, "the group has neither keys nor results").
			Fixf("add by, aggregate or both")
	}

	for _, entry := range s.Options.Get("aggregate").Entries() {
		if lower.IndexOf(scope.keys, entry.Key) >= 0 {
			s.Diags.Errorf(entry.Pos, diag.DuplicateName, "%q is already a key of the group", entry.Key).
				Fixf("give the result another name")
		}
	}
	define := s.Compute(scope.row, s.Options.Get("aggregate"), scope)
	out := scope.fold(s)
	define(out)
	return out
}

// groupScope lets the results of a group see its keys and each other, and aggregates see its rows.
type groupScope struct {
	*aggregate.Set
	in    *lower.Stream
	keys  []lower.Field
	row   *lower.Row
	diags *diag.List
}

func newGroupScope(s *lower.Step, in *lower.Stream) *groupScope {
	keys, known := keysBy(s, in, "each copy would write its own, partial totals")
	checkTotals(s, true)
	return &groupScope{
		Set: aggregate.New(s, in, lower.Columns(keys)), in: in, keys: keys,
		row: &lower.Row{Fields: slices.Clone(keys), Open: !known}, diags: s.Diags,
	}
}

// fold returns a row for each key, once all the results are compiled.
func (g *groupScope) fold(s *lower.Step) *lower.Stream {
	out := g.Group()
	rows, one := g.Count(), expr.Number(1)
	s.Spec.Merged = append(s.Spec.Merged, out.CountAs(s.Relate(rows, ">", one), expr.Infix(rows, "-", one)))
	if len(g.keys) == 0 {
		s.Spec.Added = append(s.Spec.Added, out.CountIf(s.Relate(rows, "<", one)))
	}
	out.StartRows()
	out.Row = *g.row
	out.Keep(g.keys)
	if len(g.keys) > 0 {
		s.GroupKey = plan.GroupKey{Fields: strings.Join(lower.Names(g.keys), ", "), Text: keyText(s, g.keys)}
	}
	return out
}

func (g *groupScope) HasField(name string) bool { return g.row.HasField(name) || g.in.HasField(name) }

func (g *groupScope) Meant(name string) string { return g.in.Meant(name) }

func (g *groupScope) Field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic) {
	field, unknown := g.row.Find(name, pos, g.diags)
	if unknown != nil && g.in.HasField(name) {
		unknown.Code, unknown.Message = diag.BadExpression, "\""+name+"\" differs among the rows of a group"
		unknown.Fixf("add it to by, or put it inside an aggregate, such as sum(%s) or first(%[1]s)",
			expr.Reference(name))
	}
	return field.Expr(), unknown
}

func (g *groupScope) Call(call *expr.Call) (*plan.Expr, bool) {
	switch call.Name {
	case "param":
		return g.in.Call(call)
	case "partition_id", "partition_nr", "copy_nr":
		ofRow, _ := g.in.Call(call)
		return g.First(ofRow), true
	}
	return g.Aggregate(call.Name, call, g.in)
}

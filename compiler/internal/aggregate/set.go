// Package aggregate turns aggregate and window functions into a state, the updates that each row makes to it, and
// an expression over the final state.
package aggregate

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Set collects the functions of one step that share a pass over its rows.
type Set struct {
	step     *lower.Step
	rows     *lower.Stream
	grouping plan.Grouping
	frames   []plan.Frame
	totals   map[*plan.Column]runningSum
	// ordered is set once a function depends on the order of the rows.
	ordered bool
	subset
	// newPeers is true in a row that does not tie with the one before it. It is nil until a rank needs it.
	newPeers *plan.Expr

	// The operators that the functions need wait until all are compiled, so that one guard sees all their faults.
	arguments   []plan.Let
	distinct    []distinct
	sortedLists []sortedList
	stats       stats
}

// table is a row for each group, and the columns that hold its results.
type table struct {
	groups  *lower.Stream
	results []*plan.Column
}

// distinct counts the earlier rows of a group with the same value.
type distinct struct{ value, earlier *plan.Column }

// New returns an empty set over some rows, which are grouped by a key.
func New(step *lower.Step, rows *lower.Stream, key []*plan.Column) *Set {
	return &Set{
		step: step, rows: rows, grouping: plan.Grouping{Keys: key, Always: len(key) == 0},
		totals: map[*plan.Column]runningSum{},
	}
}

// IsEmpty reports whether the set has no function.
func (a *Set) IsEmpty() bool {
	return len(a.grouping.State)+len(a.frames)+len(a.sortedLists) == 0 && a.stats.isEmpty()
}

// IsOrdered reports whether the order of a group's rows can change a result.
func (a *Set) IsOrdered() bool { return a.ordered }

// Grouping returns the state and its updates. Each group counts its rows, so that a lost one shows.
func (a *Set) Grouping() *plan.Grouping {
	a.Count()
	return &a.grouping
}

// column returns a column that will hold an expression's value for each row.
func (a *Set) column(e *plan.Expr) *plan.Column {
	column, isNew := a.step.ColumnFor(nameFor(e), e)
	if isNew {
		a.arguments = append(a.arguments, plan.Let{Column: column, Value: e})
	}
	return column
}

// nameFor names an expression after the columns that it reads, for generated code.
func nameFor(e *plan.Expr) (name string) {
	if e.Kind == plan.Ref {
		return e.Column.Name + " "
	}
	for _, arg := range e.Args {
		if read := nameFor(arg); !strings.Contains(name, read) {
			name += read
		}
	}
	return name
}

// argument makes an expression's value available to the updates.
func (a *Set) argument(e *plan.Expr) *plan.Expr {
	column := a.column(e)
	a.grouping.Args = lists.AppendNew(a.grouping.Args, column)
	return column.Expr()
}

func (a *Set) state(name string, t spec.Type, nullable bool) *plan.Expr {
	column := a.step.Column(name, t, nullable)
	a.grouping.State = append(a.grouping.State, column)
	return column.Expr()
}

func (a *Set) update(state, when, value *plan.Expr) {
	update := plan.Update{State: state.Column, When: a.restrict(when), Value: value}
	a.grouping.Updates = append(a.grouping.Updates, update)
}

// later returns the column that holds the same state for some later rows, when the two are merged.
func (a *Set) later(state *plan.Expr) *plan.Expr {
	g := &a.grouping
	if g.Later == nil {
		g.Later = map[*plan.Column]*plan.Column{}
	}
	if g.Later[state.Column] == nil {
		g.Later[state.Column] = a.step.Column("later "+state.Column.Name, state.Type, state.Nullable)
	}
	return g.Later[state.Column].Expr()
}

// merge says how a state takes in that of some later rows.
func (a *Set) merge(state, when, value *plan.Expr) {
	a.grouping.Merges = append(a.grouping.Merges, plan.Update{State: state.Column, When: when, Value: value})
}

// fold gives a state both its update and its merge, where a later state is taken in just like a row's value.
func (a *Set) fold(state, x *plan.Expr, how func(x *plan.Expr) (when, value *plan.Expr)) {
	when, value := how(x)
	a.update(state, when, value)
	when, value = how(a.later(state))
	a.merge(state, when, value)
}

// whenPresent returns the condition that a value is not null; nil if it never is.
func whenPresent(x *plan.Expr) *plan.Expr {
	if !x.Nullable {
		return nil
	}
	return expr.Not(expr.IsNull(x))
}

// presenceOf returns the column of a condition that whenPresent has made, or nil.
func presenceOf(when *plan.Expr) *plan.Column {
	if when == nil || when.Kind != plan.Not || when.Args[0].Kind != plan.IsNull {
		return nil
	}
	if x := when.Args[0].Args[0]; x.Kind == plan.Ref {
		return x.Column
	}
	return nil
}

func both(when, also *plan.Expr) *plan.Expr {
	if when == nil {
		return also
	}
	return expr.And(when, also)
}

// DefineArguments adds the operators that work out what the functions take from each row.
func (a *Set) DefineArguments() {
	for _, let := range a.arguments {
		a.rows.Define(let.Column, let.Value)
	}
	a.arguments = nil
}

// prepare gets some rows ready to be folded, and returns the tables of the lists that are sorted.
func (a *Set) prepare(rows *lower.Stream) (tables []table) {
	a.DefineArguments()
	for _, d := range a.distinct {
		rows.CountOccurrences(d.earlier, append(plan.Refs(a.grouping.Keys), d.value.Expr())...)
	}
	for _, l := range a.sortedLists {
		tables = append(tables, l.gather(a.step, rows.Split(), a.grouping.Keys))
	}
	return tables
}

// summarise returns the table of the percentiles and distinct counts, if there are any.
func (a *Set) summarise(rows *lower.Stream) []table {
	if a.stats.isEmpty() {
		return nil
	}
	return []table{a.stats.summarise(rows.Split(), a.grouping.Keys, a.step.Column("rows", expr.Int, false))}
}

func (a *Set) take(rows *lower.Stream, tables []table) {
	for _, t := range tables {
		rows.TakeFrom(t.groups, plan.Refs(a.grouping.Keys), a.grouping.Keys, t.results)
	}
}

// Group folds the rows, and returns one for each key, in which the functions have their results.
func (a *Set) Group() (groups *lower.Stream) {
	tables, grouping := a.prepare(a.rows), a.Grouping()
	if len(grouping.State) == 1 && !a.stats.isEmpty() { // a summary counts the rows too
		groups = a.stats.summarise(a.rows, grouping.Keys, grouping.Rows).groups
	} else {
		tables = append(tables, a.summarise(a.rows)...)
		groups = a.rows.Group(grouping)
	}
	a.take(groups, tables)
	return groups
}

// Totals folds some rows: the set's own, or the same in another order. It returns a function that gives the functions,
// in each of the set's rows, their results for its whole group.
func (a *Set) Totals(rows *lower.Stream) (take func()) {
	tables := append(a.prepare(rows), a.summarise(rows)...)
	if len(a.grouping.State) > 0 {
		grouping := a.Grouping()
		tables = append(tables, table{rows.Split().Group(grouping), grouping.State})
	}
	return func() { a.take(a.rows, tables) }
}

// Slide gives the functions, in every row, their results for the rows of its group that a pass has taken so far.
func (a *Set) Slide(pass lower.Pass) {
	pass.Slide(&plan.Slide{Folding: a.grouping.Folding, Frames: a.frames})
}

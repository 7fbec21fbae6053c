package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/internal/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// NewPhase starts a phase that follows those of some streams, and returns its rows. They have no fields yet.
func (s *Step) NewPhase(source plan.Source, after ...*Stream) *Stream {
	loop := &plan.Loop{Step: s.Index, Body: &plan.Flow{Step: s.Index}}
	phase := &plan.Phase{Step: s.Index, Source: source, Loops: []*plan.Loop{loop}, Row: s.Column("position", expr.Int, false)}
	phase.OnlyRejects = len(after) > 0 && s.OnlyRejects
	for _, earlier := range after {
		phase.Needs = append(phase.Needs, earlier.phase)
		phase.OnlyRejects = phase.OnlyRejects && earlier.onlyRejects
	}
	s.Plan.Phases = append(s.Plan.Phases, phase)
	return &Stream{
		step: s, phase: phase, loop: loop, flow: loop.Body,
		positions: []*plan.Column{phase.Row}, counter: noCounter, onlyRejects: phase.OnlyRejects,
	}
}

// Scan starts a phase that reads rows from outside. HasRecords says that its cursor knows their raw text,
// and open that a mistake has hidden some fields.
func (s *Step) Scan(part *plan.Part, fields []plan.ScanField, hasRecords, open bool) *Stream {
	scan := &plan.Scan{
		Part: part, Fields: fields, Batched: part.Make.Package == expr.Runtime("csv"),
		File: s.Column("file", expr.String, false), Line: s.Column("line", expr.Int, false),
		Header: s.Column("header", expr.String, false), Record: s.Column("record", expr.String, false),
	}
	out := s.NewPhase(scan)
	out.Open, out.origin = open, origin{file: scan.File, line: scan.Line}
	if hasRecords {
		out.origin.header, out.origin.record = scan.Header, scan.Record
	}
	for _, field := range fields {
		out.Fields = append(out.Fields, Field{Name: field.Name, Column: field.Column})
	}
	s.Reads(out)
	s.Spec.Report, s.Spec.Separator = spec.ReportConcatenate, "; " // a row is corrected once, for all its bad cells

	out.faulty = true
	out.guard(func(rejects *Stream) {
		for k, field := range rejects.Fields {
			rejects.Fields[k].Column = rejects.Let(field.Name, &plan.Expr{Kind: plan.Cell, Type: expr.String, Nullable: true, Value: k})
		}
	})
	return out
}

// Store keeps the rows in a target, for a later phase.
func (s *Stream) Store(op *plan.Store) {
	s.Do(op)
	s.Fills(op.Target)
}

// moveTo goes on with the same rows in another phase or loop.
func (s *Stream) moveTo(next *Stream) {
	s.phase, s.loop, s.flow, s.counter = next.phase, next.loop, next.flow, noCounter
}

// carryTo is moveTo for a move that the step has made before it dropped any row. Its count of rows read moves too,
// since a threshold compares a reject with the rows that were seen in the same loop.
func (s *Stream) carryTo(next *Stream) {
	read := slices.Index(s.step.Spec.Read, s.counter)
	s.moveTo(next)
	if read >= 0 {
		s.step.Spec.Read[read] = s.Count()
	}
}

// Spool goes on with the same rows, in the same order, in a phase of their own.
func (s *Stream) Spool() {
	part, carry := s.step.Part("spool", Constructor("sorter", "NewMerge", 1)), &plan.Carry{}
	s.Store(&plan.Store{Target: mergeInput(part, 0), Carry: carry})
	s.carryTo(s.step.NewPhase(&plan.Replay{Part: part, Carry: carry}, s))
}

// SpoolApart makes the rows wait until those of another stream have gone by, if both are in one phase.
func (s *Stream) SpoolApart(other *Stream) {
	if s.phase == other.phase {
		s.Spool()
	}
}

func mergeInput(part *plan.Part, input int) plan.Target {
	return plan.Target{Part: part, Inlet: "Input", Args: []any{input}}
}

// Sort puts the rows in order. Ties keep theirs.
func (s *Stream) Sort(keys []SortKey) {
	part, carry := s.step.Part("sorter", Constructor("sorter", "New")), &plan.Carry{}
	s.Store(&plan.Store{Target: plan.Target{Part: part}, Keys: s.orderKeys(keys), Carry: carry})
	sorted := s.step.NewPhase(&plan.Replay{Part: part, Carry: carry}, s)
	s.moveTo(sorted)
	s.positions, s.Order = sorted.positions, keys
}

// StartSource makes the rows of a phase that the step has begun a source of their own, for later merges.
func (s *Stream) StartSource() {
	if s.phase.Step == s.step.Index {
		s.positions = []*plan.Column{s.phase.Row}
	}
}

// Slide carries state from row to row. It must follow a Sort or a Spool, and be followed by one.
func (s *Stream) Slide(op *plan.Slide) {
	s.Do(op)
	s.phase.Serial = true
}

// Group folds the rows, and returns one for each key. It has no fields yet, but the grouping's keys and state.
func (s *Stream) Group(grouping *plan.Grouping) *Stream {
	part := s.step.Part("", plan.Invoke{})
	part.Grouping = grouping
	s.Do(&plan.Fold{Part: part})
	s.Fills(plan.Target{Part: part})
	groups := s.step.NewPhase(&plan.Groups{Part: part}, s)
	if s.lane != nil && !slices.ContainsFunc(s.lane.key, func(c *plan.Column) bool { return !slices.Contains(grouping.Keys, c) }) {
		groups.lane = s.lane
	}
	return groups
}

// Join returns every pair of a full outer join, with the columns that say what each consists of. The pairs have no
// fields yet, but the columns that are offered, which must be able to be null.
func (s *Step) Join(left, right JoinSide) (*Stream, *plan.Pairs) {
	pairs := &plan.Pairs{
		Part:    s.Part("", Constructor("table", "NewJoin")),
		HasLeft: s.Column("hasLeft", expr.Bool, false), HasRight: s.Column("hasRight", expr.Bool, false),
		FirstOfLeft: s.Column("firstOfLeft", expr.Bool, false), FirstOfRight: s.Column("firstOfRight", expr.Bool, false),
	}
	// A pair has the origin of its left row, if it has one.
	var from origin
	left.Offered = slices.Clone(left.Offered)
	for i, column := range left.Rows.origin.columns() {
		if *column != nil {
			kept := s.Column((*column).Name, (*column).Type, false)
			left.Rows.Define(kept, (*column).Expr())
			*from.columns()[i], left.Offered = kept, append(left.Offered, kept)
		}
	}
	pairs.Left, pairs.Right = left.store(pairs.Part, "Left"), right.store(pairs.Part, "Right")
	out := s.NewPhase(pairs, left.Rows, right.Rows)
	out.origin = from
	return out, pairs
}

// JoinSide is one input of a join.
type JoinSide struct {
	Rows     *Stream
	Keys     []*plan.Expr
	CanMatch *plan.Expr
	Offered  []*plan.Column
}

func (side JoinSide) store(part *plan.Part, inlet string) *plan.Carry {
	carry := offer(side.Offered)
	side.Rows.Store(&plan.Store{
		Target: plan.Target{Part: part, Inlet: inlet}, Keys: plan.Keys{Hashed: true, Hash: side.Keys}, Carry: carry, CanMatch: side.CanMatch,
	})
	return carry
}

func offer(columns []*plan.Column) *plan.Carry {
	return &plan.Carry{Offered: append([]*plan.Column{}, columns...)}
}

// Offer returns a copy of a column for the other side of a join or a lookup, where it is null without a match.
// It needs an identity of its own, since both sides may stem from one stream.
func (s *Stream) Offer(name string, e *plan.Expr) *plan.Column {
	column := s.step.Column(name, e.Type, true)
	s.Define(column, e)
	return column
}

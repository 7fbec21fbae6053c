package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// newLoop adds a loop to the stream's phase.
func (s *Stream) newLoop(inputs int, gate *plan.Gate) *Stream {
	loop := &plan.Loop{Step: s.step.Index, Body: &plan.Flow{Step: s.step.Index}, Inputs: inputs, Gate: gate}
	s.phase.Loops = append(s.phase.Loops, loop)
	return &Stream{phase: s.phase, loop: loop, flow: loop.Body}
}

// Gate takes the rows through a gate, and goes on in a loop that knows its answers.
func (s *Stream) Gate(gate *plan.Gate, keys plan.Keys) { s.gate(gate, keys) }

func (s *Stream) gate(gate *plan.Gate, keys plan.Keys) *plan.Inlet {
	s.Guard()
	next := s.newLoop(1, gate)
	enqueue := &plan.Enqueue{Loop: next.loop, Keys: keys}
	s.add(enqueue)
	inlet := s.inlet(enqueue, &next.loop.Carry)
	s.carryTo(next, "queue")
	return inlet
}

// Sequence returns the number of rows that have entered the step before each one.
func (s *Stream) Sequence() *plan.Expr {
	if s.sequence == nil {
		s.sequence = s.step.Column("rowsBefore", expr.Int, false)
		part := s.step.Part("sequence", plan.Invoke{Package: expr.Runtime("engine"), Name: "NewSequence"})
		s.Gate(&plan.Gate{Kind: plan.Sequence, Part: part, Answer: s.sequence}, plan.Keys{})
	}
	return s.sequence.Expr()
}

// Occurrences returns the number of earlier rows with each row's key.
func (s *Stream) Occurrences(keys ...*plan.Expr) *plan.Expr {
	earlier := s.step.Column("earlier", expr.Int, false)
	s.CountOccurrences(earlier, keys...)
	return earlier.Expr()
}

// Repeats returns whether an earlier row has had each row's key.
func (s *Stream) Repeats(keys ...*plan.Expr) *plan.Expr {
	earlier := s.Occurrences(keys...)
	if len(keys) == 1 && !keys[0].Type.Variable() { // numbers need only a bit each
		s.loop.Gate.Part.Make.Name = "NewRepeats"
	}
	return s.step.Relate(earlier, ">", expr.Number(0))
}

// LastGate returns the gate that the rows have just passed.
func (s *Stream) LastGate() *plan.Gate { return s.loop.Gate }

// ShareTable lets the gate of [Stream.Repeats] use the table of a join, whose left side has the same keys.
func (s *Step) ShareTable(repeats *plan.Gate, pairs *plan.Pairs) {
	part := repeats.Part
	part.Make = plan.Invoke{Package: part.Make.Package, Name: "Beside", Args: []any{part.Make, pairs.Part}}
	// A part is made after those that it is made with.
	s.Plan.Parts = append(slices.DeleteFunc(s.Plan.Parts, func(p *plan.Part) bool { return p == part }), part)
}

// CountOccurrences is Occurrences with a given column for the answer, which expressions may already refer to.
func (s *Stream) CountOccurrences(earlier *plan.Column, keys ...*plan.Expr) {
	part := s.step.Part("keys", Constructor("op/join", "NewOccurrences"))
	s.Gate(&plan.Gate{Kind: plan.Occurrences, Part: part, Answer: earlier}, plan.Keys{Hashed: true, Hash: keys})
}

// OutOfOrder returns whether each row sorts before the one before it.
func (s *Stream) OutOfOrder(keys []SortKey) *plan.Expr {
	part := s.step.Part("order", Constructor("op/sorter", "NewOrderCheck"))
	gate := &plan.Gate{Kind: plan.OrderCheck, Part: part, Answer: s.step.Column("outOfOrder", expr.Bool, false)}
	s.Gate(gate, s.orderKeys(keys))
	return gate.Answer.Expr()
}

// Table is rows to be found by key.
type Table struct {
	Rows *Stream
	Keys []*plan.Expr
	// KeyNames serve the message about a duplicate.
	KeyNames    []string
	OnDuplicate spec.OnDuplicate
	// Offered holds the columns that a match defines. No row that is looked up may have them.
	Offered []*plan.Column
	// IsWholeStep says that the step does nothing with its rows before it looks them up. One that is dropped there then
	// counts as one row that the step has read and filtered, which a group that stands for many would not.
	IsWholeStep bool
}

// Probe looks each row's key up in a table, and returns whether it is there. A null key finds a null key.
func (s *Stream) Probe(t Table, keys []*plan.Expr) *plan.Expr {
	gate := s.consult(t, plan.Probe, "NewIndex", plan.Keys{Hashed: true, Hash: t.Keys})
	if inlet := s.gate(gate, plan.Keys{Hashed: true, Hash: keys}); t.IsWholeStep {
		s.comesThrough(inlet)
	}
	return gate.Answer.Expr()
}

// ProbeAsOf is Probe for a table whose last key is a time, which is never null. It finds the last row of a key at or
// before the given time, and also returns whether the table has that key at all.
//
// Its gate has no inlet, so the optimiser moves nothing past it: without one row of the table, another would match.
func (s *Stream) ProbeAsOf(t Table, keys []*plan.Expr, time *plan.Expr) (found, hasKey *plan.Expr) {
	last := len(t.Keys) - 1
	gate := s.consult(t, plan.AsOf, "NewHistory", plan.Keys{Hashed: true, Hash: t.Keys[:last], Time: t.Keys[last]})
	gate.HasKey = s.step.Column("hasKey", expr.Bool, false)
	s.gate(gate, plan.Keys{Hashed: true, Hash: keys, Time: time})
	return gate.Answer.Expr(), gate.HasKey.Expr()
}

// consult fills a table, makes the rows wait for it, and returns a gate that looks them up there.
func (s *Stream) consult(t Table, kind plan.GateKind, constructor string, filed plan.Keys) *plan.Gate {
	options := spec.Index{OnDuplicate: t.OnDuplicate}
	for i, key := range t.Keys {
		options.Keys = append(options.Keys, spec.Field{Name: t.KeyNames[i], Type: key.Type})
	}
	part, taken := s.step.Part("table", Constructor("op/join", constructor, options)), offer(t.Offered)
	part.Shipping = "the whole table goes to each process that looks rows up in it"
	t.Rows.Store(&plan.Store{Target: plan.Target{Part: part}, Keys: filed, Carry: taken})

	// A table that is built from these very rows is complete only once they have all gone by.
	if waitsFor(t.Rows.phase, s.phase) {
		s.Spool()
	}
	s.phase.Needs, s.phase.Tables = append(s.phase.Needs, t.Rows.phase), append(s.phase.Tables, t.Rows.phase)
	return &plan.Gate{Kind: kind, Part: part, Answer: s.step.Column("found", expr.Bool, false), Taken: taken}
}

// TakeFrom gives each row some columns of the one row of groups that has its key.
func (s *Stream) TakeFrom(groups *Stream, keys []*plan.Expr, groupKeys, taken []*plan.Column) {
	table := Table{Rows: groups, Keys: plan.Refs(groupKeys), KeyNames: make([]string, len(keys))}
	table.OnDuplicate, table.Offered = spec.FirstWins, taken
	s.Probe(table, keys)
}

// Totals gives each row the final state of its group.
func (s *Stream) Totals(grouping *plan.Grouping) {
	s.TakeFrom(s.Split().Group(grouping), plan.Refs(grouping.Keys), grouping.Keys, grouping.State)
}

// Join returns every pair of a full outer join, with the columns that say what each consists of. The pairs have no
// fields yet, only the offered columns, which must be nullable.
func (s *Step) Join(left, right JoinSide) (*Stream, *plan.Pairs) {
	pairs := &plan.Pairs{
		Part:      s.Part("", Constructor("op/join", "NewJoin")),
		LeftPhase: left.Rows.phase, RightPhase: right.Rows.phase, DropsRight: right.DropsUnmatched,
		HasLeft: s.Column("hasLeft", expr.Bool, false), HasRight: s.Column("hasRight", expr.Bool, false),
		FirstOfLeft:  s.Column("firstOfLeft", expr.Bool, false),
		FirstOfRight: s.Column("firstOfRight", expr.Bool, false),
		Matches:      s.Column("matches", expr.Int, false),
	}
	pairs.Part.Shipping = shippedWhole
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
	stores := [...]*plan.Store{left.store(pairs.Part, "Left"), right.store(pairs.Part, "Right")}
	pairs.Left, pairs.Right = stores[0].Carry, stores[1].Carry
	out := s.newPhase(pairs, left.Rows, right.Rows)
	out.origin, out.changes = from, left.Rows.changes
	// A row may be dropped early only if that cannot leave a row of the other side alone in the result.
	var inlets [2]*plan.Inlet
	for i, side := range []JoinSide{left, right} {
		if other := []JoinSide{right, left}[i]; other.DropsUnmatched {
			inlets[i] = side.Rows.inlet(stores[i], stores[i].Carry)
		}
	}
	out.countPairs(pairs, left.Rows, right.Rows, inlets)
	return out, pairs
}

// countPairs accounts for each side by the pairs that come out. The step has read the left side, and then the right.
func (s *Stream) countPairs(pairs *plan.Pairs, left, right *Stream, inlets [2]*plan.Inlet) {
	hasLeft, hasRight := pairs.HasLeft.Expr(), pairs.HasRight.Expr()
	firstOfLeft, firstOfRight := pairs.FirstOfLeft.Expr(), pairs.FirstOfRight.Expr()
	matched, counts := expr.And(hasLeft, hasRight), s.step.Spec
	for i, side := range []struct {
		name            string
		rows            *Stream
		first, hasOther *plan.Expr
	}{{"left", left, firstOfLeft, hasRight}, {"right", right, firstOfRight, hasLeft}} {
		counters := spec.Side{
			From: side.rows.From(), Read: counts.Read[i], Stored: side.rows.Count(),
			Matched: s.CountIf(expr.And(matched, side.first)), Unmatched: s.CountIf(expr.Not(side.hasOther)),
		}
		counts.Sides = append(counts.Sides, counters)
		s.balance(side.name+" side", []int{counters.Stored}, counters.Matched, counters.Unmatched)
		if inlets[i] != nil {
			inlets[i].Side = i
			s.comesThrough(inlets[i])
		}
	}
	s.balance("list of matches", []int{s.CountAs(firstOfLeft, pairs.Matches.Expr())}, s.CountIf(matched))

	// A pair that is the first for both its rows merges two into one. If it is the first for neither, it is added.
	counts.Merged = append(counts.Merged, s.CountIf(expr.And(matched, firstOfLeft, firstOfRight)))
	counts.Added = append(counts.Added, s.CountIf(expr.And(matched, expr.Not(firstOfLeft), expr.Not(firstOfRight))))
}

// JoinSide is one input of a join.
type JoinSide struct {
	Rows     *Stream
	Keys     []*plan.Expr
	CanMatch *plan.Expr
	Offered  []*plan.Column
	// DropsUnmatched says that the step drops the side's rows that have no partner.
	DropsUnmatched bool
}

func (side JoinSide) store(part *plan.Part, inlet string) *plan.Store {
	store := &plan.Store{
		Target: plan.Target{Part: part, Inlet: inlet}, Keys: plan.Keys{Hashed: true, Hash: side.Keys},
		Carry: offer(side.Offered), CanMatch: side.CanMatch,
	}
	side.Rows.Store(store)
	return store
}

func offer(columns []*plan.Column) *plan.Carry {
	return &plan.Carry{Offered: append([]*plan.Column{}, columns...)}
}

// Offer returns a copy of a column for the other side of a join or a lookup, where it is null without a match.
// It needs an identity of its own, since both sides may stem from one stream.
func (s *Stream) Offer(name string, e *plan.Expr) *plan.Column {
	column := s.step.Column(name, e.Type, true)
	s.Define(column, e)
	if e.Kind == plan.Ref {
		s.step.copies[column] = e.Column
	}
	return column
}

package lower

import (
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
func (s *Stream) Gate(gate *plan.Gate, keys plan.Keys) {
	s.Guard()
	next := s.newLoop(1, gate)
	s.add(&plan.Enqueue{Loop: next.loop, Keys: keys})
	s.carryTo(next, "queue")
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
}

// Probe looks each row's key up in a table, and returns whether it is there. A null key finds a null key.
func (s *Stream) Probe(t Table, keys []*plan.Expr) *plan.Expr {
	options := spec.Index{OnDuplicate: t.OnDuplicate}
	for i, key := range t.Keys {
		options.Keys = append(options.Keys, spec.Field{Name: t.KeyNames[i], Type: key.Type})
	}
	part, taken := s.step.Part("table", Constructor("op/join", "NewIndex", options)), offer(t.Offered)
	part.Shipping = "the whole table goes to each process that looks rows up in it"
	t.Rows.Store(&plan.Store{
		Target: plan.Target{Part: part}, Keys: plan.Keys{Hashed: true, Hash: t.Keys}, Carry: taken,
	})

	// A table that is built from these very rows is complete only once they have all gone by.
	if waitsFor(t.Rows.phase, s.phase) {
		s.Spool()
	}
	s.phase.Needs, s.phase.Tables = append(s.phase.Needs, t.Rows.phase), append(s.phase.Tables, t.Rows.phase)
	found := s.step.Column("found", expr.Bool, false)
	s.Gate(&plan.Gate{Kind: plan.Probe, Part: part, Answer: found, Taken: taken}, plan.Keys{Hashed: true, Hash: keys})
	return found.Expr()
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

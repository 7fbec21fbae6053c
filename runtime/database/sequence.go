package database

import (
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// serial follows the values that a step writes to a column whose default is a sequence. Unless the sequence is moved
// past them, it would give them again to the rows that others insert.
type serial struct {
	field    int
	sequence *driver.Sequence
	// furthest is the value that the sequence would give last. It counts if due is set.
	furthest int64
	due      bool
	warned   bool
}

func (s *serial) note(v *driver.Value) {
	n := v.Int()
	if v.Kind != driver.Int || n < s.sequence.Min || n > s.sequence.Max {
		return
	}
	if !s.due || (n > s.furthest) != s.sequence.Descending {
		s.furthest, s.due = n, true
	}
}

// noteSerials takes in the rows before an index, if the tables have taken them.
func (b *blockRows) noteSerials(end int) {
	for _, g := range b.groups {
		for k := range g.serials {
			serial := &g.serials[k]
			for _, row := range g.rows {
				if row.Index < end && b.faults[row.Index] == nil {
					serial.note(&row.Values[serial.field])
				}
			}
		}
	}
}

// advanceSequences comes right before a commit, since it cannot be rolled back.
func (w *Writer) advanceSequences(session driver.Session) error {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, t := range w.targets {
		for k := range t.serials {
			s := &t.serials[k]
			if !s.due || s.warned {
				continue
			}
			sequence, table := report.Safe(s.sequence.Name), w.publicName(t.load.Table.Name)
			allowed, err := session.Advance(w.run.Context, s.sequence, s.furthest)
			if err != nil {
				return report.Errorf("cannot move sequence %s past the rows of table %s: %w", sequence, table, err)
			}
			s.due, s.warned = false, !allowed
			if s.warned {
				w.run.Warnf(w.step, "the account may not move sequence %s past the values that table %s now has, "+
					"so the next rows that it numbers may be refused; "+
					"grant the account UPDATE on it, or move it with setval", sequence, table)
			}
		}
	}
	return nil
}

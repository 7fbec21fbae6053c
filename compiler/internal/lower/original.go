package lower

import (
	"fmt"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// Raw returns the header and the record that the rows were read from; nil if no row has them.
// Repeated says that one record may come more than once.
func (s *Stream) Raw() (raw []*plan.Expr, repeated bool) {
	if s.origin.record == nil {
		return nil, false
	}
	return []*plan.Expr{s.origin.header.Expr(), s.origin.record.Expr()}, s.repeated
}

// changes is what a stream knows of how its rows differ from the records that they were read from.
type changes struct {
	// droppedBy is a step that has taken away a field of the reader's, and dropped is that field.
	droppedBy *Step
	dropped   string
	// recordless is set if some of the rows have no record.
	recordless bool
}

// noteChanges compares the fields of rows that leave a step with those that entered it.
func (s *Stream) noteChanges(entered []Field) {
	before := map[string]Field{}
	for _, field := range entered {
		before[field.Name] = field
	}
	for i, field := range s.Fields {
		old, existed := before[field.Name]
		if !existed || s.step.valueOf(old.Column) != s.step.valueOf(field.Column) {
			s.Fields[i].ChangedBy = s.step
		}
		if existed && old.ChangedBy == nil && s.Fields[i].ChangedBy != nil && s.droppedBy == nil {
			s.droppedBy, s.dropped = s.step, field.Name
		}
		delete(before, field.Name)
	}
	for _, field := range entered {
		if _, gone := before[field.Name]; gone && field.ChangedBy == nil && s.droppedBy == nil {
			s.droppedBy, s.dropped = s.step, field.Name
		}
	}
}

// hasAsRead reports whether the rows have a field as their reader gave it.
func (s *Stream) hasAsRead(name string) bool {
	at := IndexOf(s.Fields, name)
	return at >= 0 && s.Fields[at].ChangedBy == nil
}

// valueOf sees through the copies that a join makes of a column.
func (p *Pipeline) valueOf(column *plan.Column) *plan.Column {
	for p.copies[column] != nil {
		column = p.copies[column]
	}
	return column
}

// Discarded says which step's work would be lost if the rows were written as their records; "" if none.
// An added field does not count if a later step has used it, as a filter does.
func (s *Stream) Discarded() string {
	if s.droppedBy != nil {
		return fmt.Sprintf("%q changes or drops %q", s.droppedBy.Name, s.dropped)
	}
	for _, field := range s.Fields {
		if field.ChangedBy != nil && !field.Diagnostic && !s.step.usedFields[madeField{field.ChangedBy, field.Name}] {
			return fmt.Sprintf("%q adds %q", field.ChangedBy.Name, field.Name)
		}
	}
	return ""
}

// madeField names a field by the step that made it.
type madeField struct {
	step *Step
	name string
}

// LacksRecords reports whether some rows have no record.
func (s *Stream) LacksRecords() bool { return s.origin.record == nil || s.recordless }

// MayLackRecord notes that the step adds rows without one.
func (s *Stream) MayLackRecord() { s.recordless = true }

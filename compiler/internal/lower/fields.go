package lower

import (
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Field is a column under the name that the definition knows it by.
type Field struct {
	Name   string
	Column *plan.Column
	// Diagnostic marks a field that an on_error has added.
	Diagnostic bool
	// ChangedBy is the step that has made, renamed or overwritten the field; nil if it is as its reader gave it.
	ChangedBy *Step
}

// Expr returns the field's value; nil if it has no column, after a mistake.
func (f Field) Expr() *plan.Expr {
	if f.Column == nil {
		return nil
	}
	return f.Column.Expr()
}

// Columns returns the column of each field.
func Columns(fields []Field) []*plan.Column {
	return lists.Map(fields, func(f Field) *plan.Column { return f.Column })
}

// Names returns the name of each field.
func Names(fields []Field) []string { return lists.Map(fields, func(f Field) string { return f.Name }) }

// Specs returns the name and the type of each field.
func Specs(fields []Field) []spec.Field {
	return lists.Map(fields, func(f Field) spec.Field { return spec.Field{Name: f.Name, Type: f.Column.Type} })
}

// IndexOf returns the place of a name among fields, or -1.
func IndexOf(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// Row is the fields of a stream.
type Row struct {
	Fields []Field
	// Open says that a mistake may have hidden fields, and hidden lists some that it has.
	Open   bool
	hidden []string
}

func (r Row) clone() Row {
	return Row{Fields: slices.Clone(r.Fields), Open: r.Open, hidden: slices.Clip(r.hidden)}
}

// HasField reports whether the row has a field.
func (r *Row) HasField(name string) bool { return IndexOf(r.Fields, name) >= 0 }

// Incomplete reports whether a mistake has hidden any field.
func (r *Row) Incomplete() bool { return r.Open || len(r.hidden) > 0 }

// Set replaces a field in its place, or adds one. With a nil column, it notes that a mistake has hidden the field.
func (r *Row) Set(name string, column *plan.Column) {
	at := IndexOf(r.Fields, name)
	switch {
	case column == nil:
		r.Remove(name)
		r.hidden = append(r.hidden, name)
	case at >= 0:
		r.Fields[at].Column = column
	default:
		r.Fields = append(r.Fields, Field{Name: name, Column: column})
	}
}

// Remove drops a field.
func (r *Row) Remove(name string) {
	r.Fields = slices.DeleteFunc(r.Fields, func(f Field) bool { return f.Name == name })
}

// Find returns a field. If there is none, it says so unless an earlier mistake may be the cause.
func (r *Row) Find(name string, pos diag.Pos, diags *diag.List) (Field, *diag.Diagnostic) {
	if at := IndexOf(r.Fields, name); at >= 0 {
		return r.Fields[at], nil
	}
	if r.Open || slices.Contains(r.hidden, name) {
		return Field{}, nil
	}
	return Field{}, diags.Errorf(pos, diag.UnknownField, "there is no field %q", name).Suggest(name, Names(r.Fields))
}

// Find is [Row.Find], and notes that the stream's step makes use of the field.
func (s *Stream) Find(name string, pos diag.Pos, diags *diag.List) (Field, *diag.Diagnostic) {
	field, unknown := s.Row.Find(name, pos, diags)
	if !s.step.kinds[s.step.Kind].OnlyListsFields {
		s.step.usedFields[madeField{field.ChangedBy, name}] = true
	}
	return field, unknown
}

// FieldAt returns the field with a name, and whether there is one.
func (s *Stream) FieldAt(name string, pos diag.Pos) (Field, bool) {
	field, _ := s.Find(name, pos, s.step.Diags)
	return field, field.Column != nil
}

// Named returns the field that an option names, and whether there is one.
func (s *Stream) Named(name *load.Node) (Field, bool) {
	if !name.IsScalar() || name.Broken() {
		return Field{}, false
	}
	return s.FieldAt(name.Text(), name.Pos())
}

// AllNamed returns those of a list of fields that exist, and whether all do.
func (s *Stream) AllNamed(names *load.Node) (fields []Field, all bool) {
	all, seen := true, map[string]bool{}
	for _, name := range names.Items() {
		switch field, ok := s.Named(name); {
		case !ok:
			all = false
		case seen[field.Name]:
			s.step.Errorf(name, diag.DuplicateName, "%q is listed twice", field.Name).Fixf("remove one of them")
		default:
			fields, seen[field.Name] = append(fields, field), true
		}
	}
	return fields, all
}

// Add gives the stream a field that must not replace one.
func (s *Stream) Add(name string, column *plan.Column, pos diag.Pos, fix string) {
	if s.HasField(name) {
		s.step.Diags.Errorf(pos, diag.DuplicateName, "the rows already have a field %q", name).Fixf("%s", fix)
	}
	s.Set(name, column)
}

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

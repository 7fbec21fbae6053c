package parquet

import (
	"fmt"
	"slices"
	"strings"

	stored "github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// binding is a field and its column in one file.
type binding struct {
	*pages.Column
	// index is the column's place in the file, or [inputs.Absent].
	index int
	// level is that of the rows, or of the parent that the field belongs to.
	level int
	field *cells.Field
	// formatted reads what appendText makes of a value. It lacks the marks and formats that are meant for text.
	formatted cells.Field
	// assembly is set if the values are put together from levels. Column then describes the texts that this makes.
	assembly *assembly
	// constant is set if a folder gives the value.
	constant *format.Constant
}

// bind finds the column of each field.
func (s *source) bind(r *Reader) (err error) {
	if s.outline, err = newOutline(s.file, r.path); err != nil {
		return engine.InputErrorf(s.name, 0, "%v", err)
	}
	targets := s.targets(r.input.Fields)
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	constants := r.Partitions().Of(s.name)
	found := inputs.Bind(r.Partitions().Excuse(constants), names)
	if found.Problem() != "" && (found.Found > 0 || len(constants) < len(r.fields)) {
		return engine.InputErrorf(s.name, 0, "%v%s", found.Err(), levelHint(r.input.Fields, found, names))
	}
	read := make([]bool, len(s.file.Columns))
	for k, at := range found.Columns {
		b := binding{Column: &pages.Column{}, index: inputs.Absent, field: &r.fields[k], formatted: r.fields[k]}
		if at != inputs.Absent {
			if b, err = s.bindTo(targets[at], &r.fields[k]); err != nil {
				return err
			}
			for i := targets[at].node.First; i < targets[at].node.End; i++ {
				read[i] = true
			}
		}
		s.bindings, s.nested = append(s.bindings, b), s.nested || b.assembly != nil
	}
	s.nested = s.nested || len(s.lists) > 0
	s.constants = inputs.Lacking(constants, found.Columns)
	for i, c := range s.constants {
		s.bindings[c.Field].constant = &s.constants[i]
	}
	s.chunks, s.places = make([]pages.Chunk, len(r.fields)), make([]place, len(r.fields))
	s.unread = make([]bool, len(r.fields))

	var others []string
	for _, t := range targets {
		if !slices.Contains(read[t.node.First:t.node.End], true) && inputs.Fold(t.name) != "" {
			others = append(others, t.name)
		}
	}
	return r.Note(s.name, 0, others...)
}

// levelHint helps with a field whose column is at another level.
func levelHint(fields []spec.Field, found inputs.Binding, names []string) string {
	keysOf := func(column string) string { return inputs.Fold(strings.ReplaceAll(column, "../", "")) }
	for k, field := range fields {
		wanted := keysOf(inputs.ColumnName(field))
		at := slices.IndexFunc(names, func(name string) bool { return keysOf(name) == wanted })
		if at >= 0 && found.Columns[k] == inputs.Absent && strings.HasPrefix(names[0], "../") {
			return fmt.Sprintf("; each ../ leads out of one list, so %s may need column: %s", field.Name, names[at])
		}
	}
	return ""
}

func (s *source) bindTo(t target, field *cells.Field) (b binding, err error) {
	if what := t.unreadable(s.file); what != "" {
		return b, engine.InputErrorf(s.name, 0, "column %q is %s, which no field can hold; leave it out of fields",
			t.name, what)
	}
	isLeaf := t.node.Kind == pages.Leaf
	if !isLeaf && field.Type.Kind != spec.String {
		return b, engine.InputErrorf(s.name, 0, "column %q is %s, so its field cannot be of type %s; "+
			"declare a string for its JSON text, or read its parts with rows or a longer column",
			t.name, kindNames[t.node.Kind], field.Type)
	}
	b = s.bindLeaf(t.node.First, t.level, field)
	if isLeaf && t.picks == nil && !field.AsJSON {
		return b, nil
	}
	b.assembly = s.newAssembly(t, field)
	b.Column = &pages.Column{Name: t.name, Meaning: pages.Text, Storage: stored.ByteArray}
	return b, nil
}

func (s *source) bindLeaf(column, level int, field *cells.Field) binding {
	b := binding{Column: &s.file.Columns[column], index: column, level: level, field: field, formatted: *field}
	if b.Meaning != pages.Text && field.IsNumber() || b.Meaning == pages.Date || b.Meaning == pages.Timestamp {
		b.formatted = field.Typed()
	}
	return b
}

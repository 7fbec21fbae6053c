package pipeline

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

// column is a field of a new layout, and how it comes from the present one.
type column struct {
	field
	expression string
}

func (f field) unchanged() column { return column{f, f.ref()} }

func named(name string) func(column) bool { return func(c column) bool { return c.name == name } }

// columns returns the layout that changes nothing.
func (s *stream) columns() []column {
	var columns []column
	for _, f := range s.fields {
		if !f.isHelper {
			columns = append(columns, f.unchanged())
		}
	}
	return columns
}

// reshape gives the rows a new layout, with a compute for the values and a select for the names and their order.
// Without a purpose, the first of those steps is the main one.
func (t *transform) reshape(purpose string, columns []column) {
	before := t.rows.clone()
	add := func(role, kind string, options any) {
		switch {
		case purpose != "":
			t.helper(purpose, kind, options)
		case t.main == nil:
			t.step(kind, options)
		default:
			t.helper(role, kind, options)
		}
	}
	holders, expressions := t.rows.hold(columns)
	if expressions.Len() > 0 {
		add("values", "compute", expressions)
	}
	options := t.rows.selection(holders, columns)

	t.rows.fields = nil
	t.rows.order = slices.Clone(before.order)
	for _, c := range columns {
		t.rows.fields = append(t.rows.fields, c.field)
	}
	for i, key := range before.order {
		at := slices.IndexFunc(columns, func(c column) bool { return c.expression == formula.Name(key.name) })
		if at < 0 {
			t.rows.order = t.rows.order[:i]
			break
		}
		t.rows.order[i].name = columns[at].name
	}
	if options.Len() > 0 {
		add("fields", "select", options.Short("keep"))
	} else if purpose == "" && t.main == nil {
		t.pass()
	}
}

// hold finds a field for the value of each column, and returns the expressions of those that must be computed.
func (s *stream) hold(columns []column) (holders []string, expressions *emit.Map) {
	present := s.names()
	holders, expressions = make([]string, len(columns)), emit.Block()
	for i, c := range columns {
		at := slices.IndexFunc(present, func(name string) bool { return formula.Name(name) == c.expression })
		if at >= 0 && !slices.Contains(holders, present[at]) {
			holders[i] = present[at]
		}
	}
	// A field is overwritten only after the new ones have been computed, and if no other that is overwritten needs it.
	inPlace := emit.Block()
	for i, c := range columns {
		needed := func(other column) bool {
			return formula.Uses(other.expression, c.name) && slices.Contains(present, other.name)
		}
		switch isFree := slices.Contains(present, c.name) && !slices.Contains(holders, c.name); {
		case holders[i] != "":
		case isFree && !slices.ContainsFunc(columns[i+1:], needed):
			holders[i] = c.name
			inPlace.Set(c.name, c.expression)
		default:
			holders[i] = s.add(c.field)
			expressions.Set(holders[i], c.expression)
		}
	}
	return holders, expressions.Merge(inPlace)
}

// selection returns the options of the select that turns the holders into the columns.
func (s *stream) selection(holders []string, columns []column) *emit.Map {
	var kept, dropped []string
	for _, name := range s.names() {
		if slices.Contains(holders, name) {
			kept = append(kept, name)
		} else {
			dropped = append(dropped, name)
		}
	}
	renames := emit.Line()
	for i, c := range columns {
		renames.SetUnless(holders[i], holders[i], c.name)
	}
	if !slices.Equal(kept, holders) || len(dropped) > len(kept) && len(kept) > 0 {
		return emit.Line("keep", holders).Option("rename", renames)
	}
	return emit.Line().Option("drop", dropped).Option("rename", renames)
}

// addColumn appends a column, whose name gets Hop's suffix if it is taken.
func addColumn(columns []column, added column) []column {
	var layout stream
	for _, c := range columns {
		layout.fields = append(layout.fields, c.field)
	}
	added.name = layout.add(added.field)
	return append(columns, added)
}

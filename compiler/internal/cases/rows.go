package cases

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/internal/tools/suite"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// rowKeys returns the keys by which a map states rows.
func rowKeys(n *load.Node) []string {
	return lists.Filter([]string{"rows", "file", "text"}, n.Has)
}

// statesRows reports whether a node states rows in exactly one way.
func (t *test) statesRows(n *load.Node, pos diag.Pos) bool {
	switch keys := rowKeys(n); {
	case n.IsList() || len(keys) == 1:
		return true
	case len(keys) == 0:
		t.diags.Errorf(pos, diag.MissingKey, "no rows are stated").Fixf("add rows, file or text; [] stands for no rows")
	default:
		t.diags.Errorf(n.KeyPos(keys[1]), diag.Conflict, "the rows are stated by both %s and %s", keys[0], keys[1]).
			Fixf("remove one of them")
	}
	return false
}

// rows reads the rows of a step that has some fields. Rows that a case gives may also have fields that the step lacks.
func (t *test) rows(n *load.Node, step target, fields []spec.Field, given bool) suite.Rows {
	rows := suite.Rows{
		Pos: step.pos, Step: slices.Clone(fields), Zone: step.pipeline.Zone,
		File: n.Get("file").Text(), SortBy: n.Get("sort_by").Texts(),
		NoHeader: n.Has("header") && !n.Get("header").Bool(),
	}
	if text := n.Get("text"); text != nil {
		rows.Text = new(text.Text())
	}
	for _, item := range n.Get("fields").Items() {
		entries := item.Entries()
		if item.IsScalar() {
			entries = []load.Entry{{Key: item.Text(), Pos: item.Pos()}}
		}
		for _, entry := range entries {
			if suite.IndexOf(rows.Fields, entry.Key) >= 0 {
				t.diags.Errorf(entry.Pos, diag.DuplicateName, "%q is listed twice", entry.Key).
					Fixf("remove one of them")
			}
			rows.Fields = append(rows.Fields, t.field(entry, step, fields, given))
		}
	}
	switch {
	case n.IsList():
		t.inline(&rows, n.Items())
	case n.Has("rows"):
		t.inline(&rows, n.Get("rows").Items())
	}
	return rows
}

func (t *test) field(entry load.Entry, step target, fields []spec.Field, mayBeNew bool) spec.Field {
	options, typeName, field := entry.Value, entry.Value, spec.Field{Name: entry.Key, Type: expr.String}
	if !options.IsScalar() {
		typeName = options.Get("type")
	}
	switch at := suite.IndexOf(fields, entry.Key); {
	case at >= 0 && typeName == nil:
		field = fields[at]
	case at < 0 && (typeName == nil || !mayBeNew):
		t.unknownField(entry, fields)
	default:
		var err error
		if field.Type, err = expr.ParseType(typeName.Text()); err != nil {
			expr.Report(t.diags, typeName.Pos(), diag.BadType, err)
			return field
		}
	}
	field.Column, field.Position = options.Get("column").Text(), options.Get("position").Int()
	own := expr.ReadFormat(options, field.Type, cmp.Or(field.Spelling.Names, step.pipeline.Names), t.diags)
	if err := own.Check(field.Type, step.pipeline.Zone); err != nil {
		expr.Report(t.diags, options.Get("format").Pos(), diag.BadPattern, err)
	}
	field.Format, field.Marks = cmp.Or(own.Mask, field.Format), cmp.Or(own.Marks, field.Marks)
	field.Spelling = spec.Spelling{
		ExtraDigits:  cmp.Or(own.ExtraDigits, field.Spelling.ExtraDigits),
		RepeatedHour: cmp.Or(own.RepeatedHour, field.Spelling.RepeatedHour),
		FirstYear:    cmp.Or(own.FirstYear, field.Spelling.FirstYear),
		Names:        own.Names,
	}
	return field
}

func (t *test) unknownField(entry load.Entry, fields []spec.Field) {
	t.diags.Errorf(entry.Pos, diag.UnknownField, "there is no field %q", entry.Key).
		Suggest(entry.Key, suite.Names(fields))
}

// inline reads rows that stand in the test. Unless it lists their fields, they have those that their maps name.
func (t *test) inline(rows *suite.Rows, items []*load.Node) {
	if rows.Fields == nil {
		rows.Fields = slices.DeleteFunc(slices.Clone(rows.Step), func(field spec.Field) bool {
			hasField := func(row *load.Node) bool { return row.IsList() || row.Has(field.Name) }
			return len(items) > 0 && !slices.ContainsFunc(items, hasField)
		})
	}
	for _, item := range items {
		row := suite.Row{Line: item.Pos().Line, Cells: make([]*string, len(rows.Fields))}
		rows.Inline = append(rows.Inline, row)
		set := func(at int, cell *load.Node) {
			if cell.IsScalar() {
				row.Cells[at] = new(cell.Text())
			}
		}
		switch cells := item.Items(); {
		case item.IsMap():
			for _, entry := range item.Entries() {
				switch at := suite.IndexOf(rows.Fields, entry.Key); {
				case at >= 0:
					set(at, entry.Value)
				case suite.IndexOf(rows.Step, entry.Key) >= 0:
					t.diags.Errorf(entry.Pos, diag.UnknownField, "%q is not listed in fields", entry.Key).
						Fixf("add it there, or remove it here")
				default:
					t.unknownField(entry, rows.Step)
				}
			}
		case len(cells) == len(rows.Fields):
			for at, cell := range cells {
				set(at, cell)
			}
		default:
			t.diags.Errorf(item.Pos(), diag.BadValue,
				"the row has %d values for %d fields", len(cells), len(rows.Fields)).
				Fixf("write null for a value that is missing, or name the fields that the rows have, with fields")
		}
	}
}

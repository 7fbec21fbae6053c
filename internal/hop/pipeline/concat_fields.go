package pipeline

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

func concatFields(t *transform) {
	t.read()
	// These date from when the transform was a Text file output.
	t.Ignore("enclosure_forced", "enclosure_fix_disabled", "format", "encoding", "header", "footer", "compression", "file", "create_parent_folder", "ConcatFields/targetFieldLength")
	enclosure, encloses, skipsEmpty := formula.Template(t.Template(t.Text("enclosure"))), t.Flag("force_enclosure"), t.Flag("skip_value_empty", "skipValueEmpty")
	nodes, fields := t.All("fields/field"), t.fields("fields/field/name")
	if len(nodes) == 0 {
		nodes, fields = make([]*tree.Node, len(t.rows.fields)), t.rows.fields
	}
	parts := []string{formula.Template(t.Template(t.Text("separator")))}
	for i, f := range fields {
		// Hop writes a value by the mask that it came with, whatever is declared here.
		f = f.usedAs(t.declaredType(nodes[i]))
		x, ifNull := formula.Trim(f.text(), nodes[i].Word("trim_type")), nodes[i].Text("nullif")
		if skipsEmpty || f.blank && ifNull != "" {
			x = formula.BlankAsNull(x)
		}
		if !skipsEmpty || ifNull != "" {
			x = formula.Infix("??", x, formula.Text(ifNull))
		}
		if encloses {
			x = formula.Infix("+", enclosure, x, enclosure)
		}
		parts = append(parts, x)
	}
	columns := t.rows.columns()
	if t.Flag("ConcatFields/removeSelectedFields") {
		columns = slices.DeleteFunc(columns, func(c column) bool { return slices.Contains(namesOf(fields), c.name) })
	}
	t.reshape("", addColumn(columns, column{computed(t.Text("ConcatFields/targetFieldName"), textType), formula.Call("concat_ws", parts...)}))
}

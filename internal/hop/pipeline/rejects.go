package pipeline

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

// diagnostics are Hop's four fields, in the order that both programs give them.
var diagnostics = []struct {
	option, column string
	formula.Type
}{
	{"nr_valuename", "error_count", intType},
	{"descriptions_valuename", "error_descriptions", textType},
	{"fields_valuename", "error_fields", textType},
	{"codes_valuename", "error_codes", textType},
}

// handleErrors turns the transform's error handling into an on_error.
func (t *transform) handleErrors() {
	if t.onError == nil {
		return
	}
	h := t.out[slices.IndexFunc(t.out, func(h *hop) bool { return h.isError })]
	guarded := cmp.Or(t.guarded, t.main)
	rows := guarded.arriving.clone()
	if guarded.isSource() {
		t.Differsf("its rejects keep the text of every cell, where Hop had typed values and a null for the bad one")
		rows = stream{discover: guarded.leaving.discover, origins: guarded.leaving.origins}
		for _, f := range guarded.leaving.fields {
			rows.add(field{name: f.name, Type: textType, isHelper: f.isHelper})
		}
	}
	rows.filled = false

	columns := emit.Block()
	for _, d := range diagnostics {
		if name := t.Setting(t.onError.Text(d.option)); name == "" {
			columns.Set(d.column, nil)
		} else {
			columns.SetUnless(d.column, d.column, rows.add(field{name: name, Type: d.Type}))
		}
	}
	for _, column := range []string{"error_step", "error_file", "error_line", "error_record"} {
		columns.Set(column, nil)
	}
	if t.kind != "validator" && t.onError.Text("descriptions_valuename", "codes_valuename") != "" {
		t.Differsf("the codes and descriptions of its rejects are Sluice's own")
	}

	options := emit.Block("to", h.send(rows)).Merge(t.thresholds()).Set("columns", columns)
	guarded.settings = emit.Block().Merge(guarded.settings).Set("on_error", options)
	t.onHop(h, func() { t.dropHelpers("tidy rejects") })
}

func (t *transform) thresholds() *emit.Map {
	limits := emit.Block()
	for _, limit := range [][2]string{
		{"max_errors", "max_errors"}, {"max_pct_errors", "max_percent"}, {"min_pct_rows", "min_rows"},
	} {
		if text := t.onError.Text(limit[0]); text != "" && t.onError.Int(1, limit[0]) > 0 { // in Hop, 0 is no limit
			limits.Set(limit[1], t.count(text))
		}
	}
	if limits.Has("max_percent") {
		t.Differsf("the percentage of rejects is not rounded up, and is also judged when the input ends")
	}
	if limits.Len() > 0 && t.isSpread() {
		t.Differsf("the limits on rejects count the rows of all copies together, and not those of each")
	}
	return limits
}

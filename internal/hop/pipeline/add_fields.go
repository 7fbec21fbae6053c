package pipeline

import (
	"cmp"
	"math"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func addConstants(t *transform) {
	t.read()
	constants := emit.Block()
	for _, n := range t.All("fields/field") {
		f := field{name: n.Text("name"), Type: t.declaredType(n), blank: n.Flag("set_empty_string")}
		value := t.constant(n.Text("nullif"), f.Type)
		if f.blank && f.Kind == formula.String {
			value = `""`
		}
		f.constant = value
		constants.Set(t.rows.add(f), value)
	}
	t.compute(constants)
}

func addSequence(t *transform) {
	t.read()
	t.RefuseIf("use_database", "a sequence of a database")
	t.Ignore("use_counter", "connection", "schema", "seqname")
	if name := t.Text("counter_name"); name != "" {
		t.Differsf("the counter %q is its own, and is not shared with other transforms", name)
	}
	start := t.constant(cmp.Or(t.Text("start_at"), "1"), intType)
	increment := t.constant(cmp.Or(t.Text("increment_by"), "1"), intType)
	steps := "row_number() - 1"
	headsForLimit := (t.Int(1, "increment_by") > 0) == (t.Int(math.MaxInt, "max_value") >= t.Int(0, "start_at"))
	// Hop's default maximum is meant as no limit.
	if limit := t.Text("max_value"); limit != "" && limit != "999999999" && headsForLimit {
		span := formula.Call("div", formula.Infix("-", t.constant(limit, intType), start), increment)
		steps = formula.Infix("%", steps, formula.Infix("+", span, "1"))
	}
	if increment != "1" {
		steps = formula.Infix("*", steps, increment)
	}
	value := formula.Infix("+", start, steps)
	if value == "1 + (row_number() - 1)" {
		value = "row_number()"
	}
	t.step("compute", emit.Block(t.rows.add(intField(t.Text("valuename"))), value))
}

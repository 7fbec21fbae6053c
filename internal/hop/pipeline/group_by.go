package pipeline

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

func memoryGroupBy(t *transform) {
	t.read()
	keys := t.fields("group/field/name")
	t.keepTogether(namesOf(keys))
	t.group(keys, namesOf(keys))
}

func groupBy(t *transform) {
	t.read()
	t.Ignore("directory", "prefix", "field_ignore", "linenr_fieldname")
	keys := t.fields("group/field/name")
	compared := ascending(namesOf(keys))
	for i, key := range compared {
		// After a sort that ignores case, Hop also ignores it in comparing that field.
		compared[i].ignoreCase = slices.ContainsFunc(t.rows.order,
			func(sorted sortKey) bool { return sorted.name == key.name && sorted.ignoreCase })
	}
	run := t.numberRuns(compared)
	by, folded := namesOf(keys), emit.Block()
	for i, key := range compared {
		if key.ignoreCase && t.partitioning() != "" {
			t.Differsf("values of %s that differ in letter case are different groups, in whichever partition they are",
				key.name)
		} else if key.ignoreCase {
			by[i] = t.rows.addHelper(key.name+"_lower", textType)
			folded.Set(by[i], formula.Call("lower", formula.Name(key.name)))
		}
	}
	t.computeAhead("ignore case, as the sort does", folded)
	t.keepTogether(slices.Clone(by))
	if run != "" {
		by = append(by, run)
	}
	if t.Flag("all_rows") {
		t.groupAllRows(by)
	} else {
		t.Ignore("add_linenr")
		t.group(keys, by)
	}
}

// group gives the keys and the aggregates for each value of by, where helper fields may stand in for keys.
func (t *transform) group(keys []field, by []string) {
	out := stream{filled: t.rows.filled}
	for _, name := range by {
		out.add(t.field(name))
	}
	aggregates, counts, rowCount := emit.Block(), emit.Line(), ""
	var columns []column
	for _, key := range keys {
		columns = append(columns, key.unchanged())
		if out.index(key.name) < 0 {
			aggregates.Set(out.add(key), formula.Call("first_row", key.ref()))
		}
	}
	for _, n := range t.All("fields/field") {
		expression, result := t.aggregate(n, false)
		result.name = out.add(result)
		name := result.name
		columns = append(columns, result.unchanged())
		aggregates.Set(name, expression)
		if strings.HasPrefix(n.Word("type"), "count") {
			counts.Set(name, 0)
		}
		if expression == "count()" {
			rowCount = name
		}
	}

	// Without keys Sluice always gives a row, and with keys never for no input. In Hop it is an option.
	always := t.Flag("give_back_row")
	dropsEmpty := len(keys) == 0 && !always && !out.filled
	if (dropsEmpty || len(keys)+aggregates.Len() == 0) && rowCount == "" {
		rowCount = out.addHelper("rows", intType)
		aggregates.Set(rowCount, "count()")
	}
	out.restart(t.Name, t.rows.order[:min(len(keys), len(t.rows.order))])
	for _, key := range out.order {
		if out.index(key.name) < 0 {
			out.order = nil
		}
	}
	t.rows = out
	t.step("group", emit.Block().Option("by", by).Option("aggregate", aggregates))
	if dropsEmpty {
		t.helper("not if empty", "filter", formula.Name(rowCount)+" > 0")
	} else if always && len(keys) > 0 {
		t.helper("if empty", "if_empty", emit.Line().Option("values", counts))
	}
	t.rows.filled = t.rows.filled || always
	t.reshape("", columns)
}

// groupAllRows adds the aggregates to every row.
func (t *transform) groupAllRows(by []string) {
	if t.Flag("give_back_row") {
		t.Differsf("an empty input gives no row")
	}
	columns := t.rows.columns()
	// Each moving average takes a window of its own, ahead of the others.
	averages := map[*tree.Node]field{}
	for _, n := range t.All("fields/field") {
		if n.Word("type") == "moving_avg" {
			averages[n] = t.movingAverage(n, by)
		}
	}
	values := emit.Block()
	add := func(expression string, f field) {
		f.name = t.rows.add(f)
		values.Set(f.name, expression)
		columns = append(columns, f.unchanged())
	}
	if name := t.Setting(t.Text("linenr_fieldname")); t.Flag("add_linenr") && name != "" {
		add("row_number()", intField(name))
	}
	for _, n := range t.All("fields/field") {
		if f, isDone := averages[n]; isDone {
			columns = append(columns, f.unchanged())
		} else {
			add(t.aggregate(n, true))
		}
	}
	if values.Len() > 0 {
		t.step("window", emit.Block().Option("by", by).Set("compute", values))
	} else {
		t.pass()
	}
	t.reshape("", columns)
}

// movingAverage takes the last values that are not null, so the rows with a null are a group apart.
func (t *transform) movingAverage(n *tree.Node, by []string) field {
	subject, size := t.field(n.Text("subject")).usedAs(floatType), t.Setting(n.Text("valuefield"))
	missing := t.rows.addHelper(subject.name+"_is_null", boolType)
	t.helper("nulls", "compute", emit.Block(missing, isNull(subject.ref()).expression))
	options := emit.Block("by", append(slices.Clone(by), missing))
	if order := n.Text("orderfield"); order != "" {
		options.Set("order_by", t.field(order).name)
	}
	result := field{name: n.Text("aggregate"), Type: floatType}
	result.name = t.rows.add(result)
	average := formula.If("row_number() >= "+size, formula.Call("moving_avg", subject.as(floatType), size),
		formula.Null)
	t.helper(result.name, "window", options.Set("compute", emit.Block(result.name, average)))
	return result
}

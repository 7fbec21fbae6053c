package pipeline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func mergeRows(t *transform) {
	before, now := t.take(t.Text("reference")), t.take(t.Text("compare"))
	if before == nil || now == nil {
		t.passRefused()
		return
	}
	t.ignoreInput()
	t.Ignore("align_input_layouts")
	for _, option := range t.Children() {
		if strings.HasPrefix(strings.ToLower(option.Name), "pass") && len(option.Children()) > 0 {
			t.Refusef("passing through the fields of one side is not supported; add a lookup for them")
			option.IgnoreAll()
		}
	}
	layout := unite([]*hop{before, now})
	t.fillLayouts([]*hop{before, now})
	source := t.sourceOf(before)
	t.feeds = []*hop{now}
	t.read()

	keys := namesOf(t.fields("keys/key"))
	values := slices.DeleteFunc(t.fields("values/value"), func(f field) bool { return slices.Contains(keys, f.name) })
	columns := layout.columns()
	flag := textField(t.rows.add(textField(t.Text("flag_field"))))
	t.Differsf("a key that stands twice on one side is an error, and the inputs need not be sorted")
	t.keepTogether(keys)
	t.rows.filled = false
	t.step("diff", emit.Block("source", source, "keys", keys, "compare", namesOf(values), "flag", flag.name))
	t.rows.restart(t.Name, ascending(keys))
	t.helper("in key order", "sort", emit.Line("by", keys))

	if name := t.Setting(t.Text("diff-field")); name != "" {
		columns = append(columns, column{textField(name), t.changes(source, keys, values, flag)})
	}
	t.reshape("", append(columns, flag.unchanged()))
}

// changes looks up the earlier values, and returns the expression for Hop's JSON account of what has changed.
func (t *transform) changes(source string, keys []string, values []field, flag field) string {
	json := func(f field) string {
		if f.Kind == formula.String || f.Kind.IsTime() {
			return formula.Infix("??", formula.Call("json_string", f.text()), `"null"`)
		}
		return formula.Infix("??", formula.Call("string", f.ref()), `"null"`)
	}
	var take []any
	parts := []string{`","`}
	for _, f := range values {
		old := f
		old.name = t.rows.addHelper(f.name+"_before", f.Type)
		take = append(take, pair(old.name, f.name))
		change := formula.Infix("+", formula.Text("{"+strconv.Quote(f.name)+`:{"from":`), json(old),
			formula.Text(`,"to":`), json(f), `"}}"`)
		differs := formula.And(flag.ref()+` == "changed"`, compareValues(f.ref(), "<>", old.ref()).expression)
		parts = append(parts, formula.If(differs, change, formula.Null))
	}
	if take == nil {
		return formula.Text(`{"changes":[]}`)
	}
	t.helper("earlier values", "lookup",
		emit.Block("source", source, "keys", keys, "take", take, "on_miss", "keep", "nulls_match", true))
	return formula.Infix("+", formula.Text(`{"changes":[`), formula.Call("concat_ws", parts...), `"]}"`)
}

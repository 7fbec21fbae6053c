package fragment

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
)

// This file serves a fragment that has no caller: one that is checked, or tested.

// output is the name by which a test knows the rows that its fragment passes on.
const output = "output"

// Check reports the mistakes of a fragment that any caller would meet. Those of types depend on the caller's fields.
func (e Expander) Check(path string, fragment *load.Node) {
	diags, found := e.Diags, new(diag.List)
	e.Diags = found
	// What only a stand-in for an argument makes wrong is for the callers to find.
	nowhere := diag.Pos{Source: &diag.Source{}}
	defer func() { diags.Merge(found.Without(nowhere.Source)) }()

	if fragment = e.read(path, fragment); fragment == nil {
		return
	}
	with := load.NewMap(nowhere)
	for _, entry := range fragment.Get("args").Entries() {
		switch options := entry.Value.LongForm(); {
		case options.Has("default"):
		case slices.Contains([]string{fieldKind, stepKind}, options.Get("type").Text()):
			with.Set(entry.Key, load.NewText(entry.Key, nowhere))
		default:
			with.Set(entry.Key, load.NewText("${"+entry.Key+"}", nowhere))
		}
	}
	e.open, fragment = []string{load.RealPath(path)}, fragment.Copy("")
	if args := e.bind(fragment, load.NewMap(nowhere).Set("with", with), &arguments{}); args != nil {
		e.build(fragment, args, "")
	}
}

// Host returns the pipeline in which a test runs a fragment: the step input, one that is named after the fragment,
// the test's own, and output. An argument that is a field has its own name, unless the test says otherwise.
func Host(path string, fragment, test *load.Node) *load.Node {
	test = test.Copy("")
	pos, name := test.Pos(), fragment.Get("fragment")
	text := func(text string) *load.Node { return load.NewText(text, pos) }
	newStep := func(name, kind string, options *load.Node) *load.Node {
		return load.NewMap(pos).Set("name", text(name)).Set(kind, options)
	}

	with := load.NewMap(test.KeyPos("with"))
	for _, entry := range fragment.Get("args").Entries() {
		if entry.Value.Text() == fieldKind || entry.Value.Get("type").Text() == fieldKind &&
			!entry.Value.Has("default") {
			with.Set(entry.Key, text(entry.Key))
		}
	}
	for _, entry := range test.Get("with").Entries() {
		with.Set(entry.Key, entry.Value)
	}
	var steps []*load.Node
	if fields := test.Get("input"); fields != nil {
		steps = append(steps,
			newStep(Input, "rows", load.NewMap(pos).Set("fields", fields).Set("values", load.NewList(pos))))
	}
	steps = append(steps,
		newStep(name.Text(), "use", load.NewMap(pos).Set("file", text(load.RealPath(path))).Set("with", with)))
	steps = append(steps, test.Get("steps").Items()...)
	if slices.ContainsFunc(test.Get("cases").Items(), func(c *load.Node) bool { return c.Get("expect").Has(output) }) {
		steps = append(steps, newStep(output, "pass", load.NewMap(pos)).Set("from", text(name.Text())))
	}
	return load.NewMap(pos).Set("version", test.Get("version")).Set("pipeline", name).Set("steps",
		load.NewList(pos, steps...))
}

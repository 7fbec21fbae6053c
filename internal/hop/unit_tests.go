package hop

import (
	"cmp"
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/pipeline"
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

// unitTest is one of Hop's pipeline unit tests.
type unitTest struct {
	*tree.Node
	name, target string
	tested       *definition
	inputs       []binding
	goldens      []binding
}

// binding puts a data set at a transform.
type binding struct {
	*tree.Node
	transform string
	set       *dataSet
	// fields are the mapped ones, by the transform's names, and columns their places in the data set.
	fields  []pipeline.Field
	columns []int
}

func (im *importer) readTests() {
	for _, node := range im.project.AllMetadata("unit-test") {
		if test, err := im.readTest(node); err != nil {
			im.project.Findings.Fail(err)
		} else {
			im.tests = append(im.tests, test)
		}
	}
}

func (im *importer) readTest(node *tree.Node) (test *unitTest, err error) {
	p := im.project
	test = &unitTest{Node: node, name: cmp.Or(node.Text("name"), strings.TrimSuffix(filepath.Base(node.Place().File), ".json"))}
	base, _ := p.Path(cmp.Or(node.Text("basePath"), "${HOP_UNIT_TESTS_FOLDER}"), p.Home, nil)
	path, _ := p.Path(node.Text("pipeline_filename"), base, nil)
	if test.tested = im.definitions[path]; test.tested == nil || test.tested.kind != "pipeline" {
		return nil, tree.Errorf(cmp.Or(node.Get("pipeline_filename"), node).Place(), "the pipeline %s of the unit test is missing", path)
	}
	if test.inputs, err = readBindings(p, node.All("input_data_sets")); err != nil {
		return nil, err
	}
	if test.goldens, err = readBindings(p, node.All("golden_data_sets")); err != nil {
		return nil, err
	}
	test.target = im.freePath(strings.TrimSuffix(test.tested.target, ".yaml"), project.SafeName(test.name), ".test.yaml")
	return test, nil
}

func readBindings(p *project.Project, nodes []*tree.Node) (bindings []binding, err error) {
	for _, n := range nodes {
		b := binding{Node: n, transform: n.Text("transform_name")}
		if b.set, err = readDataSet(p, cmp.Or(n.Get("data_set_name"), n)); err != nil {
			return nil, err
		}
		column := func(mapping *tree.Node) int { return b.set.index(mapping.Text("data_set_field")) }
		mappings := n.All("field_mappings")
		slices.SortStableFunc(mappings, func(x, y *tree.Node) int { return column(x) - column(y) })
		for _, mapping := range mappings {
			at := column(mapping)
			if at < 0 {
				return nil, tree.Errorf(mapping.Place(), "the data set %q has no field %q", n.Text("data_set_name"), mapping.Text("data_set_field"))
			}
			b.fields, b.columns = append(b.fields, pipeline.Field{Name: mapping.Text("transform_field"), Type: b.set.fields[at].Type}), append(b.columns, at)
		}
		bindings = append(bindings, b)
	}
	return bindings, nil
}

// givenFields returns the fields that tests feed to the transforms of a pipeline.
func (im *importer) givenFields(d *definition) map[string][]pipeline.Field {
	given := map[string][]pipeline.Field{}
	for _, test := range im.tests {
		for _, b := range test.inputs {
			if test.tested == d {
				given[b.transform] = b.fields
			}
		}
	}
	return given
}

// testWriter converts one unit test.
type testWriter struct {
	*importer
	*unitTest
	// element takes the findings.
	element project.Element
	bypass  []string
}

func (im *importer) convertTest(test *unitTest) {
	tested := test.tested.pipeline
	if tested == nil {
		im.project.Findings.Addf(project.Failed, test.Place(), test.name, "its pipeline could not be converted")
		return
	}
	w := &testWriter{importer: im, unitTest: test, element: project.NewElement(test.Node, tested.Scope)}
	given, expected := emit.Block(), emit.Block()
	for _, b := range test.inputs {
		if t, known := w.transform(b.Node, b.transform); known {
			given.Set(t.Exit, w.givenRows(b, t))
		}
	}
	for _, b := range test.goldens {
		if t, known := w.transform(b.Node, b.transform); known {
			// Hop checks the rows that arrive, and puts a Dummy in the transform's place.
			if expected.Set(t.Entry, w.goldenRows(b, t)); t.Acts {
				w.bypass = append(w.bypass, t.Steps...)
			}
		}
	}
	w.tweak(given)
	if test.Get("database_replacements") != nil {
		w.element.Differsf("a test connects to no database, so its replacements are left out; give each read_table its rows")
	}
	c := emit.Block("name", test.name).Option("description", test.Text("description")).Option("params", w.params()).
		Option("given", given).Option("bypass", w.bypass).Option("expect_input", expected)
	w.element.Annotate(c)

	document := emit.Block("version", 1)
	if strings.TrimSuffix(test.target, ".test.yaml")+".yaml" != test.tested.target {
		document.Set("definition", filepath.Base(test.tested.target))
	}
	document.Comment, document.Spaced = "Imported from "+filepath.Base(test.Place().File)+".", true
	im.add(test.Place().File, "unit test", test.target, document.Set("cases", []any{c}))
}

func (w *testWriter) transform(n *tree.Node, name string) (pipeline.Transform, bool) {
	t, known := w.tested.pipeline.Transforms[name]
	if !known {
		w.project.Findings.Addf(project.Bug, n.Place(), w.name, "no transform %q runs, so Hop skipped this part of the test in silence; it is left out", name)
	}
	return t, known
}

func (w *testWriter) tweak(given *emit.Map) {
	for _, n := range w.All("trans_test_tweaks") {
		tweak := n.Word("tweak")
		if tweak == "none" || tweak == "" {
			continue
		}
		switch t, known := w.transform(n, n.Text("transformName")); {
		case !known:
		case tweak == "bypass_transform" && len(t.In) > 0:
			w.bypass = append(w.bypass, t.Steps...)
		default:
			given.Set(t.Exit, []any{})
		}
	}
}

// params returns the test's own values, and for the other variables those that Hop would have found or left in place.
func (w *testWriter) params() *emit.Map {
	params, scope := emit.Block(), w.tested.pipeline.Scope
	for _, param := range scope.All() {
		if !param.HasDefault && !scope.IsSecret(param.Name) && !w.project.Declares(param.Name) {
			value, known := w.project.Variable(param.Name)
			if !known {
				value = "${" + param.Name + "}"
			}
			params.Set(param.Name, value)
		}
	}
	for _, n := range w.All("variableValues") {
		if name := n.Text("key"); scope.Param(name) != nil && !scope.IsSecret(name) {
			params.Set(name, n.Text("value"))
		}
	}
	return params
}

func (w *testWriter) givenRows(b binding, t pipeline.Transform) *emit.Map {
	fields := emit.Line()
	for _, f := range b.fields {
		if at := indexOf(t.Out, f.Name); at >= 0 {
			f = t.Out[at]
		}
		fields.Set(f.Name, f.Type.Name())
	}
	var order []string
	for _, name := range b.Texts("field_order") {
		if at := slices.Index(b.columns, b.set.index(name)); at >= 0 {
			order = append(order, fields.Keys()[at])
		}
	}
	return emit.Block("fields", fields).Option("sort_by", order).Merge(w.rows(b, fields.Keys()))
}

func (w *testWriter) goldenRows(b binding, t pipeline.Transform) *emit.Map {
	options := emit.Block()
	var names []string
	for _, f := range b.fields {
		if at := indexOf(t.In, f.Name); at >= 0 {
			f = t.In[at]
		}
		if names = append(names, f.Name); f.Kind == formula.Float {
			options.Set("tolerance", "0.000001")
		}
	}
	if names == nil {
		return emit.Block("count", len(b.set.rows))
	}
	if b.Get("field_order") != nil {
		options.Set("ordered", false)
	}
	return emit.Block("fields", names).Merge(options).Merge(w.rows(b, names))
}

// rows returns the rows of a data set: in the test if they are few, and else in a file beside it.
func (w *testWriter) rows(b binding, names []string) *emit.Map {
	const mostLines = 30
	var text strings.Builder
	writer := csv.NewWriter(&text)
	_ = writer.Write(names) // a Builder takes anything
	for _, row := range b.set.rows {
		cells := make([]string, len(b.columns))
		for i, column := range b.columns {
			cells[i] = row[column]
		}
		if slices.Equal(cells, []string{""}) { // which would be an empty line
			writer.Flush()
			text.WriteString("\"\"\n")
		} else {
			_ = writer.Write(cells)
		}
	}
	writer.Flush()
	if len(b.set.rows) <= mostLines {
		return emit.Block("text", strings.TrimSuffix(text.String(), "\n"))
	}
	stem := strings.TrimSuffix(w.target, ".yaml") + "." + project.SafeName(b.Text("data_set_name"))
	path := w.freePath(stem, project.SafeName(b.transform), ".csv")
	w.result.Files = append(w.result.Files, File{w.Place().File, "data set", path, []byte(text.String())})
	return emit.Block("file", filepath.Base(path))
}

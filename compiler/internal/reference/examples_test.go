package reference

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/testing/mailtest"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/runtime/report"
)

const archive = "testdata/examples.txtar"

// example is the schema's #Example.
type example struct {
	YAML  string            `json:"yaml"`
	Show  string            `json:"show"`
	Files map[string]string `json:"files"`
}

// run is all the examples, as one workflow that has been run.
type run struct {
	t     *testing.T
	dir   string
	files map[string]string
	// stepExamples and actionExamples are by kind.
	stepExamples, actionExamples map[string]example
	// top and pipeline gather the actions of the workflow, and the steps of the pipeline that it runs.
	top, pipeline strings.Builder
	account       report.Run
}

func runExamples(t *testing.T) *run {
	r := &run{t: t, dir: t.TempDir(), files: map[string]string{}}
	for _, file := range txtar.Parse([]byte(readFile(t, archive))).Files {
		r.files[file.Name] = string(file.Data)
		r.write(file.Name, string(file.Data))
	}
	r.stepExamples, r.actionExamples = r.examples("#Kinds", "#StepExamples"), r.examples("#ActionKinds", "#ActionExamples")
	r.write("orders.xlsx", readFile(t, filepath.Join(root, "cmd/sluice/testdata/workbooks/orders.xlsx")))
	r.top.WriteString("- {name: load, pipeline: prepare.yaml}\n- {name: examples, pipeline: examples.yaml}\n")
	r.addSteps()
	r.addFunctions()
	r.addActions()
	r.write("examples.yaml", "version: 1\npipeline: examples\npartition_schemas: {pair: {partitions: 2}}\nsteps:\n"+r.pipeline.String())
	r.write("all.yaml", "version: 1\nworkflow: all\nactions:\n"+r.top.String())
	r.execute(r.build())
	return r
}

func (r *run) write(name, text string) { writeFile(r.t, filepath.Join(r.dir, name), text) }

func (r *run) addSteps() {
	r.pipeline.WriteString(r.files["sample"])
	r.show("orders")
	for _, kind := range slices.Sorted(maps.Keys(r.stepExamples)) {
		e := r.stepExamples[kind]
		r.pipeline.WriteString(e.YAML + "\n")
		if e.Show != "" && !strings.Contains(e.Show, "/") {
			r.show(e.Show)
		}
	}
}

func (r *run) show(step string) {
	fmt.Fprintf(&r.pipeline, "- {name: %q, from: %q, write_csv: {path: %q, null_text: 'null', escape_formulas: false}}\n", "show "+step, step, "shown/"+step+".csv")
}

// addFunctions adds a step for each chapter, in which each example is a field.
func (r *run) addFunctions() {
	for _, chapter := range expr.Chapters() {
		var fields, assignments []string
		for _, f := range chapter.Functions {
			example, _ := r.call(f.Name)
			fields = append(fields, fmt.Sprintf("of_%s: %q", f.Name, example))
			assignments = append(assignments, fmt.Sprintf("of_%s: {compute: %q}", f.Name, example))
		}
		kind := "compute: {%s}, partition: {schema: pair, by: id}"
		switch chapter.Title {
		case "Aggregates":
			kind = "group: {aggregate: {%s}}"
		case "Windows":
			kind = "window: {order_by: id, compute: {%s}}"
		case "Workflows":
			r.addWorkflowFunctions(chapter, assignments)
			continue
		}
		fmt.Fprintf(&r.pipeline, "- {name: %q, from: orders, "+kind+"}\n", chapter.Title, strings.Join(fields, ", "))
		r.show(chapter.Title)
	}
}

// addWorkflowFunctions sets a variable for each example, and has a pipeline show them.
func (r *run) addWorkflowFunctions(chapter expr.Chapter, assignments []string) {
	var declared, passed, types, cells []string
	for _, f := range chapter.Functions {
		name := "of_" + f.Name
		declared, passed = append(declared, name+": null"), append(passed, name+": '${"+name+"}'")
		types, cells = append(types, name+": string"), append(cells, "'${"+name+"}'")
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	r.write("variables.yaml", fmt.Sprintf("version: 1\npipeline: variables\nparams: {%s}\nsteps:\n"+
		"- {name: row, rows: {fields: {%s}, values: [[%s]]}}\n- {name: show, write_csv: {path: shown/%s.csv}}\n",
		list(declared), list(types), list(cells), chapter.Title))
	fmt.Fprintf(&r.top, "- {name: evaluate, set: {%s}}\n- {name: variables, pipeline: {file: variables.yaml, params: {%s}}}\n", list(assignments), list(passed))
}

// addActions makes a workflow of each example. That of abort comes last, and is the only failure.
func (r *run) addActions() {
	var last string
	for _, kind := range slices.Sorted(maps.Keys(r.actionExamples)) {
		actions := r.actionExamples[kind].YAML
		r.write("action_"+kind+".yaml", fmt.Sprintf("version: 1\nworkflow: %s\nactions:\n%s\n", kind, actions))
		if call := fmt.Sprintf("- {name: %s, workflow: action_%[1]s.yaml}\n", kind); kind == "abort" {
			last = call
		} else {
			r.top.WriteString(call)
		}
	}
	r.top.WriteString(last)
}

func (r *run) build() string {
	var diags diag.List
	compiled := compiler.Compile(filepath.Join(r.dir, "all.yaml"), compiler.Options{}, &diags)
	if compiled == nil {
		var text strings.Builder
		r.check(diags.WriteText(&text))
		r.t.Fatalf("the examples do not compile:\n%s", &text)
	}
	files, err := codegen.Generate(compiled)
	r.check(err)
	binary := filepath.Join(r.dir, toolchain.Executable("all", ""))
	r.check(toolchain.Build(r.t.Context(), files, toolchain.Options{Output: binary}))
	return binary
}

func (r *run) execute(binary string) {
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer webhook.Close()
	cmd := exec.CommandContext(r.t.Context(), binary, "--report=run.json", "-p", "smtp="+mailtest.Start(r.t, "none").Address, "-p", "webhook="+webhook.URL)
	cmd.Dir = r.dir
	log, _ := cmd.CombinedOutput() // the report says how it ended
	r.check(json.Unmarshal([]byte(readFile(r.t, filepath.Join(r.dir, "run.json"))), &r.account))
	if cause := r.account.Cause; cause == nil || !strings.HasPrefix(cause.Action, "abort/") {
		r.t.Fatalf("the examples did not run up to that of abort:\n%s", log)
	}
}

func (r *run) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// examples returns the example of every kind, and writes the files that they read.
func (r *run) examples(kinds, definition string) (examples map[string]example) {
	r.check(load.NewSchema().Decode(definition, &examples))
	for _, kind := range load.NewSchema().Keys(kinds) {
		if examples[kind].YAML == "" {
			r.t.Fatalf("add `%s: %s: yaml: ...` to the schema's file for that kind", definition, kind)
		}
		for name, text := range examples[kind].Files {
			r.write(name, text+"\n")
		}
	}
	return examples
}

// call returns the example of a function.
func (r *run) call(function string) (example string, varies bool) {
	for line := range strings.Lines(r.files["functions"]) {
		if example, varies = strings.CutPrefix(strings.TrimSpace(line), "~"); strings.HasPrefix(example, function+"(") {
			return example, varies
		}
	}
	r.t.Fatalf("add an example of %s() to the functions in compiler/internal/reference/%s", function, archive)
	return "", false
}

func (r *run) rows(step string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(readFile(r.t, filepath.Join(r.dir, "shown", step+".csv")))).ReadAll()
	r.check(err)
	return rows
}

func (r *run) result(chapter expr.Chapter, function string) string {
	const longest = 40
	rows := r.rows(chapter.Title)
	if chapter.Title != "Windows" {
		rows = rows[:2]
	}
	var values []string
	for _, row := range rows[1:] {
		values = append(values, row[slices.Index(rows[0], "of_"+function)])
	}
	if runes := []rune(values[0]); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return strings.Join(values, " · ")
}

// called returns the report of an action's example.
func (r *run) called(kind string) *report.Run {
	return r.account.Actions[slices.IndexFunc(r.account.Actions, func(a report.Action) bool { return a.Name == kind })].Runs[0]
}

// Package cases compiles a test: it checks each case against the definition, and changes the definition to suit it.
package cases

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/tools/suite"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

// Lowering starts to lower again the definition of a pipeline that has compiled.
type Lowering func(*plan.Pipeline, *diag.List) *lower.Pipeline

// test is a test file while it is being compiled.
type test struct {
	diags *diag.List
	again Lowering
	top   *plan.Pipeline
	// pipelines and actions hold all that the definition consists of.
	pipelines []*pipeline
	actions   map[string]plan.Action
	// programs holds the changed workflows, by what has changed.
	programs map[string]*plan.Pipeline
}

// draft is a case while it is being compiled.
type draft struct {
	*test
	*suite.Case
	node *load.Node
	// variants holds the changes to each pipeline, and outcomes those of the actions that do not run.
	variants map[*pipeline]*variant
	outcomes map[string]string
}

// Compile returns the cases of a test that has been checked against the schema. They are only of use if it has added
// no error to diags.
func Compile(file *load.Node, definition *plan.Pipeline, again Lowering, diags *diag.List) (cases []*suite.Case) {
	t := &test{diags: diags, again: again, top: definition, actions: map[string]plan.Action{}, programs: map[string]*plan.Pipeline{}}
	t.survey(definition, "")
	var drafts []*draft
	lines := map[string]int{}
	for _, node := range file.Get("cases").Items() {
		d := t.draft(node, file.Get("params"))
		if line, taken := lines[d.Name]; taken {
			diags.Errorf(d.Pos, diag.DuplicateName, "there is already a case %q, on line %d", d.Name, line).Fixf("rename one of them")
		}
		lines[d.Name], drafts = d.Pos.Line, append(drafts, d)
	}
	if diags.HasErrors() {
		return nil
	}
	for _, d := range drafts {
		d.Program, _ = d.program(definition, "")
		cases = append(cases, d.Case)
	}
	return cases
}

func (t *test) draft(node, shared *load.Node) *draft {
	d := &draft{test: t, node: node, variants: map[*pipeline]*variant{}, outcomes: map[string]string{}, Case: &suite.Case{
		Name: node.Get("name").Text(), Pos: node.Pos(), Params: map[string]string{},
		Status: report.Status(node.Get("status").Text()), Message: node.Get("message").Text(),
	}}
	mistakes := t.diags.Errors()
	if d.Message != "" && d.Status == report.Success {
		t.diags.Errorf(node.KeyPos("message"), diag.Conflict, "a run that succeeds has no cause").Fixf("add \"status: failed\" or \"status: stopped\"")
	}
	d.setParams(shared)
	d.setParams(node.Get("params"))
	d.setClock(node.Get("now"))
	d.decideActions()
	for _, p := range t.pipelines {
		d.variants[p] = p.newVariant()
	}
	d.changeSteps()
	if len(d.Expectations)+len(d.Outputs)+len(d.Actions) == 0 && !node.Has("status") && t.diags.Errors() == mistakes {
		t.diags.Errorf(d.Pos, diag.MissingKey, "the case %q expects nothing", d.Name).
			Fixf(`add expect; or, if the run need only succeed, "status: success"`)
	}
	return d
}

func (d *draft) setParams(params *load.Node) {
	declared := ParamNames(d.top)
	for _, entry := range params.Entries() {
		if d.known(entry.Key, declared, entry.Pos, diag.UnknownParam, "parameter") {
			d.Params[entry.Key] = entry.Value.Text()
		}
	}
}

// ParamNames returns the names of a definition's parameters.
func ParamNames(definition *plan.Pipeline) (names []string) {
	for _, param := range definition.Params {
		names = append(names, param.Name)
	}
	return names
}

func (d *draft) setClock(now *load.Node) {
	if now == nil {
		return
	}
	rules, _ := zone.Load(d.top.Zone) // the definition has compiled
	micros, fault := value.ParseTimestamp(now.Text(), nil, rules)
	if fault != value.OK {
		d.diags.Errorf(now.Pos(), diag.BadValue, "%q %s", now.Text(), fault.Problem()).Fixf("write a timestamp, such as 2024-01-31 18:30:00")
	}
	d.Now = time.UnixMicro(micros).UTC()
}

// known reports a name that is not among some.
func (t *test) known(name string, names []string, pos diag.Pos, code diag.Code, what string) bool {
	if slices.Contains(names, name) {
		return true
	}
	t.diags.Errorf(pos, code, "%s has no %s %q", t.top.File, what, name).Fixf("remove it").Suggest(name, names)
	return false
}

// slot names a file in the case's folder.
func slot(role string, numbers ...int) string {
	parts := []string{role}
	for _, n := range numbers {
		parts = append(parts, strconv.Itoa(n))
	}
	return strings.Join(parts, "_")
}

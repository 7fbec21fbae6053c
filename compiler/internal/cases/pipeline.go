package cases

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/cli/harness"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// pipeline is the pipeline under test, or one that the workflow under test runs.
type pipeline struct {
	// Pipeline is the definition as it stands, which knows the fields of every step.
	*lower.Pipeline
	compiled *plan.Pipeline
	// prefix comes before the names of its steps, and number tells its files from those of the others.
	prefix string
	number int
	// builds holds the variants that cases need, by key.
	builds map[string]*build
}

// variant is what one case changes in a pipeline.
type variant struct{ lower.Variant }

// build is a variant that records the rows of every case that shares it.
type build struct {
	lower.Variant
	program *plan.Pipeline
}

func (t *test) newPipeline(compiled *plan.Pipeline, prefix string) *pipeline {
	p := &pipeline{
		Pipeline: t.relower(compiled, &diag.List{}), compiled: compiled,
		prefix: prefix, number: len(t.pipelines), builds: map[string]*build{},
	}
	p.Build()
	return p
}

// newVariant makes every sink write into the case's folder, or nowhere.
func (p *pipeline) newVariant() *variant {
	v := &variant{lower.Variant{Changes: make([]lower.Change, len(p.Graph.Steps))}}
	v.addParam(harness.FolderParam, harness.FolderVariable)
	v.State = slot("state", p.number)
	for _, step := range p.Graph.Steps {
		switch change := &v.Changes[step.Index]; {
		case step.Role == graph.Source:
		case usesDatabase(step):
			change.Bypassed = true
		case hasPath(step):
			change.Path = "${" + harness.FolderParam + "}/" + p.outputSlot(step)
		}
	}
	return v
}

func usesDatabase(step *graph.Step) bool {
	return (step.Role == graph.Source || step.Role == graph.Sink) && step.Options.Has("connection")
}

func hasPath(step *graph.Step) bool {
	return (step.Role == graph.Source || step.Role == graph.Sink) && step.Options.Get("path") != nil
}

// outputSlot names a sink's file in the case's folder. It keeps what decides the contents: each ${name} that splits the
// output into files, and an extension that compresses. With ${run.id} in the path, the sink needs no stale_files.
func (p *pipeline) outputSlot(step *graph.Step) string {
	name, last := slot("output", p.number, step.Index), spec.Piece{}
	for last = range spec.Pieces(step.Options.Get("path").Text()) {
		splits := last.Text == "run.copy" || last.Text == "run.partition" || strings.HasPrefix(last.Text, "row.")
		if last.IsName && splits {
			name += "/${" + last.Text + "}/${run.id}"
		}
	}
	if step.Options.Has("partition_by") && p.Mentions(step.Options.Get("path").Text(), "run.id") {
		return name + "/${run.id}"
	}
	if extension := path.Ext(last.Text); !last.IsName && (extension == ".gz" || extension == ".zst") {
		name += extension
	}
	return name
}

// addParam adds a parameter that the runner sets through the environment, which a workflow's callees see too.
func (v *variant) addParam(param, variable string) {
	v.Params = append(v.Params, spec.Param{Name: param, Type: expr.String, Env: variable, Required: true})
}

// key leaves out the recordings, since recording more rows does not change what a run does.
func (v *variant) key() string {
	changes := slices.Clone(v.Changes)
	for i := range changes {
		changes[i].Recorded = [3]string{}
	}
	text, _ := json.Marshal(changes) // plain data
	return string(text)
}

// leaveOut marks the steps that need not run: those that only fed a step whose rows the case gives, and those that take
// all their rows from such steps.
func (v *variant) leaveOut(g *graph.Graph) {
	isGiven := func(step *graph.Step) bool { return v.Changes[step.Index].Given != "" }
	consulted := func(hop *graph.Hop) bool { return hop.Kind == spec.SideHop && v.Changes[hop.To.Index].Bypassed }
	above, below := make([]bool, len(g.Steps)), make([]bool, len(g.Steps))
	for _, step := range slices.Backward(g.Order) {
		for _, hop := range step.In {
			above[hop.From.Index] = above[hop.From.Index] || above[hop.To.Index] || isGiven(hop.To) || consulted(hop)
		}
	}
	for _, step := range g.Order {
		change := &v.Changes[step.Index]
		below[step.Index], change.LeftOut = isGiven(step), above[step.Index]
		for _, hop := range step.In {
			below[step.Index] = below[step.Index] || below[hop.From.Index]
			change.LeftOut = change.LeftOut || v.Changes[hop.From.Index].LeftOut && !consulted(hop)
		}
		if isGiven(step) || below[step.Index] && !above[step.Index] || change.Recorded != [3]string{} {
			change.LeftOut = false
		}
	}
	// Whatever a remaining step takes rows from comes back, but for rejects.
	for _, step := range slices.Backward(g.Order) {
		if !v.Changes[step.Index].LeftOut && !isGiven(step) {
			for _, hop := range step.In {
				if !consulted(hop) && (hop.Kind != spec.RejectHop || !below[step.Index]) {
					v.Changes[hop.From.Index].LeftOut = false
				}
			}
		}
	}
}

// share notes that a case needs a variant, which is built once all cases have said what they record.
func (p *pipeline) share(v *variant) {
	b := p.builds[v.key()]
	if b == nil {
		p.builds[v.key()] = &build{Variant: v.Variant}
		return
	}
	for i, change := range v.Changes {
		for place, file := range change.Recorded {
			if file != "" {
				b.Changes[i].Recorded[place] = file
			}
		}
	}
}

func (c *testCase) build(p *pipeline) *plan.Pipeline {
	b := p.builds[c.variants[p].key()]
	if b.program == nil {
		_, b.program = c.lower(p, b.Variant)
	}
	return b.program
}

// lower builds a variant. If a change breaks a later step, it says so at the case and the plan is nil.
func (c *testCase) lower(p *pipeline, v lower.Variant) (*lower.Pipeline, *plan.Pipeline) {
	var found diag.List
	changed := c.relower(p.compiled, &found)
	program := changed.BuildVariant(p.Pipeline, v)
	for _, mistake := range found.All() {
		if mistake.Severity == diag.Error {
			c.diags.Errorf(c.Pos, mistake.Code,
				"with this case's given and bypass, %s: %s", mistake.Pos, mistake.Message).
				Fixf("give rows the fields and types that the later steps need")
		}
	}
	return changed, program
}

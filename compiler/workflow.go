package compiler

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/actions"
	"github.com/sluice-etl/sluice/compiler/internal/credentials"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const (
	// maxCallDepth is the most workflows that may be inside each other.
	maxCallDepth = 16
	// maxCalledActions is the most actions of a workflow, with those of a callee counted for each call.
	maxCalledActions = 100_000
)

func isWorkflow(definition *load.Node) bool {
	if definition.Has("steps") {
		return definition.Has("workflow") && !definition.Has("pipeline")
	}
	return definition.Has("workflow") || definition.Has("actions")
}

// callTree compiles a workflow and all that it calls, each definition once.
type callTree struct {
	project
	// compiled maps real paths to callees, which are nil after a mistake. Open lists the paths being compiled.
	compiled map[string]*actions.Callee
	open     []string
	// sizes holds the number of actions of each workflow, as maxCalledActions counts them.
	sizes map[*plan.Pipeline]int
	// watched maps real paths to the steps whose counts must be those of the pipeline as it is written.
	watched map[string][]string
}

func newCallTree(p project, watched map[string][]string) *callTree {
	return &callTree{
		project: p, compiled: map[string]*actions.Callee{}, sizes: map[*plan.Pipeline]int{}, watched: watched,
	}
}

// disturbed returns the steps whose counts a workflow goes by, in the pipelines that filter some rows early.
func (t *callTree) disturbed(top *plan.Pipeline) map[string][]string {
	steps := map[*plan.Pipeline][]string{}
	for _, p := range top.WithCallees() {
		for _, watch := range p.Watches {
			steps[watch.Callee] = append(steps[watch.Callee], watch.Step)
		}
	}
	filtersEarly := func(step spec.Step) bool { return step.Early != nil }
	watched := map[string][]string{}
	for path, callee := range t.compiled {
		if callee != nil && steps[callee.Plan] != nil && slices.ContainsFunc(callee.Plan.Steps, filtersEarly) {
			watched[path] = steps[callee.Plan]
		}
	}
	return watched
}

func compileWorkflow(path string, definition *load.Node, p project, options Options, diags *diag.List) *plan.Pipeline {
	tree := newCallTree(p, nil)
	top := tree.workflow(path, definition, diags)
	if top != nil { // a callee is compiled before it is known what its callers ask of it
		if watched := tree.disturbed(top.Plan); len(watched) > 0 {
			top = newCallTree(p, watched).workflow(path, loadDefinition(path, &diag.List{}), &diag.List{})
		}
	}
	whole := diag.Pos{Source: definition.Pos().Source}
	switch {
	case top == nil:
		return nil
	case options.Preview != "":
		diags.Errorf(whole, diag.UnknownStep, "a workflow has no steps to preview").Fixf("name one of its pipelines")
		return nil
	case top.Plan.Handover.Reads != nil:
		diags.Warnf(whole, diag.NoResult, "an action reads result rows that no action before it hands up, "+
			"so it gets none unless a calling workflow has some").
			Fixf("run a pipeline with write_result before it, or write \"rows_from: null\"")
	}
	return top.Plan
}

func (t *callTree) workflow(path string, definition *load.Node, diags *diag.List) *actions.Callee {
	t.open = append(t.open, load.RealPath(path))
	defer func() { t.open = t.open[:len(t.open)-1] }()
	load.NewSchema().Check(definition, "#Workflow", diags)

	callees, hashes := map[*load.Node]*actions.Callee{}, sha256.New()
	passwordsOf := map[*load.Node]credentials.Uses{}
	var passedOn []string
	for _, call := range actions.Calls(definition) {
		if callee := t.callee(folderOf(path), actions.File(call), diags); callee != nil {
			callees[call], passwordsOf[call] = callee, callee.Passwords
			hashes.Write([]byte(callee.Plan.Hash))
			passedOn = append(passedOn, slices.DeleteFunc(slices.Clone(callee.Lent), call.Get("params").Has)...)
		}
	}
	lent := t.lend(definition, passedOn)
	passwords := credentials.Check(definition, passwordsOf, diags)
	p := t.lowering(definition, diags)
	access := actions.Lower(p, callees)
	if diags.HasErrors() {
		return nil
	}
	for _, action := range p.Plan.Workflow.Actions {
		t.sizes[p.Plan] += 1 + t.sizes[action.Callee()]
	}
	if t.sizes[p.Plan] > maxCalledActions {
		diags.Errorf(definition.KeyPos("actions"), diag.TooLarge,
			"with those of each workflow that it calls, this has more than %d actions", maxCalledActions).
			Fixf("to repeat a workflow, call it once with for_each")
		return nil
	}
	hashes.Write([]byte(p.Plan.Hash))
	p.Plan.File = filepath.Base(definition.Get("actions").Pos().Source.Name)
	p.Plan.Hash = hex.EncodeToString(hashes.Sum(nil))
	return &actions.Callee{Plan: p.Plan, Lent: lent, Access: access, Passwords: passwords}
}

// callee returns nil after a mistake.
func (t *callTree) callee(folder string, file *load.Node, diags *diag.List) *actions.Callee {
	path, ok := t.locate(folder, file, diags)
	if !ok {
		return nil
	}
	key := load.RealPath(path)
	switch callee, done := t.compiled[key]; {
	case slices.Contains(t.open, key):
		diags.Errorf(file.Pos(), diag.Cycle, "%s would call itself, by way of this action", filepath.Base(path)).
			Fixf("to repeat it for each row of a result, use for_each")
		return nil
	case len(t.open) > maxCallDepth:
		diags.Errorf(file.Pos(), diag.TooLarge, "workflows are more than %d deep inside each other", maxCallDepth).
			Fixf("call this one from a workflow further out")
		return nil
	case done:
		return callee
	}
	var own diag.List // so that the mistakes of one definition hide none of another's
	t.compiled[key] = t.compile(path, &own)
	diags.Merge(&own)
	return t.compiled[key]
}

func (t *callTree) compile(path string, diags *diag.List) *actions.Callee {
	definition := load.Path(path, diags)
	if definition == nil {
		return nil
	} else if isWorkflow(definition) {
		return t.workflow(path, definition, diags)
	}
	if definition.Has("fragment") {
		diags.Errorf(definition.KeyPos("fragment"), diag.BadValue, "a workflow cannot run a fragment").
			Fixf("run a pipeline that has a use step for it")
		return nil
	}
	lent, ok := t.complete(definition, diags)
	if !ok {
		return nil
	}
	passwords := credentials.Check(definition, nil, diags)
	p := t.lowering(definition, diags)
	p.Watched = t.watched[load.RealPath(path)]
	pipeline := p.Build()
	if pipeline == nil {
		return nil
	}
	return &actions.Callee{
		Plan: pipeline, Lent: lent, CanStop: pipeline.CanStop(), Access: actions.AccessOf(p), Passwords: passwords,
	}
}

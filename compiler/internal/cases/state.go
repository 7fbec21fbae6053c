package cases

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/internal/steps"
	"github.com/sluice-etl/sluice/internal/tools/suite"
	"github.com/sluice-etl/sluice/runtime/state"
	"github.com/sluice-etl/sluice/runtime/value"
)

// remembers checks that a step has a state in this case, of the kind that some keys describe.
func (c *testCase) remembers(step target, n *load.Node) bool {
	incremental := step.Options.Has("incremental")
	switch {
	case !lower.Remembers(step.Step):
		c.diags.Errorf(step.pos, diag.Conflict, "%q remembers nothing", step.name).
			Fixf("name a step that has incremental or only_new")
		return false
	case !incremental && step.change.Given != "":
		c.diags.Errorf(step.pos, diag.Conflict, "%q reads no file in this case, so it has none to remember", step.name).
			Fixf("give it files, as {file: GLOB}")
		return false
	}
	for _, key := range n.Keys() {
		if ofFiles := strings.HasSuffix(key, "files"); ofFiles == incremental {
			c.diags.Errorf(n.KeyPos(key), diag.Conflict, "the state of %q has no %s", step.name, key).Fixf("remove it")
			return false
		}
	}
	// A recording keeps the step from being left out.
	step.change.Recorded[lower.Output] = slot("rows", step.pipeline.number, step.Index, int(lower.Output))
	return true
}

// markOf returns a mark as a report has it.
func (c *testCase) markOf(step target, mark *load.Node) string {
	if !mark.IsScalar() {
		return ""
	}
	lowered := step.pipeline.Step(step.Index)
	fields := steps.DeclaredFields(lowered)
	by := fields[suite.IndexOf(fields, step.Options.Get("incremental").Get("by").Text())]
	stamp, fault := state.ParseStamp(mark.Text(), by.Type.Kind, lowered.Zone)
	if fault != value.OK {
		c.diags.Errorf(mark.Pos(), diag.TypeMismatch, "the mark %q %s", mark.Text(), fault.Problem()).
			Fixf("write a value of %s", by.Name)
	}
	return state.FormatStamp(stamp, by.Type.Kind, lowered.Zone)
}

func (c *testCase) giveState(step target, n *load.Node) {
	if !c.remembers(step, n) {
		return
	}
	given := suite.GivenState{Slot: c.variants[step.pipeline].State, Step: step.Name}
	given.Mark, given.Files = c.markOf(step, n.Get("mark")), n.Get("files").Texts()
	incremental := step.Options.Get("incremental")
	names := slices.Concat(incremental.Get("by").Texts(), incremental.Get("key").Texts())
	for _, row := range n.Get("rows").Items() {
		cells := make([]*string, len(names))
		for i, name := range names {
			if !row.Has(name) {
				c.diags.Errorf(row.Pos(), diag.MissingKey, "the row has no %s", name).
					Fixf("give it each of: %s", strings.Join(names, ", "))
			} else if cell := row.Get(name); !cell.IsNull() {
				cells[i] = new(cell.Text())
			}
		}
		given.Rows = append(given.Rows, cells)
	}
	c.GivenStates = append(c.GivenStates, given)
}

func (c *testCase) expectState(step target, n *load.Node) {
	if !c.remembers(step, n) {
		return
	}
	e := suite.ExpectedState{
		Pos: step.pos, Subject: step.name, Action: strings.TrimSuffix(step.pipeline.prefix, "/"), Step: step.Name,
	}
	switch {
	case n.Has("mark"):
		e.Mark = new(c.markOf(step, n.Get("mark")))
	case n.Has("new_files"):
		e.NewFiles = n.Get("new_files").Texts()
	default:
		c.diags.Errorf(step.pos, diag.MissingKey, "this expects nothing of the state").Fixf("add mark or new_files")
	}
	c.ExpectedStates = append(c.ExpectedStates, e)
}

package suite

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/runtime/cli/harness"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// GivenState is what a step remembers before the run.
type GivenState struct {
	spec.GivenState
	// Slot is the folder, in that of the case, which holds the state of the step's pipeline.
	Slot, Step string
}

// ExpectedState is what a step must remember after the run.
type ExpectedState struct {
	Pos diag.Pos
	// Subject names the step as the case does. Action is the one that runs its pipeline, if a workflow is under test.
	Subject, Action, Step string
	// Mark is nil for a step that reads files, and empty for no mark.
	Mark     *string
	NewFiles []string
}

// giveStates writes the states where the program looks for them.
func (t *caseRun) giveStates() (err error) {
	slots := map[string]map[string]spec.GivenState{}
	for _, given := range t.GivenStates {
		if given.Files, err = absolute(given.Files, t.resolve); err != nil {
			return err
		}
		if slots[given.Slot] == nil {
			slots[given.Slot] = map[string]spec.GivenState{}
		}
		slots[given.Slot][given.Step] = given.GivenState
	}
	for slot, steps := range slots {
		if err := t.writeJSON(slot+harness.GivenSuffix, steps); err != nil {
			return err
		}
	}
	return nil
}

func absolute(names []string, resolve func(string) string) (paths []string, _ error) {
	for _, name := range names {
		path, err := filepath.Abs(resolve(name))
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths, nil
}

func (t *caseRun) checkState(e ExpectedState, ran *report.Run) error {
	var mark string
	var files []string
	reached := false
	for _, run := range runsOf(ran, e.Action) {
		if run.State == nil {
			continue
		}
		for _, step := range run.State.Steps {
			if step.Step == e.Step {
				reached, mark, files = true, step.After.Mark, append(files, step.NewFiles...)
			}
		}
	}
	switch {
	case !reached:
		return fmt.Errorf("the run never came to the state of %s", e.Subject)
	case e.Mark == nil:
		return t.checkNewFiles(e, files)
	case mark != *e.Mark:
		return fmt.Errorf("the mark of %s is %s, but %s expected", e.Subject, cmp.Or(mark, "none"), cmp.Or(*e.Mark, "none"))
	}
	return nil
}

func (t *caseRun) checkNewFiles(e ExpectedState, files []string) error {
	want, err := absolute(e.NewFiles, t.resolve)
	if err != nil {
		return err
	}
	got, err := absolute(files, func(name string) string { return Resolve(name, t.home, t.home) })
	if err != nil || slices.Equal(got, want) {
		return err
	}
	return fmt.Errorf("the new files of %s are [%s], but [%s] expected",
		e.Subject, strings.Join(files, ", "), strings.Join(e.NewFiles, ", "))
}

// runsOf returns the runs of the callee at a path of actions, or for "" the run itself.
func runsOf(run *report.Run, path string) (runs []*report.Run) {
	if path == "" {
		return []*report.Run{run}
	}
	name, rest, _ := strings.Cut(path, "/")
	for _, action := range run.Actions {
		for i := 0; action.Name == name && i < len(action.Runs); i++ {
			runs = append(runs, runsOf(action.Runs[i], rest)...)
		}
	}
	return runs
}

package workflow

import (
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

// runTests calls the compiler, since no binary holds its own tests. Under sluice run, $SLUICE is the one at work.
func runTests(a *action) {
	compiler := a.Scope.Use(project.Param{
		Name: "sluice", Default: "sluice", HasDefault: true, Env: "SLUICE", Description: "The compiler, which runs the unit tests.",
	}, a.Place())
	args := []string{compiler, "test", "-j", "${PROJECT_HOME}"}
	fixed := len(args)
	for _, n := range a.All("test_names/test_name") {
		file, err := a.c.library.Test(n.Text("name"))
		if err != nil {
			a.Fail(tree.Errorf(n.Place(), "%v", err))
		} else if file != "" {
			args = append(args, file)
		}
	}
	if len(args) == fixed {
		dummy(a)
		return
	}
	a.Differsf("it runs sluice test, so the compiler and the definitions must be where the workflow runs; CI is the better place for that")
	a.becomes("command", args)
}

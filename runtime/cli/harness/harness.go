// Package harness is what the binary of sluice test links: a main function that runs one case, a source of given
// rows, and a target that records rows. It talks to the compiler through files in the case's folder.
package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/engine"
)

const (
	// FolderVariable is the environment variable that names the case's folder.
	FolderVariable = "SLUICE_TEST"
	// FolderParam is the parameter by which a pipeline under test knows that folder.
	FolderParam = "run.test"
	// CaseFile holds a [Case] in that folder, as JSON.
	CaseFile = "case.json"
)

// Case is what a run needs besides its command line.
type Case struct {
	// Program is the index of the program to run.
	Program int
	Params  map[string]string
	// Now is zero for the clock.
	Now time.Time
}

// Main runs the program that the case names, and exits.
func Main(programs ...cli.Program) {
	var c Case
	if err := readJSON(filepath.Join(os.Getenv(FolderVariable), CaseFile), &c); err != nil {
		fmt.Fprintln(os.Stderr, "this binary is run by sluice test:", err)
		os.Exit(cli.ExitUsage)
	}
	program := programs[c.Program]
	program.Adjust = func(config *engine.Config) { config.Given, config.Now = c.Params, c.Now }
	cli.Main(program)
}

func inFolder(run *engine.Run, name string) string {
	return filepath.Join(run.Params.Text(FolderParam), name)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/internal/tools/project"
)

const examples = "../../examples"

func TestExamples(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	definitions, err := project.Find([]string{examples}, project.Definitions)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range definitions {
		if test := strings.TrimSuffix(path, filepath.Ext(path)) + ".test.yaml"; !project.IsFile(test) {
			t.Errorf("every example needs a test, but there is no %s", test)
		}
	}
	for _, args := range [][]string{{"check", "--strict", examples}, {"test", examples}} {
		var output bytes.Buffer
		cmd := rootCommand()
		cmd.SetArgs(args)
		cmd.SetOut(&output)
		cmd.SetErr(&output)
		if err := cmd.ExecuteContext(t.Context()); err != nil {
			t.Errorf("sluice %s: %v\n%s", strings.Join(args, " "), err, &output)
		}
	}
}

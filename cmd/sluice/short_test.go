package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// shortScripts is the sample that runs under -short. Together they take each layer through real binaries.
var shortScripts = []string{
	"csv_read", "json_files", "steps_match", "steps_rows", "steps_state", "validate", "workflow_hops",
	"diff", "report",
}

// skipUnlessSampled skips a script under -short, unless it is one of shortScripts.
func skipUnlessSampled(env *testscript.Env) {
	name := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
	if testing.Short() && !slices.Contains(shortScripts, name) {
		env.T().Skip("-short runs only a sample of the scripts")
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that build binaries of their own")
	}
}

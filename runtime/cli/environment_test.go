package cli

import (
	"maps"
	"os"
	"strings"
	"testing"
)

func TestCommaLists(t *testing.T) {
	for list, want := range map[string]map[string]string{
		"a=1,b=2":               {"a": "1", "b": "2"},
		"a=1, b=":               {"a": "1", "b": ""},
		"a=x,y,b=1,5":           {"a": "x,y", "b": "1,5"},
		`a="host=h,port=5",b=,`: {"a": "host=h,port=5", "b": ","},
		`a="x" and "y"`:         {"a": `"x" and "y"`},
	} {
		o := options{params: map[string]string{}}
		if err := o.setParams(list); err != nil || !maps.Equal(o.params, want) {
			t.Errorf("%s: %q, %v", list, o.params, err)
		}
	}
}

func TestEnvironmentAndRunConfiguration(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("project/environments", 0o777))
	must(t, os.WriteFile("project/environments/prod.yaml", []byte(`version: 1
params:
  limit: 8
  password: s${ecret}
  fial: x
  other: ${nothing}
run_configs:
  big: {threads: 5, row_set_size: 7, memory: 1GiB}
  bad: {threads: 0}
`), 0o666))
	must(t, os.WriteFile("typo.yaml", []byte("version: 1\nparams: {fail: '${nothing}'}"), 0o666))

	o := execute(t.Context(), "-j", "project", "-e", "prod", "--runconfig=big", "--threads", "2")
	if r := o.run; r.Params.Expand("${limit} ${password}") != "8 s${ecret}" || r.Threads != 2 || r.RowSetSize != 7 || r.Memory != 1<<30 {
		t.Errorf("%+v", r.Config)
	}
	if wantAll(t, o.stderr, `sets "fial", which is no parameter of sales; did you mean "fail"?`); strings.Contains(o.stderr, "other") {
		t.Error(o.stderr)
	}
	if o := execute(t.Context(), "-p", "limit=9", "--environment=project/environments/prod.yaml", "-r", "local"); o.run.Params.Text("limit") != "9" {
		t.Errorf("%+v", o)
	}

	for args, want := range map[string]string{
		"-e prod":                    "name the project's folder with -j",
		"-e typo.yaml":               "gives fail a value with ${nothing}",
		"-j project -e prod -r big2": "use bad, big, local",
		"-j project -e prod -r bad":  `run configuration bad: threads is "0"`,
		"-a load":                    "is for a workflow",
	} {
		o := execute(t.Context(), strings.Fields(args)...)
		if wantAll(t, o.stderr, want); o.code != ExitUsage || o.run != nil {
			t.Errorf("%s: %+v", args, o)
		}
	}
}

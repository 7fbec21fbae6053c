package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func readReport(t *testing.T, path string) (account report.Run) {
	t.Helper()
	must(t, json.Unmarshal([]byte(readFile(t, path)), &account))
	return account
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

// emptySource has no rows, or fails with its text.
type emptySource string

func (s emptySource) Start() error {
	if s != "" {
		return errors.New(string(s))
	}
	return nil
}

func (emptySource) Stop() {}

type outcome struct {
	code           int
	stdout, stderr string
	// run is nil if the pipeline was never built.
	run *engine.Run
}

func execute(ctx context.Context, args ...string) (o outcome) {
	text := spec.Type{Kind: spec.String}
	pipeline := &engine.Pipeline{
		Pipeline: spec.Pipeline{
			Name: "sales", Description: "Totals the day's orders.",
			Params: []spec.Param{
				{Name: "fail", Type: text, Description: "why to fail"},
				{Name: "limit", Type: spec.Type{Kind: spec.Int}, Default: "5"},
				{Name: "password", Type: text, Required: true, Secret: true, Env: "PASSWORD"},
			},
			Steps: []spec.Step{{Name: "orders", Kind: "rows"}},
		},
		Build: func(r *engine.Run) []engine.Phase {
			o.run = r
			return []engine.Phase{{Source: emptySource(r.Params.Text("fail")), Worker: func(b *engine.Block) func() {
				b.ReadFrom(func() bool { return false })
				return func() {}
			}}}
		},
	}
	var stdout, stderr strings.Builder
	o.code = Program{Pipeline: pipeline, Compiler: "1.2.3", Hash: "abc"}.main(ctx, process{
		name: "sales", args: args, stdout: &stdout, stderr: &stderr,
		getenv: func(name string) (string, bool) { return "hunter2", name == "PASSWORD" },
		limit:  func(int, int64) {},
	})
	o.stdout, o.stderr = stdout.String(), stderr.String()
	return o
}

func TestFlagsReachTheRun(t *testing.T) {
	dir := t.TempDir()
	o := execute(t.Context(), "-p", "limit=1", "--parameters=limit=7", "-p", "password=a=b,c", "-j", dir,
		"--threads", "3", "--row-set-size=9", "--memory", "256MiB", "--temp-dir", "spill", "--run-date", "2024-02-29")
	if o.code != ExitSuccess || o.stdout != "" {
		t.Fatalf("%+v", o)
	}
	r := o.run
	if r.Threads != 3 || r.RowSetSize != 9 || r.Memory != 256<<20 || r.TempDir != "spill" {
		t.Errorf("config: %+v", r.Config)
	}
	if got, want := r.Params.Expand("${limit} ${password} ${run.date} ${PROJECT_HOME}"), "7 a=b,c 2024-02-29 "+dir; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantAll(t, o.stderr, "started on 3 threads, with up to 256.0 MiB", "step    read  written  rejected\n", "sales - success in ")
}

func TestBadCommandLines(t *testing.T) {
	for args, want := range map[string]string{
		"--thread 2":             "unknown flag: --thread",
		"--threads":              "needs an argument",
		"--threads 0":            "from 1 to 1024",
		"--row-set-size x":       "whole number",
		"--memory 256":           "with its unit",
		"-l loud":                "not a log level",
		"--log-format xml":       "text or json",
		"--run-date 2023-02-29":  "yyyy-MM-dd",
		"--report=":              "empty",
		"--report a --logfile a": "would replace the log",
		"-j nowhere":             "no such folder",
		"-p limit":               "name=value",
		"limit=1":                "-p name=value",
		"-p limit=many":          "parameter limit",
		"-p limits=1":            `unknown parameter "limits"`,
	} {
		o := execute(t.Context(), strings.Fields(args)...)
		if o.code != ExitUsage || o.run != nil {
			t.Errorf("%s: %+v", args, o)
		}
		wantAll(t, o.stderr, want)
	}
}

func TestHelpAndVersion(t *testing.T) {
	wantAll(t, execute(t.Context(), "--help").stdout, "Totals the day's orders.", "--row-set-size ROWS",
		`fail      string  why to fail (default "")`, `limit     int     (default "5")`, "password  string  (required, secret, env PASSWORD)")
	wantAll(t, execute(t.Context(), "--version").stdout, "sales (sluice 1.2.3, definition abc)\n")
}

func TestFlagsArePassedOn(t *testing.T) {
	flags, args := Flags()
	must(t, flags.Parse([]string{"--profile", "-p", "a=1 2", "-lerror", "-p", "b=,"}))
	if want := []string{"--parameters=a=1 2", "--parameters=b=,", "--level=error", "--profile=true"}; !slices.Equal(args(), want) {
		t.Errorf("got %q, want %q", args(), want)
	}
}

func TestFailureIsReportedAndLogged(t *testing.T) {
	t.Chdir(t.TempDir())
	o := execute(t.Context(), "-p", "fail=hunter2 was refused", "--report", "a/b/run.json", "--logfile", "logs/run.log")
	if account := readReport(t, "a/b/run.json"); o.code != ExitFailure || account.Status != report.Failed || account.Cause.Message != "*** was refused" {
		t.Errorf("exit code %d, report %+v", o.code, account)
	}
	again := execute(t.Context(), "--logfile", "logs/run.log")
	if log := readFile(t, "logs/run.log"); log != o.stderr+again.stderr || strings.Contains(log, "hunter2") {
		t.Errorf("log file:\n%s", log)
	}
	if left, _ := filepath.Glob("a/b/*"); len(left) != 1 {
		t.Errorf("files: %v", left)
	}
}

func TestUnwritableReportOrLogPreventsTheRun(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o666))
	for _, args := range []string{"--report .", "--report file/run.json", "--logfile file/log --report run.json"} {
		o := execute(t.Context(), strings.Fields(args)...)
		if o.code != ExitFailure || o.run != nil {
			t.Errorf("%s: %+v", args, o)
		}
		wantAll(t, o.stderr, "ERROR: cannot ")
	}
	wantAll(t, readReport(t, "run.json").Cause.Message, "cannot open the log file")
}

func TestQuietLevels(t *testing.T) {
	for _, level := range []string{"nothing", "Error", "MINIMAL"} {
		if o := execute(t.Context(), "-l", level); o.stderr != "" {
			t.Errorf("%s logs %s", level, o.stderr)
		}
	}
}

func TestJSONLogHasOnlyRecords(t *testing.T) {
	o := execute(t.Context(), "--log-format", "json", "--report", "-")
	for line := range strings.Lines(o.stderr) {
		if !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) {
			t.Errorf("not a record: %s", line)
		}
	}
	wantAll(t, o.stderr, "read=0 added=0 written=0", "bottleneck=true", "success in")
	wantAll(t, o.stdout, `"status": "success"`)
}

func TestALostReportOrLogLeavesTheExitCode(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	t.Chdir(t.TempDir())
	must(t, os.Symlink("/dev/full", "full.prom"))
	for args, want := range map[string]string{
		"--report /dev/full":  "ERROR: cannot write the report /dev/full: no space left on device",
		"--report full.prom":  "ERROR: cannot write the report full.prom",
		"--logfile /dev/full": "ERROR: the log file lacks lines from here on",
	} {
		o := execute(t.Context(), strings.Fields(args)...)
		if o.code != ExitSuccess || strings.Count(o.stderr, want) != 1 || !strings.Contains(o.stderr, "success in") {
			t.Errorf("%s: %+v", args, o)
		}
		if o := execute(t.Context(), strings.Fields(args+" -p fail=no")...); o.code != ExitFailure {
			t.Errorf("%s, in a run that fails: %+v", args, o)
		}
	}
}

func TestBuiltInParametersNameTheReportAndTheLog(t *testing.T) {
	t.Chdir(t.TempDir())
	o := execute(t.Context(), "--report", "runs/${run.id}.json", "--logfile",
		"${PROJECT_HOME}/${run.date}-${run.time}-$${x}.log")
	if id := o.run.Params.Text("run.id"); readReport(t, "runs/"+id+".json").ID != id {
		t.Errorf("the report is not that of the run %s", id)
	}
	wantAll(t, readFile(t, o.run.Params.Expand("${run.date}-${run.time}-$${x}.log")), "success in")

	o = execute(t.Context(), "--report", "${limit}.json")
	if o.code != ExitUsage ||
		!strings.Contains(o.stderr, "${limit} has no value here; use one of PROJECT_HOME, run.date") {
		t.Errorf("%+v", o)
	}
}

func TestAReportToAnOpenFileReplacesNothing(t *testing.T) {
	log, err := openForAppend(filepath.Join(t.TempDir(), "cron.log"))
	must(t, err)
	defer log.Close()
	name := fmt.Sprint("/dev/fd/", log.Fd())
	if _, err := os.Stat(name); err != nil {
		t.Skip("this system has no /dev/fd")
	}
	_, err = log.WriteString("earlier runs\n")
	must(t, err)
	execute(t.Context(), "--report", name)
	wantAll(t, readFile(t, log.Name()), "earlier runs\n{")
}

package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/cli/internal/profile"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
)

func sampleRun() *report.Run {
	return &report.Run{
		Status: report.Stopped, Pipeline: "a\"b\\c\n",
		Steps: []report.Step{
			{Name: "orders", Counts: report.Counts{Read: 12000, Written: 11990, Rejected: 10}, Errors: []report.Code{{Code: "DATE", Count: 10}}},
			{Name: "état\n", Counts: report.Counts{Read: 11990, Written: 2, Merged: 11988}, Copies: []report.Copy{{Read: 11000}, {Read: 990}}},
		},
		Stages: []report.Stage{
			{Name: "read orders", Phase: 1, Steps: []string{"orders"}, Seconds: 0.5},
			{Name: "orders + état", Phase: 1, Fused: true, Seconds: 1.5},
		},
		Files: []report.File{{Step: "orders", Path: "a.csv", Rows: 2, Bytes: 2048}, {Step: "orders", Path: "b.csv", Bytes: 9}},
	}
}

func TestClosingTables(t *testing.T) {
	run := sampleRun()
	const want = `step      read  written  rejected  merged  rows per copy
orders  12,000   11,990        10       0
état    11,990        2         0  11,988  11,000 / 990
phase    time  share  stage
    1  500 ms    25%  read orders
    1  1.50 s    75%  orders + état  <- bottleneck
published  rows     size
a.csv         2  2.0 KiB
b.csv         0      9 B
`
	if diff := cmp.Diff(want, stepTable("", run.Steps, false)+stageTable(run)+fileTable(run.Files)); diff != "" {
		t.Error(diff)
	}
}

func TestPrometheus(t *testing.T) {
	text, err := encodeReport("run.prom", sampleRun())
	must(t, err)
	const pipeline = `{pipeline="a\"b\\c\n",`
	wantAll(t, string(text),
		"# TYPE sluice_run_status gauge\n",
		"sluice_run_status"+pipeline+`status="stopped"} 1`+"\n",
		"sluice_run_status"+pipeline+`status="failed"} 0`+"\n",
		"sluice_step_rows"+pipeline+`step="orders",figure="read"} 12000`+"\n",
		"sluice_step_errors"+pipeline+`step="orders",code="DATE"} 10`+"\n",
		"sluice_published_bytes"+pipeline+`step="orders"} 2057`+"\n")
}

func TestAttribution(t *testing.T) {
	generated := func(line int) profile.Frame {
		return profile.Frame{Function: "main.loop", File: "module/pipeline.go", Line: line}
	}
	loops := profile.Frame{Function: "module/runtime/engine.(*Block).process"}
	namesake := profile.Frame{Function: "module/runtime/spec.f", File: "module/runtime/spec/pipeline.go", Line: 10}
	run := sampleRun()
	attribute(run, []profile.Sample{
		{Time: 1 * time.Second, Stack: []profile.Frame{generated(19), generated(20), loops}},
		{Time: 2 * time.Second, Stack: []profile.Frame{namesake, generated(30), generated(20), loops}},
		{Time: 4 * time.Second, Stack: []profile.Frame{generated(9), loops}},
		{Time: 8 * time.Second, Stack: []profile.Frame{generated(10)}},
	}, []LineMark{{10, 0}, {20, 1}, {30, -1}})
	if first, second := run.Steps[0].CPUSeconds, run.Steps[1].CPUSeconds; first != 1.5 || second != 2 {
		t.Errorf("got %v and %v, want 1.5 and 2", first, second)
	}
}

func TestProgress(t *testing.T) {
	for want, p := range map[string]engine.Progress{
		"[====            ] 25%, 6s left, 2,500 rows/s, 5,000 rows, phase 1 of 2": {Phase: 1, Phases: 2, Rows: 5000, Done: 1, Total: 4},
		"[================] 100%, 0s left, 0 rows/s, 1 row":                       {Rows: 1, Done: 5, Total: 4},
		"[                ] 0 rows/s, 0 rows":                                     {Total: 4},
		"5 rows/s, 10 rows":                                                       {Rows: 10, Done: 100},
	} {
		if got := bar(p) + describeProgress(p, 2*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLogErasesTheStatusLine(t *testing.T) {
	var screen strings.Builder
	c := &console{out: &screen, columns: func() int { return 4 }}
	c.status("abcdef")
	_, _ = c.Write([]byte("log\n"))
	c.status("")
	if want := "\r\rabc\r   \rlog\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}

package outputs_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
)

func TestAnOutputIsOldUntilTheRunSucceeds(t *testing.T) {
	old := tree{"out.csv": "old"}
	old.enter(t)
	j := job{path: "out.csv", lines: []string{"1", "2"}, alsoPath: "new/folder/also.csv", fail: true}
	j.run(t, "min_rows")
	old.check(t)

	j.fail = false
	ctx, interrupt := context.WithCancel(t.Context())
	run := j.stage(ctx)
	interrupt()
	expect(t, run.Finish(), "interrupted")
	old.check(t)

	run = j.stage(t.Context())
	if got := found(t); got["out.csv"] != "old" || got[j.alsoPath] != "" {
		t.Errorf("before the end there are %q", got)
	}
	account := run.Finish()
	tree{"out.csv": "h\n1\n2\n", j.alsoPath: "h\n"}.check(t)
	if want := (report.File{Step: "first", Path: "out.csv", Rows: 2, Bytes: 6}); account.Files[0] != want {
		t.Errorf("the report has %+v", account.Files)
	}
}

func TestUnusablePaths(t *testing.T) {
	old := tree{"file": "old", "folder/file": "old"}
	old.enter(t)
	for path, failure := range map[string]string{
		"":                                "the path of the output is empty",
		"folder":                          "it is a folder",
		"missing/":                        "it is a folder",
		"file/out.csv":                    "cannot write file/out.csv",
		"new/" + strings.Repeat("x", 300): "cannot write new/x",
	} {
		run := job{path: path}.stage(t.Context())
		if got := found(t); len(got) != len(old) {
			t.Errorf("%q was staged, and would fail only once others are published", path)
		}
		expect(t, run.Finish(), failure)
	}
	job{path: "file", alsoPath: "folder/../file"}.run(t, `steps "first" and "second" both write`)
	job{path: "-", alsoPath: "-"}.run(t, "both write standard output")
	old.check(t)
}

func TestTheLongestName(t *testing.T) {
	tree{}.enter(t)
	name := strings.Repeat("x", 255)
	job{path: name}.run(t, "")
	tree{name: "h\n"}.check(t)
}

func TestTwoRunsAtOnce(t *testing.T) {
	tree{}.enter(t)
	early := job{path: "out.csv", lines: []string{"early"}}.stage(t.Context())
	job{path: "out.csv", lines: []string{"late"}}.run(t, "")
	if got := found(t)["out.csv"]; got != "h\nlate\n" {
		t.Errorf("got %q", got)
	}
	expect(t, early.Finish(), "")
	tree{"out.csv": "h\nearly\n"}.check(t)
}

func TestOfAppendsAtOnceOneSucceeds(t *testing.T) {
	tree{}.enter(t)
	want := "h\n"
	for range 20 {
		runs := make([]*engine.Run, 4)
		for i := range runs {
			runs[i] = job{path: "out.csv", append: true, lines: []string{fmt.Sprint(i)}}.stage(t.Context())
		}
		accounts := make([]*report.Run, len(runs))
		var all sync.WaitGroup
		for i, run := range runs {
			all.Go(func() { accounts[i] = run.Finish() })
		}
		all.Wait()
		for i, account := range accounts {
			if account.Status == report.Success {
				want += fmt.Sprintln(i)
			} else {
				expect(t, account, "something else wrote it")
			}
		}
		tree{"out.csv": want}.check(t)
	}
	if rows := strings.Count(want, "\n") - 1; rows != 20 {
		t.Errorf("%d appends succeeded", rows)
	}
}

func TestOnlyStagingFilesAreSwept(t *testing.T) {
	kept := tree{".sluice-notes.tmp": "mine", ".sluice-abcdefghij-x.tmp": "mine", ".sluice-ABCDEFGHIJ-x.csv": "mine"}
	kept.enter(t)
	must(t, os.WriteFile(".sluice-ABCDEFGHIJ-out.csv.tmp", nil, 0o666))
	job{path: "out.csv"}.run(t, "")
	kept["out.csv"] = "h\n"
	kept.check(t)
}

func TestCompressedBytesDoNotDependOnThreads(t *testing.T) {
	lines := make([]string, 40_000)
	for i := range lines {
		lines[i] = fmt.Sprintf("%060d", i*i)
	}
	text := strings.Join(lines, "\n") + "\n"
	for _, path := range []string{"out.gz", "out.zst"} {
		tree{}.enter(t)
		var packed [2][]byte
		for i, config := range []engine.Config{{Threads: 1}, {Threads: 5, RowSetSize: 333}} {
			job{Config: config, path: path, lines: lines}.run(t, "")
			packed[i], _ = os.ReadFile(path)
		}
		if !bytes.Equal(packed[0], packed[1]) || len(packed[0]) > len(text)/4 {
			t.Errorf("%s has %d and %d bytes for %d", path, len(packed[0]), len(packed[1]), len(text))
		}
		job{path: path, append: true, lines: []string{"more"}}.run(t, "")
		tree{path: "h\n" + text + "more\n"}.check(t)
	}
}

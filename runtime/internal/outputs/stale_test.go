package outputs_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func old(paths string) tree {
	files := tree{}
	for path := range strings.FieldsSeq(paths) {
		files[path] = "old"
	}
	return files
}

func (files tree) with(more tree) tree {
	both := maps.Clone(files)
	maps.Copy(both, more)
	return both
}

func TestOnlyWhatThePathCouldHaveNamedIsStale(t *testing.T) {
	for _, c := range []struct {
		job
		stale, kept string
	}{
		{
			job{path: "out/*.csv"},
			"out/NY.csv out/a%2Fb.csv out/@null.csv out/@empty.csv out/_null.csv out/x=y.csv out/%5Fa.csv out/a.b.csv",
			"NY.csv out/NY.csv.bak out/NY.CSV out/.NY.csv out/_notes.csv out/50%.csv out/%41.csv out/.csv out/a/NY.csv out/b.csv/c",
		},
		{
			job{path: "./out//k=*/./part-*.csv"},
			"out/k=a/part-b.csv out/k=/part-_b.csv out/k=__HIVE_DEFAULT_PARTITION__/part-@null.csv",
			"out/k=a/_SUCCESS out/j=a/part-b.csv out/k=a/b/part-b.csv out/k=a/part-.csv out/k=b",
		},
		{job{path: "*", kind: spec.Int}, "0 -12 2024 @null", "notes 007 1.5 - 12a @empty"},
		{job{path: "*.csv", kind: spec.Date}, "2024-01-05.csv", "latest.csv 2024-01.csv 2024-01-05-b.csv"},
		{job{path: "*.csv", kind: spec.Timestamp}, "", "latest.csv 2024-01-05.csv"},
		{job{path: "*.csv", kind: spec.Decimal}, "-1.50.csv", "all.csv"},
		{job{path: "*.csv", kind: spec.Bool}, "true.csv", "yes.csv"},
		{job{path: "*-*-*-*-*-*-*-*.csv"}, "a-b-c-d-e-f-g-h-i.csv", strings.Repeat("-", 200) + ".txt"},
		{job{path: "out/[a]?/*"}, "", "out/ab/c"},
	} {
		kept := old(c.kept)
		kept.with(old(c.stale)).enter(t)
		c.deleteStale = true
		if account := c.run(t, ""); len(account.Removed) != len(strings.Fields(c.stale)) {
			t.Errorf("%s: the report has %+v", c.path, account.Removed)
		}
		kept.check(t)
	}
}

func TestTheFilesOfFormerCopiesAreStale(t *testing.T) {
	old("0.csv 3.csv 12.csv all.csv 03.csv").enter(t)
	job{path: "*.csv", holes: []spec.HoleKind{spec.CopyHole}, deleteStale: true}.run(t, "")
	old("all.csv 03.csv").with(tree{"0.csv": "h\n", "1.csv": "h\n", "2.csv": "h\n"}).check(t)
}

func TestStaleFilesGoWithTheirFolders(t *testing.T) {
	old("out/a/b/x.csv out/c/d/x.csv").enter(t)
	job{path: "out/*/*/x.csv", deleteStale: true, lines: []string{"a,e"}}.run(t, "")
	tree{"out/a/e/x.csv": "h\na,e\n"}.check(t)
	for _, folder := range []string{"out/a/b", "out/c"} {
		if _, err := os.Stat(folder); err == nil {
			t.Errorf("%s is left", folder)
		}
	}
}

func TestStaleFilesStayUnlessTheNewOnesArePublished(t *testing.T) {
	before := old("out/a.csv out/b.csv")
	before.enter(t)
	j := job{path: "out/*.csv", deleteStale: true, lines: []string{"a"}, fail: true}
	j.run(t, "min_rows")
	before.check(t)

	j.rejects = true
	j.run(t, "min_rows")
	tree{"out/a.csv": "h\na\n"}.check(t)
}

func TestWhatTheRunReadsIsNotStale(t *testing.T) {
	kept := old("data/in-1.csv data/in-2.csv data/rates.csv")
	kept.with(old("data/NY.csv")).enter(t)
	j := job{path: "data/*.csv", deleteStale: true, inputs: []string{"data/in-?.csv", "data/../data/rates.csv", "absent.csv", "-"}}
	if account := j.run(t, ""); !strings.Contains(fmt.Sprint(account.Warnings), "keeps what this run reads: data/in-1.csv, ") {
		t.Errorf("the warnings are %q", account.Warnings)
	}
	kept.check(t)
}

func TestAFolderThatTheRunReadsHasNoStaleFiles(t *testing.T) {
	for _, paths := range []string{"lake/in/a.csv", "lake/in/a.csv lake/in/_delta_log/0.json"} { // the second is refused
		old(paths + " lake/out/a.csv").enter(t)
		job{path: "lake/*/a.csv", deleteStale: true, inputs: []string{"lake/in"}}.run(t, "")
		old(paths).check(t)
	}
}

func TestWhatAnotherStepWritesIsNotStale(t *testing.T) {
	for _, c := range []struct {
		job
		stale, kept string
	}{
		{job{alsoPath: "./total.csv"}, "NY.csv", "total.csv"},
		{job{alsoPath: "total-${run.date}.csv"}, "total-NY.csv", "total-2020-01-01.csv"},
		{job{alsoPath: "total-*.csv"}, "NY.csv", "total-NY.csv"},
		{job{alsoPath: "./*.csv"}, "", "NY.csv"},
		{job{path: "${run.date}-*.csv", alsoPath: "${run.date}-x-*.csv"}, "2020-01-01-a.csv", "2020-01-01-x-a.csv"},
	} {
		// Only the rejects of a failed run are published, so the other step's files are still the old ones.
		kept := old(c.kept)
		kept.with(old(c.stale)).enter(t)
		c.path, c.RunDate = cmp.Or(c.path, "*.csv"), "2020-01-01"
		c.deleteStale, c.rejects, c.fail = true, true, true
		c.run(t, "min_rows")
		kept.check(t)
	}

	old("NY.csv").enter(t)
	job{path: "*.csv", alsoPath: "./*.csv", deleteStale: true, lines: []string{"CA"}}.run(t, "")
	tree{"CA.csv": "h\nCA\n"}.check(t)
}

func TestAnEmptyParameterDeletesNothing(t *testing.T) {
	before := old("lake/a.csv")
	before.enter(t)
	job{path: "lake/${table}/*.csv", deleteStale: true}.run(t, "${table} is empty")
	job{path: "s3://lake-*/a.csv", deleteStale: true}.run(t, "names several")
	before.check(t)
}

func TestOfRunsThatDeleteAtOnceOneIsLeftWhole(t *testing.T) {
	tree{}.enter(t)
	for range 10 {
		runs := make([]*engine.Run, 3)
		for i := range runs {
			lines := []string{fmt.Sprint("both,", i), fmt.Sprint("a", i), fmt.Sprint("b", i)}
			runs[i] = job{path: "*.csv", deleteStale: true, lines: lines}.stage(t.Context())
		}
		var all sync.WaitGroup
		for _, run := range runs {
			all.Go(func() { expect(t, run.Finish(), "") })
		}
		all.Wait()
		both := found(t)["both.csv"]
		i := strings.TrimSpace(strings.TrimPrefix(both, "h\nboth,"))
		tree{"both.csv": both, "a" + i + ".csv": "h\na" + i + "\n", "b" + i + ".csv": "h\nb" + i + "\n"}.check(t)
	}
}

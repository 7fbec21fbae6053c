package proof

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
	"github.com/sluice-etl/sluice/internal/testing/shardtest"
	"github.com/sluice-etl/sluice/runtime/report"
)

// datasetPipelines write a dataset in each format and mode, and read them back into datasets again.
var datasetPipelines = map[string]string{
	"store": `params: {in: in, lake: lake, size: 16KiB}
storage: [s3]
steps:
  - {name: rows, read_csv: {path: "${in}", keep_empty: true, fields: FIELDS}}
  - {name: whole, write_parquet: {path: "${lake}/whole", partition_by: [region, n], stale_files: delete, part_size: "${size}"}}
  - {name: some, from: rows, write_csv: {path: "${lake}/some", partition_by: [region], stale_files: keep, compression: gzip, part_size: "${size}"}}
  - {name: flat, from: rows, write_json: {path: "${lake}/flat", partition_by: [], part_size: "${size}"}}
  - {name: added, from: rows, write_json: {path: "${lake}/added", partition_by: [n], append: true, part_size: "${size}"}}
`,
	"fetch": `params: {lake: lake, out: back}
storage: [s3]
steps:
  - {name: whole, read_parquet: {path: "${lake}/whole/", allow_empty: true, fields: FIELDS}}
  - {name: whole_back, write_json: {path: "${out}/whole", partition_by: [], part_size: 8KiB}}
  - {name: some, read_csv: {path: "${lake}/some/", allow_empty: true, keep_empty: true, fields: FIELDS}}
  - {name: some_back, from: some, write_json: {path: "${out}/some", partition_by: [], part_size: 8KiB}}
  - {name: flat, read_json: {path: "${lake}/flat/", allow_empty: true, fields: FIELDS}}
  - {name: flat_back, from: flat, write_json: {path: "${out}/flat", partition_by: [], part_size: 8KiB}}
  - {name: added, read_json: {path: "${lake}/added/", allow_empty: true, fields: FIELDS}}
  - {name: added_back, from: added, write_json: {path: "${out}/added", partition_by: [], part_size: 8KiB}}
`,
	"compact": `params: {lake: lake}
steps:
  - {name: rows, read_json: {path: "${lake}/added", fields: FIELDS}}
  - {name: fewer, write_json: {path: "${lake}/added", partition_by: [n], stale_files: delete}}
  - {name: pause, read_csv: {path: "-", fields: {line: string}}}
  - {name: paused, from: pause, write_csv: {path: paused.csv}}
`,
	"gather": `state: {path: state}
steps:
  - {name: rows, read_csv: {path: in/*.csv, only_new: true, keep_empty: true, fields: FIELDS}}
  - {name: added, write_json: {path: lake/added, partition_by: [n], append: true, part_size: 4KiB}}
`,
}

// sale is a row of those datasets.
type sale struct {
	ID     int     `json:"id"`
	Region *string `json:"region"`
	N      *int    `json:"n"`
	Note   string  `json:"note"`
}

var awkwardRegions = []string{"north", "", "a/b", "..", "50%", "x=y", "NULL", "__HIVE_DEFAULT_PARTITION__", " é ", "a\nb", "*"}

// lake is a folder of datasets, and the rows that each must hold.
type lake struct {
	*checker
	// path is that of the datasets, and env what a process needs to reach it.
	path   string
	env    []string
	want   map[string][]sale
	lastID int
}

func TestDatasets(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir, binary := t.TempDir(), &bundle{}
	for name, text := range datasetPipelines {
		text = strings.ReplaceAll(text, "FIELDS", "{id: int, region: string, n: int, note: string}")
		path := filepath.Join(dir, name+".yaml")
		writeFile(t, path, "version: 1\npipeline: "+name+"\n"+text)
		files, err := generate(path)
		must(t, err)
		binary.add(name, files)
	}
	binary.build(t, dir)
	for seed, test := range []struct {
		name string
		run  func(*lake)
	}{
		{"model", (*lake).followsModel}, {"shards", (*lake).hasSameFilesInShards}, {"kills", (*lake).survivesKills},
		{"compaction", (*lake).compactsSafely}, {"state", (*lake).appendsOnce}, {"bucket", (*lake).worksInBucket}, {"overtaken", (*lake).sparesLaterRun},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := &checker{T: t, dice: newDice(seed, 3), binary: binary, name: "store", dir: t.TempDir()}
			test.run(&lake{checker: c, path: "lake", want: map[string][]sale{}})
		})
	}
}

// deliver adds a file of new rows to the input.
func (l *lake) deliver(count int) (rows []sale) {
	var text strings.Builder
	text.WriteString("id,region,n,note\n")
	regions := []*string{nil, &awkwardRegions[l.dice.IntN(len(awkwardRegions))], &awkwardRegions[l.dice.IntN(3)]}
	for range count {
		l.lastID++
		row := sale{l.lastID, pick(l.dice, regions...), pick(l.dice, nil, new(-1), new(7)), pick(l.dice, "a", "b,\"c\"\n1,2", strings.Repeat("long ", 40)+"note")}
		var region, n string
		if row.Region != nil {
			region = `"` + *row.Region + `"`
		}
		if row.N != nil {
			n = strconv.Itoa(*row.N)
		}
		fmt.Fprintf(&text, "%d,%s,%s,", row.ID, region, n)
		cells := csv.NewWriter(&text)
		must(l.T, cells.WriteAll([][]string{{row.Note}}))
		rows = append(rows, row)
	}
	writeFile(l.T, filepath.Join(l.dir, "in", fmt.Sprintf("%09d-%d.csv", l.lastID, count)), text.String())
	return rows
}

// newInput replaces the input, and returns what the datasets must hold once it is stored.
func (l *lake) newInput(counts ...int) map[string][]sale {
	must(l.T, os.RemoveAll(filepath.Join(l.dir, "in")))
	var rows []sale
	for _, count := range counts {
		rows = append(rows, l.deliver(count)...)
	}
	kept := slices.DeleteFunc(slices.Clone(l.want["some"]), func(old sale) bool {
		return slices.ContainsFunc(rows, func(row sale) bool { return cmp.Equal(row.Region, old.Region) })
	})
	return map[string][]sale{"whole": rows, "flat": rows, "some": append(kept, rows...), "added": slices.Concat(l.want["added"], rows)}
}

func (l *lake) start(name string, flags ...string) *exec.Cmd {
	if name != "gather" {
		flags = append([]string{"-p", "lake=" + l.path}, flags...)
	}
	settings := []string{"--threads", pick(l.dice, "1", "3"), "--memory", pick(l.dice, "1MiB", "1GiB"), "--row-set-size", pick(l.dice, "7", "10000")}
	cmd := l.binary.command(l.T, name, l.dir, append(settings, flags...)...)
	cmd.Env = append(cmd.Env, l.env...)
	must(l.T, cmd.Start())
	return cmd
}

func (l *lake) try(name string, flags ...string) *report.Run {
	cmd := l.start(name, flags...)
	_ = cmd.Wait() // the exit code is judged
	return reportOf(l.T, cmd)
}

func (l *lake) succeed(name string, flags ...string) *report.Run {
	l.Helper()
	account := l.try(name, flags...)
	if account.Cause != nil {
		l.Fatalf("%s: %s", name, account.Cause.Message)
	}
	return account
}

// read returns the rows of each dataset by their ids, or nil if one is refused as half published.
func (l *lake) read() map[string][]sale {
	l.Helper()
	if cause := l.try("fetch").Cause; cause != nil {
		if !strings.Contains(cause.Message, "is being published, or that was cut off") {
			l.Fatal(cause.Message)
		}
		return nil
	}
	got := map[string][]sale{}
	for name, text := range l.tree("back") {
		dataset := filepath.Dir(name)
		for line := range strings.Lines(text) {
			var row sale
			must(l.T, json.Unmarshal([]byte(line), &row))
			got[dataset] = append(got[dataset], row)
		}
	}
	for _, rows := range got {
		slices.SortFunc(rows, func(a, b sale) int { return a.ID - b.ID })
	}
	return got
}

func (l *lake) expect(want map[string][]sale) {
	l.Helper()
	maps.DeleteFunc(want, func(_ string, rows []sale) bool { return len(rows) == 0 })
	if diff := cmp.Diff(want, l.read()); diff != "" {
		l.Fatalf("%.3000s", diff)
	}
	l.want = want
}

// appendMark is the part of a name that differs from run to run.
var appendMark = regexp.MustCompile(`\d{8}T\d{6}-[a-z0-9]+-`)

// tree returns the files below a folder.
func (l *lake) tree(folder string) map[string]string {
	files, root := map[string]string{}, os.DirFS(filepath.Join(l.dir, folder))
	must(l.T, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = fs.ReadFile(root, name)
			files[appendMark.ReplaceAllString(name, "")] += string(text)
		}
		return err
	}))
	return files
}

func (l *lake) followsModel() {
	for _, counts := range [][]int{{900}, {5, 0, 400, 3}, {0}, {2}, {300, 300}} {
		want := l.newInput(counts...)
		l.succeed("store")
		l.expect(want)
		for name, text := range l.tree("lake") {
			if strings.HasPrefix(name, "flat/") && len(text) > 16<<10 || strings.Contains(name, ".sluice") {
				l.Fatalf("the lake has %s, of %d bytes", name, len(text))
			}
		}
	}
}

func (l *lake) hasSameFilesInShards() {
	want := l.newInput(700, 10, 20, 0, 250, 30)
	l.succeed("store", "-p", "lake=single")
	l.succeed("fetch", "-p", "lake=single", "-p", "out=single/back")
	single := l.tree("single")
	for _, shards := range []int{2, 4, 30} {
		l.path = fmt.Sprint("lake", shards)
		for _, l.name = range []string{"store", "fetch"} {
			flags := []string{"-p", "lake=" + l.path, "--level", "ERROR"}
			if l.name == "fetch" {
				flags = append(flags, "-p", "out="+l.path+"/back")
			}
			run := shardtest.Run{Shards: shards, Work: "work", ID: l.name + l.path, Order: l.dice.Perm}
			must(l.T, run.UpToFinish(l.describe(), func(_ string, round []string) error {
				if done := l.persevere(l.dir, slices.Concat(flags, round)); !done.ProcessState.Success() {
					return fmt.Errorf("%v: %v\n%s", done.Args, done.ProcessState, done.Stderr)
				}
				return nil
			}))
			if account := reportOf(l.T, l.persevere(l.dir, slices.Concat(flags, run.Finish()))); account.Cause != nil {
				l.Fatal(account.Cause.Message)
			}
		}
		got := l.tree(l.path)
		maps.DeleteFunc(got, func(name, _ string) bool { return strings.Contains(name, ".parts/") }) // of a killed twin
		if !maps.Equal(got, single) {
			l.Fatalf("%d shards have written other files: %s", shards, cmp.Diff(slices.Sorted(maps.Keys(single)), slices.Sorted(maps.Keys(got))))
		}
	}
	l.expect(want)
}

// killInPublication kills a run soon after it has begun to publish a dataset, and reports whether that was in time.
func (l *lake) killInPublication(name, dataset string) bool {
	cmd, ended := l.start(name), make(chan error)
	go func() { ended <- cmd.Wait() }()
	record := filepath.Join(l.dir, "lake", dataset, ".sluice-publishing")
	for {
		select {
		case <-ended:
			_, err := os.Stat(record)
			return err == nil
		case <-time.After(20 * time.Microsecond):
			if _, err := os.Stat(record); err == nil {
				_ = cmd.Process.Kill() // it may have ended
			}
		}
	}
}

func (l *lake) survivesKills() {
	for night, caught := 0, 0; caught < 4; night++ {
		if night == 200 {
			l.Fatal("no kill came in time")
		}
		want, dataset := l.newInput(400), []string{"whole", "some", "flat", "added"}[caught]
		if l.killInPublication("store", dataset) {
			caught++
			if l.read() != nil {
				l.Fatalf("%s is read while it is half published", dataset)
			}
			if account := l.succeed("store"); len(account.Warnings) != 1 {
				l.Fatalf("the run does not tell of the publication that it has finished: %v", account.Warnings)
			}
		} else if !cmp.Equal(l.read()["added"], want["added"]) { // the kill came just after that publication
			l.succeed("store")
		}
		l.expect(want)
	}
	for name := range l.tree("lake") {
		if strings.Contains(name, ".sluice") {
			l.Errorf("%s is left", name)
		}
	}
}

func (l *lake) compactsSafely() {
	store := func() {
		want := l.newInput(50, 60)
		l.succeed("store")
		l.want = want
	}
	store()
	for _, disturbed := range []bool{true, false} {
		cmd := l.binary.command(l.T, "compact", l.dir)
		pause, err := cmd.StdinPipe()
		must(l.T, err)
		must(l.T, cmd.Start())
		_, err = pause.Write([]byte("line\n" + strings.Repeat("more than a pipe holds\n", 10_000)))
		must(l.T, err)
		if disturbed { // it has read the dataset by now
			store()
		}
		must(l.T, pause.Close())
		_ = cmd.Wait() // the exit code is judged
		if cause := reportOf(l.T, cmd).Cause; disturbed != (cause != nil && strings.Contains(cause.Message, "has come since")) {
			l.Fatalf("the run ends with %+v", cause)
		}
		l.expect(l.want)
	}
	if files := l.tree("lake/added"); len(files) != 3 {
		l.Errorf("3 partitions have %d files", len(files))
	}
}

func (l *lake) appendsOnce() {
	for _, name := range []string{"whole", "some", "flat"} {
		must(l.T, os.MkdirAll(filepath.Join(l.dir, "lake", name), 0o777))
	}
	var rows []sale
	for range 30 {
		rows = append(rows, l.deliver(100)...)
		if l.dice.IntN(2) == 0 {
			l.killInPublication("gather", "added")
		} else {
			cmd := l.start("gather")
			time.AfterFunc(time.Duration(l.dice.IntN(30_000))*time.Microsecond, func() { _ = cmd.Process.Kill() })
			_ = cmd.Wait() // it may have been killed
		}
	}
	l.succeed("gather")
	l.expect(map[string][]sale{"added": rows})
}

func (l *lake) worksInBucket() {
	var server s3test.Server
	l.Cleanup(server.Stop)
	bucket := server.Bucket(l.T)
	l.path, l.env = bucket.URL("lake"), bucket.Env()
	want := l.newInput(120)
	l.succeed("store")
	l.expect(want)

	// The server refuses to complete any part but the first, so the publication stops halfway.
	want = l.newInput(120)
	var completed atomic.Int32
	l.env = bucket.Through(func(r *http.Request) s3test.Fault {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && completed.Add(1) > 1 {
			return s3test.Forbidden
		}
		return s3test.None
	}).Env()
	if cause := l.try("store").Cause; cause == nil || !strings.Contains(cause.Message, "the next run will finish") {
		l.Fatalf("the run ends with %+v", cause)
	}
	l.env = bucket.Env()
	if l.read() != nil {
		l.Fatal("a dataset is read while it is half published")
	}

	run := shardtest.Run{Shards: 3, Work: bucket.URL("work"), ID: "again"}
	must(l.T, run.UpToFinish(l.describe(), func(_ string, flags []string) error {
		return l.start("store", flags...).Wait()
	}))
	l.succeed("store", run.Finish()...)
	l.expect(want)
	if left := bucket.Uploads(); len(left) > 0 {
		l.Errorf("uploads are left: %v", left)
	}
}

// sparesLaterRun holds a publisher up before it removes anything, until another run has published the same names.
func (l *lake) sparesLaterRun() {
	var server s3test.Server
	l.Cleanup(server.Stop)
	bucket := server.Bucket(l.T)
	l.path, l.env = bucket.URL("lake"), bucket.Env()
	l.newInput(120)
	l.succeed("store", "-p", "size=4KiB")
	first := filepath.Join(l.dir, "first")
	must(l.T, os.Rename(filepath.Join(l.dir, "in"), first))

	// It writes its record, and reads it back in two requests once it knows what is stale.
	stalled, resume := make(chan struct{}), make(chan struct{})
	stall := sync.OnceFunc(func() { close(stalled) })
	var requests atomic.Int32
	l.env = bucket.Through(func(r *http.Request) s3test.Fault {
		switch onRecord := strings.HasSuffix(r.URL.Path, "whole/.sluice-publishing"); {
		case requests.Load() == 3:
			stall()
			<-resume
		case onRecord && (r.Method == http.MethodPut || requests.Load() > 0):
			requests.Add(1)
		}
		return s3test.None
	}).Env()
	l.newInput(1)
	slow := l.start("store")
	<-stalled
	l.env = bucket.Env()
	l.succeed("store", "-p", "size=4KiB", "-p", "in="+first)
	isOther := func(key string) bool { return !strings.HasPrefix(key, "lake/whole/") }
	want := slices.DeleteFunc(bucket.Keys(), isOther)
	close(resume)
	must(l.T, slow.Wait())
	if got := slices.DeleteFunc(bucket.Keys(), isOther); !slices.Equal(got, want) {
		l.Errorf("the slow run has left %d of the later run's %d files", len(got), len(want))
	}
}

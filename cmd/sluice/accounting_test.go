package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice"
	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/testing/shardtest"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/runtime/report"
)

// sabotageSites are the places at which the runtime handles one row. The test alters each so that it can skip a row
// or handle it twice. A site that has moved fails the test, and must be pointed at the new place.
var sabotageSites = map[string]struct {
	file, code string
	// fails marks an expression that gives an error, as opposed to a statement.
	fails bool
}{
	"sort":         {"internal/runs/sorter.go", "w.add(b.record(i))", true},
	"spool":        {"internal/runs/spool.go", "s.writer.addAll(records)", true},
	"fold":         {"op/group/writer.go", "grown += fold(&st.value, &args[row])", false},
	"spilledFold":  {"op/group/overflow.go", "grownBytes = def.Fold(s, &x.args)", false},
	"spilledKeys":  {"op/group/finish.go", "f.byPosition.Add(f.encode(key, &f.state))", true},
	"ranked":       {"op/stats/stock.go", "p.words = p.words[:len(p.words)+1]", false},
	"spilledRank":  {"op/stats/overflow.go", "m.words, m.count = append(m.words, it.ranked), m.count+1", false},
	"bucket":       {"op/window/pass.go", "p.buckets[to].add(rest[:size], key)", false},
	"part":         {"op/window/bucket.go", "s.parts[to].add(rest[:size], key)", false},
	"result":       {"op/window/results.go", "results.writeEntry(r.at(int(place)))", false},
	"pairs":        {"op/join/blocks.go", "r.pairs, r.rows = append(r.pairs, p), append(r.rows, pairs+i+passed-at.passed)", false},
	"singles":      {"op/join/blocks.go", "pairs, rows = append(pairs, pair{left, right, min(right, 1)}), append(rows, row)", false},
	"spilledPairs": {"op/join/partitions.go", "w.add(w.place, w.value)", true},
	"index":        {"op/join/table.go", "t.take(&w.Keys, w.Row.Bytes(), w.edges)", true},
	"seen":         {"op/join/seen.go", "asked++", false},
	"occurrences":  {"op/join/occurrences.go", "*count++", false},
	"queue":        {"engine/queue.go", "q.merged = append(q.merged, &first.row)", false},
	"drain":        {"engine/memory.go", "size += write(&rest[rows])", false},
	"exchange":     {"shard/exchange/shipment.go", "visit(data[:keySize], data[keySize:keySize+valueSize])", true},
}

const saboteur = `package saboteur

import (
	"os"
	"strconv"
	"sync/atomic"
)

var calls atomic.Int64

// Do handles the third row at the site $SITE $TIMES times, or else every $EVERY-th.
func Do(site string, handle func() error) (err error) {
	times := 1
	if site == os.Getenv("SITE") {
		every, _ := strconv.ParseInt(os.Getenv("EVERY"), 10, 64)
		if n := calls.Add(1); every == 0 && n == 3 || every > 0 && n%every == 0 {
			times, _ = strconv.Atoi(os.Getenv("TIMES"))
		}
	}
	for ; times > 0 && err == nil; times-- {
		err = handle()
	}
	return err
}
`

var packageClause = regexp.MustCompile(`(?m)^package \w+$`)

// sabotagedSteps holds the steps under test. Each has a reader of its own, so a run can give rows to only one.
var sabotagedSteps = map[string]string{
	"sort":     `sort: {by: [v]}`,
	"group":    `group: {by: [k], aggregate: {total: sum(v)}}`,
	"floats":   `group: {by: [k], aggregate: {total: sum(float(v))}}`,
	"median":   `group: {by: [k], aggregate: {middle: median(v)}}`,
	"window":   `window: {by: [k], order_by: [v desc], compute: {before: lag(v), total: sum(v)}}`,
	"unique":   `unique: {by: [k]}`,
	"if_empty": `if_empty: {}`,
	"join":     `join: {source: join_in, keys: [k], take: [{other: v}]}`,
	"diff":     `diff: {source: diff_in, keys: [v]}`,
	"lookup":   `lookup: {source: lookup_in, keys: [v], take: [{other: k}]}`,
	"explode":  `explode: {field: k, separator: "1"}`,
	"merge":    `pass: {}`,
}

func sabotagedBinary(t *testing.T) string {
	t.Helper()
	params, steps := "", ""
	for _, name := range slices.Sorted(maps.Keys(sabotagedSteps)) {
		step := sabotagedSteps[name]
		params += fmt.Sprintf("  %s: none.csv\n", name)
		steps += fmt.Sprintf("  - {name: %s_in, read_csv: {path: \"${%[1]s}\", fields: {k: string, v: int}}}\n", name)
		if name == "merge" {
			steps += "  - {name: merge_copy, from: merge_in, pass: {}}\n"
			step = "from: [merge_in, merge_copy], " + step
		} else {
			step = "from: " + name + "_in, " + step
		}
		steps += fmt.Sprintf("  - {name: %s, %s}\n  - {name: %[1]s_out, write_csv: {path: out/%[1]s.csv}}\n", name, step)
	}
	files := generated(t, "version: 1\npipeline: p\nparams:\n"+params+"steps:\n"+steps)

	files["runtime/saboteur/saboteur.go"] = []byte(saboteur)
	for name, site := range sabotageSites {
		path := "runtime/" + site.file
		source := string(files[path])
		if source == "" {
			original, err := fs.ReadFile(sluice.Source(), path)
			if err != nil {
				t.Fatal(err)
			}
			source = packageClause.ReplaceAllString(string(original), `$0; import "github.com/sluice-etl/sluice/runtime/saboteur"`)
		}
		if strings.Count(source, site.code) != 1 {
			t.Fatalf("%s does not have %q exactly once", path, site.code)
		}
		body := site.code + "; return nil"
		if site.fails {
			body = "return " + site.code
		}
		files[path] = []byte(strings.Replace(source, site.code, fmt.Sprintf("saboteur.Do(%q, func() error { %s })", name, body), 1))
	}
	return built(t, files)
}

// generated returns the Go files of a definition.
func generated(t *testing.T, definition string) map[string][]byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.yaml")
	writeText(t, path, definition)
	var diags diag.List
	plan := compiler.Compile(path, compiler.Options{}, &diags)
	if plan == nil {
		_ = diags.WriteText(t.Output())
		t.FailNow()
	}
	files, err := codegen.Generate(plan)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func built(t *testing.T, files map[string][]byte) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), toolchain.Executable("p", ""))
	if err := toolchain.Build(t.Context(), files, toolchain.Options{Output: binary}); err != nil {
		t.Fatal(err)
	}
	return binary
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// lines returns n lines, each with its number from 0 in place of a format's verb.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func TestLostOrDoubledRowFailsTheRun(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	binary := sabotagedBinary(t)
	for _, c := range []struct {
		step, site      string
		spills, sharded bool
	}{
		{step: "sort", site: "sort"}, {step: "sort", site: "sort", spills: true}, {step: "sort", site: "exchange", sharded: true},
		{step: "group", site: "fold"}, {step: "group", site: "exchange", sharded: true}, {step: "floats", site: "exchange", sharded: true},
		{step: "group", site: "spilledFold", spills: true}, {step: "group", site: "spilledKeys", spills: true},
		{step: "median", site: "ranked"}, {step: "median", site: "sort"}, {step: "median", site: "exchange", sharded: true},
		{step: "median", site: "spilledRank", spills: true},
		{step: "window", site: "bucket"}, {step: "window", site: "result"}, {step: "window", site: "fold"}, {step: "window", site: "index"},
		{step: "window", site: "part", spills: true}, {step: "window", site: "exchange", sharded: true},
		{step: "unique", site: "occurrences"}, {step: "unique", site: "occurrences", spills: true},
		{step: "if_empty", site: "fold"}, {step: "if_empty", site: "spool"},
		{step: "join", site: "spool"}, {step: "join", site: "index"}, {step: "join", site: "pairs"}, {step: "join", site: "spilledPairs", spills: true},
		{step: "join", site: "exchange", sharded: true}, {step: "diff", site: "singles"}, {step: "diff", site: "seen"},
		{step: "lookup", site: "spool"}, {step: "lookup", site: "sort", spills: true}, {step: "lookup", site: "exchange", sharded: true},
		{step: "explode", site: "drain"}, {step: "explode", site: "exchange", sharded: true}, {step: "merge", site: "queue"},
	} {
		t.Run(fmt.Sprintf("%s/%s,spills=%t", c.step, c.site, c.spills), func(t *testing.T) {
			flags, keys := []string{"-p", c.step + "=rows.csv"}, 500
			if c.spills {
				flags, keys = append(flags, "--memory", "256KiB"), 20_000
			}
			every := "0"
			if c.site == "spool" { // which takes blocks, and also those of the other steps
				flags, every = append(flags, "--row-set-size", "1"), "101"
			}
			if c.site == "index" || c.site == "fold" && c.step == "if_empty" || c.step == "explode" && c.sharded { // these take a block's rows at once
				every = "1"
			}
			for _, times := range []int{0, 2, 1} {
				dir := sabotageFolder(t, keys)
				account := runSabotaged(t, dir, binary, flags, c.sharded, "SITE="+c.site, "EVERY="+every, "TIMES="+strconv.Itoa(times))
				_, err := os.Stat(filepath.Join(dir, "out", c.step+".csv"))
				switch published := err == nil; {
				case times == 1 && (account.Status != report.Success || !published):
					t.Errorf("with no sabotage, the run ends with %+v", account.Cause)
				case times != 1 && (account.Status != report.Failed || published):
					t.Errorf("with a row handled %d times, the status is %s, and published is %t", times, account.Status, published)
				case times != 1 && !strings.HasPrefix(account.Cause.Step, c.step):
					t.Errorf("with a row handled %d times, the cause is %+v", times, account.Cause)
				}
			}
		})
	}

	t.Run("every tenth", func(t *testing.T) {
		account := runSabotaged(t, sabotageFolder(t, 500), binary, []string{"-p", "sort=rows.csv"}, false, "SITE=sort", "TIMES=0", "EVERY=10")
		if want := "sort took 1000 rows, and accounts for 900"; account.Cause == nil || !strings.Contains(account.Cause.Message, want) {
			t.Errorf("the cause is %+v, want %q", account.Cause, want)
		}
		for _, step := range account.Steps {
			if step.Filtered != 0 || step.Held != 0 {
				t.Errorf("the lost rows are booked in %s: %+v", step.Name, step.Counts)
			}
		}
	})
}

// sabotageFolder has an input without rows, and one with two for each key.
func sabotageFolder(t *testing.T, keys int) string {
	t.Helper()
	dir := t.TempDir()
	writeText(t, filepath.Join(dir, "none.csv"), "k,v\n")
	writeText(t, filepath.Join(dir, "rows.csv"), "k,v\n"+lines(keys, "k%[1]d,1%[1]d\nk%[1]d,2%[1]d"))
	return dir
}

// runSabotaged returns the report of a run. In shards, only the last phase is sabotaged.
func runSabotaged(t *testing.T, dir, binary string, flags []string, sharded bool, env ...string) (account report.Run) {
	t.Helper()
	run := func(env []string, more ...string) []byte {
		cmd := exec.CommandContext(t.Context(), binary, append(more, flags...)...)
		cmd.Dir, cmd.Env = dir, env
		output, _ := cmd.Output() // the report tells
		return output
	}
	if sharded {
		shards := shardtest.Run{Shards: 2, Work: "work", ID: "a"}
		err := shards.UpToFinish(run(nil, "--describe"), func(_ string, flags []string) error {
			run(nil, flags...)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		flags = append(shards.Finish(), flags...)
	}
	if err := json.Unmarshal(run(env, "--report", "-"), &account); err != nil {
		t.Fatal(err)
	}
	return account
}

//go:build unix

package main

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

func choose(t *testing.T, names ...string) []job {
	t.Helper()
	jobs, err := chooseJobs("jobs", names)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func TestEveryJobCompilesAndHasAPeer(t *testing.T) {
	for _, j := range append(choose(t), choose(t, unseen)...) {
		var diags diag.List
		if compiler.Compile(j.definition, compiler.Options{}, &diags) == nil {
			t.Errorf("%s: %v", j.name, diags)
		}
		if j.has(".sql") == j.has(".expected.sql") {
			t.Errorf("%s needs one query for DuckDB", j.name)
		}
		if !slices.ContainsFunc(peers(j, command{}, nil), func(c *contender) bool { return isPeer(c.tool) }) {
			t.Errorf("%s has no peer", j.name)
		}
	}
}

func TestChoosingJobs(t *testing.T) {
	if slices.ContainsFunc(choose(t), func(j job) bool { return j.group == unseen }) {
		t.Error("an unseen job runs by default")
	}
	var names []string
	for _, j := range choose(t, "q1", "controls", "startup") {
		names = append(names, j.name)
	}
	if want := []string{"q1", "csv_group", "startup"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	if _, err := chooseJobs("jobs", []string{"q2"}); err == nil {
		t.Error("an unknown name is accepted")
	}
}

func TestDigest(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("CI") == "" {
		t.Skip("duckdb is not installed")
	}
	// of takes the names and texts of files.
	of := func(j job, files ...string) string {
		j.name = "o"
		out := t.TempDir()
		for file := range slices.Chunk(files, 2) {
			path := filepath.Join(out, file[0])
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(file[1]), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		sum, _, err := takeOutput(t.Context(), j, out)
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	anyOrder, floats := job{AnyOrder: true}, job{CompareAs: map[string]string{"h": "DOUBLE"}}
	for _, test := range []struct {
		a, b string
		job  job
		same bool
	}{
		{"h\n1\n2\n", "h\n1\n2\n", job{}, true},
		{"h\n1\n2\n", "h\n2\n1\n", job{}, false},
		{"h\n1\n2\n", "h\n2\n1\n", anyOrder, true},
		{"h\n1\n2\n", "1\nh\n2\n", anyOrder, false},
		{"h\n1\n1\n", "h\n2\n2\n", anyOrder, false},
		{"h\n1\n2", "h\n1\n3", anyOrder, false},
		{"g,h\n1,a\n2,b\n", "g,h\n1,b\n2,a\n", anyOrder, false},
		{"g,h\n1,\n", "g,h\n,1\n", anyOrder, false},
		{"h\n1.50\n", "h\n1.5\n", job{}, false},
		{"h\n1.50\n", "h\n15e-1\n", floats, true},
		{"h\n1.5\n", "h\n1.5000000000001\n", floats, false},
		{"hh\n1.50\n", "hh\n1.5\n", floats, false},
	} {
		if same := of(test.job, "o.csv", test.a) == of(test.job, "o.csv", test.b); same != test.same {
			t.Errorf("%+v: same is %t", test, same)
		}
	}
	want := of(anyOrder, "o/1.csv", "h\na\n", "o/2.csv", "h\nb\n")
	if of(anyOrder, "o/k=1/data.csv", "h\na\n", "o/k=2/data.csv", "h\nb\n") != want {
		t.Error("the layout of a folder matters")
	}
	if of(anyOrder, "o/2.csv", "h\na\n", "o/1.csv", "h\nb\n") == want {
		t.Error("a row in the wrong file goes unnoticed")
	}
}

func TestRatioIsOfMediansAndTheFastestPeer(t *testing.T) {
	const s = time.Second
	got := markdown([]result{
		{job: job{name: "a", group: "g"}, contenders: []*contender{
			{tool: sluice, runs: []measure{{time: 9 * s, peak: 1 << 20}, {time: s, peak: 3 << 20}, {time: 2 * s}}},
			{tool: duckdb, runs: []measure{{time: 8 * s, size: 500}}},
			{tool: "Polars streaming", runs: []measure{{time: 9 * s}}},
			{tool: "Polars in-memory", runs: []measure{{time: 6 * s}, {time: 8 * s}}},
			{tool: floor, runs: []measure{{time: s}}},
		}},
		{job: job{name: "b", group: "g"}, contenders: []*contender{
			{tool: sluice, runs: []measure{{time: s}}},
			{tool: "psql", runs: []measure{{time: 14 * s}}},
		}},
		{job: job{name: "c", group: "h"}, failed: true},
	})
	want := "| `a` | 2.000 s, 3 MiB, 0 B | 8.000 s, 0 MiB, 500 B | 7.000 s, 0 MiB, 0 B (in-memory) | 1.000 s | 3.50 |\n" +
		"| `b` | 1.000 s, 0 MiB, 0 B | - | 14.000 s, 0 MiB, 0 B (psql) | - | 14.00 |\n" +
		"| **geometric mean of 2 in `g`** | | | | | **7.00** |\n" +
		"| `c` | failed | | | | |\n" +
		"| **geometric mean of 1 in `h`** | | | | | **-** |\n" +
		"| **geometric mean of all 3, without controls** | | | | | **-** |\n" +
		"| **the worst of them, `c`** | | | | | **-** |\n"
	if !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func withRatio(group, name string, ratio float64) result {
	return result{job: job{name: name, group: group}, contenders: []*contender{
		{tool: sluice, runs: []measure{{time: time.Second}}},
		{tool: duckdb, runs: []measure{{time: time.Duration(ratio * float64(time.Second))}}},
	}}
}

func TestOverallFiguresLeaveOutTheControls(t *testing.T) {
	got := markdown([]result{withRatio("g", "a", 8), withRatio(controls, "b", 0.1), withRatio("h", "c", 2)})
	want := "| **geometric mean of all 2, without controls** | | | | | **4.00** |\n" +
		"| **the worst of them, `c`** | | | | | **2.00** |\n"
	if !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestChartSortsEachGroupOnALogScale(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	text := chart([]result{
		{job: job{name: "a", group: "g"}, failed: true},
		withRatio("g", "b", 0.5), withRatio("g", "c", 2), withRatio("h", "d", 8),
	})
	if err := xml.Unmarshal([]byte(text), &svg); err != nil {
		t.Fatal(err)
	}
	want := "0.5×|1×|2×|4×|8×|g: geometric mean -|c|2.00|b|0.50|a|failed|h: geometric mean 8.00|d|8.00"
	if got := strings.Join(svg.Texts[1:], "|"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var widths []string
	for _, bar := range svg.Rects[1:] {
		widths = append(widths, bar.Width)
	}
	if want := []string{"140.0", "140.0", "420.0"}; !slices.Equal(widths, want) {
		t.Errorf("got bars of %v, want %v", widths, want)
	}
}

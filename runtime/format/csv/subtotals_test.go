package csv

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func subtotals(as spec.Repeats) func(*spec.ReadCSV) {
	return func(o *spec.ReadCSV) { o.Subtotals = as }
}

// readEveryWay reads a file whole, in small chunks, in slices, compressed and from a pipe, which must all agree.
func readEveryWay(t rapid.TB, dir string, options spec.ReadCSV, text string, chunkSize int) readtest.Outcome {
	t.Helper()
	from := func(path string, chunkSize int) readtest.Outcome {
		options.Paths = []string{path}
		config := engine.Config{Threads: 3, Stdin: strings.NewReader(text)}
		return readtest.Read(config, options.Fields, opener(options, chunkSize))
	}
	plain, packed := filepath.Join(dir, "in.csv"), filepath.Join(dir, "in.csv.gz")
	if os.WriteFile(plain, []byte(text), 0o666) != nil || os.WriteFile(packed, []byte(gzipped(text)), 0o666) != nil {
		t.Fatalf("cannot write to %s", dir)
	}
	gist := func(o readtest.Outcome) []string {
		if _, failure, failed := strings.Cut(o.Failure, "line "); failed {
			return append(withoutLines(o.Rows), failure)
		}
		return append(withoutLines(o.Rows), fmt.Sprint(o.Skipped, o.Failure))
	}
	want := from(plain, 0)
	sliced := readtest.ReadSlices(engine.Config{}, 5, options.Fields, opener(options, 0))
	for i, got := range []readtest.Outcome{sliced, from(plain, chunkSize), from(packed, chunkSize), from("-", chunkSize)} {
		if diff := cmp.Diff(gist(want), gist(got)); diff != "" {
			t.Fatalf("way %d differs:\n%.2000s", i, diff)
		}
	}
	return want
}

// checkTotals takes lines, of which the totals start with an exclamation mark, and those that prove it with two.
func checkTotals(t rapid.TB, dir string, options spec.ReadCSV, lines []string, end string, chunkSize int) {
	t.Helper()
	var text strings.Builder
	rows, first, line := -1-options.Footer, 0, 1
	for i, l := range lines {
		if strings.HasPrefix(l, "!!") && first == 0 {
			first = line
		}
		if l != "" && l[0] != '!' && (i == 0 || l != lines[0]) {
			rows++
		}
		text.WriteString(strings.TrimLeft(l, "!") + end)
		line += 1 + strings.Count(l, "\n")
	}
	got := readEveryWay(t, dir, options, text.String(), chunkSize)
	if (first == 0) != (got.Failure == "") || first > 0 && !strings.Contains(got.Failure, fmt.Sprintf("line %d: ", first)) {
		t.Fatalf("%.1000s\nends in %q, want line %d", &text, got.Failure, first)
	}
	if first == 0 {
		return
	}
	options.Subtotals = spec.SkipRepeats
	if got = readEveryWay(t, dir, options, text.String(), chunkSize); len(got.Rows) != rows || got.Failure != "" {
		t.Fatalf("%.1000s\ngives %d rows and %q, want %d", &text, len(got.Rows), got.Failure, rows)
	}
}

func TestKindsOfSubtotal(t *testing.T) {
	for _, table := range []string{
		"a,n|w,10|x,20|!!Total,30|y,5|z,6|!Total,11|!Total,41",
		"a,n|w,10|x,20|!!Total,30|!Count,2|!Average,15|y,5|z,6",
		"a,n|w,10|!!Subtotal,10|x,0|!Subtotal,0|y,5",
		"a;n|w;1.000,50|x;-2,25|!!Summe Nord;998,25|y;5|!Summe Süd;5|z;1",
		"a,n|w,100|x,20|!!Carried forward,120||a,n|!Brought forward,120|y,5|z,6|!Page total,11|!Carried forward,131|v,1",
		"day,a,n|2024-01-05,w,10.50|2024-01-09,x,20|!!2024-01-31,Total January,30.50|2024-02-01,y,1",
		"r,a,n|North,w,100|North,x,20|!!Total,North,120|South,y,5|South,z,7|!Total,South,12|West,v,1",
		"r,a,n|North,w,100|North,x,20|!!North,,120|South,y,5|!South,,5|!,,125",
		"r,a,n|North,w,1|!!North Total,,1|South,Total,5|South,y,7|!South Total,,12|!Grand Total,,13",
		"r,a,n|North,,|,w,100|,x,20|!!,*,120|South,,|,y,5|!,*,5|!,**,125",
		"a,n|w,100|New Balance,20|x,3|!!Total,123|y,5",
		"n,a,r|10.5,w,N|20,x,N|!!30.5,Total,N|5,y,S|!5,Total,S|1,z,W",
		"n,a|10.5,w|20,x|!!30.5,Total|5,y",
		"a,n|!!Total,35|w,10|x,20|y,5",
		"r,a,n|!!North,Total,30|North,Men,10|North,Women,20|!South,Total,7|South,Men,3|South,Women,4",
		"a,n|!!Grand total,37|!Total North,30|w,10|x,20|!Total South,7|y,3|z,4",

		"a,n|Shell,10|BP,20|Total,5|Esso,30",
		"n,a|1,Shell|2,BP|3,Total|4,Esso",
		"a,n|Total,50|Shell,10|BP,20",
		"a,n|Shell,10|Total,10|BP,20",
		"a,n|Alien,1|Heat,2|Total Recall,3|Up,4",
		"a,n|Men,10|Women,20|Total,14|Men,2|Women,9|Total,11|Men,3",
		"a,n,note|Shell,10,x|BP,20,y|Total Wine,5,|Esso,3,z",
	} {
		for _, end := range []string{"\n", "\r\n"} {
			checkTotals(t, t.TempDir(), reading("a n"), strings.Split(table, "|"), end, 7)
		}
	}
}

func TestReportsLoseJustTheirTotals(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		// The verbs are for the group and the amount.
		form := rapid.SampledFrom([]string{
			"%[1]s,Total,,%[2]s", "Total %s,,,%s", `"%s Total","","","%s"`, "%s,,,%s", "%s,Subtotal,kg,%s", "Sum,%s,kg,%s",
		}).Draw(t, "form")
		names := rapid.SampledFrom([]string{"bolt", "nut", `"pipe, 12"""`, "\"two\nlines\"", "Ähre", "x"})
		lines, all, mark := []string{"r,a,unit,n"}, 0, "!!"
		money := func(cents int) string { return fmt.Sprintf("%.2f", float64(cents)/100) }
		for g := range rapid.IntRange(2, 8).Draw(t, "groups") {
			group, sum := fmt.Sprint("Zone ", g), 0
			for i := range rapid.IntRange(2, 40).Draw(t, "rows") {
				cents := 10_001 + 997*i + 100*rapid.IntRange(0, 999).Draw(t, "amount")
				lines, sum = append(lines, fmt.Sprintf("%s,%s,kg,%s", group, names.Draw(t, "name"), money(cents))), sum+cents
			}
			lines, all, mark = append(lines, mark+fmt.Sprintf(form, group, money(sum))), all+sum, "!"
			if rapid.Bool().Draw(t, "blank") {
				lines = append(lines, "")
			}
		}
		options := reading("r a n:decimal")
		options.QuoteDeclared = true
		if rapid.Bool().Draw(t, "grand") {
			lines = append(lines, "!Grand total,,,"+money(all))
		}
		if rapid.Bool().Draw(t, "footer") {
			lines, options.Footer = append(lines, "end"), 1
		}
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		checkTotals(t, dir, options, lines, end, rapid.SampledFrom([]int{5, 60, 900}).Draw(t, "chunk"))
	})
}

func TestGroupsBeyondReach(t *testing.T) {
	const rows = 6000
	group := strings.Split(strings.Repeat(strings.Repeat("long ", 40)+"name,2.50|", rows), "|")[:rows]
	lines := slices.Concat([]string{"a,n"}, group, []string{"Total,7.50", "x,1", "x,2"})
	checkTotals(t, t.TempDir(), reading("n"), lines, "\n", 50_000)
	lines = slices.Concat([]string{"a,n"}, group, []string{"!!Total,15000"}, group, []string{"!Total,15000", "x,1"})
	checkTotals(t, t.TempDir(), reading("n"), lines, "\n", 50_000)
}

func TestOrdinaryFilesRaiseNoAlarm(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 1))
		share, least, most := []int{3, 20, 500}[seed%3], []int{1, -20}[seed/3%2], []int{6, 50, 9000, 20}[seed/6]
		var text strings.Builder
		text.WriteString("day,a,note,n\n" + strings.Repeat("1,Shell,x,7\n", 5))
		for i := range 20_000 {
			name, note := "Esso", "x"
			if rng.IntN(share) == 0 {
				name = []string{"Total", "Total", "New Balance", ""}[rng.IntN(4)]
			}
			if rng.IntN(10) == 0 {
				note = ""
			}
			fmt.Fprintf(&text, "%d,%s,%s,%d\n", 2000+i/100, name, note, least+rng.IntN(most))
		}
		options := reading("a n:int", writeFile(t, filepath.Join(t.TempDir(), "in.csv"), text.String()+strings.Repeat("1,BP,x,1\n", 5)))
		if got := read(options, setting{}); got.Failure != "" {
			t.Errorf("with the seed %d: %s", seed, got.Failure)
		}
	}
}

package outputs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestOneFilePerValue(t *testing.T) {
	tree{"out/a/x.csv": "h\nold\n", "out/gone/x.csv": "old"}.enter(t)
	job{path: "out/*/*.csv", append: true, lines: []string{"a,x,1", "b,x,2", "a,x,3", "a,,4"}}.run(t, "")
	tree{"out/a/x.csv": "h\nold\na,x,1\na,x,3\n", "out/b/x.csv": "h\nb,x,2\n", "out/a/@empty.csv": "h\na,,4\n", "out/gone/x.csv": "old"}.check(t)
}

func TestEveryCopyHasAFile(t *testing.T) {
	tree{}.enter(t)
	job{path: "copy-*.csv", holes: []spec.HoleKind{spec.CopyHole}, lines: []string{"1"}}.run(t, "")
	tree{"copy-0.csv": "h\n", "copy-1.csv": "h\n1\n", "copy-2.csv": "h\n"}.check(t)
}

func TestValuesStayInTheFolder(t *testing.T) {
	names := map[string]string{
		"..": "%2E%2E", ".": "%2E", "../up": "%2E.%2Fup", "/root": "%2Froot", `..\up`: "%2E.%5Cup", "C:x": "C%3Ax", "a\x00b": "a%00b",
		"%2E": "%252E", "-": "-", "Zürich 1": "Zürich 1", "\xE9": "%E9", ".sluice-x": "%2Esluice-x", "x=y": "x%3Dy",
		spec.NullValue: "@null", "@null": "%40null", "": "@empty", "@empty": "%40empty", "_null": "%5Fnull", "a_": "a_",
	}
	for _, path := range []string{"*", "in/here/*", "in/*/x.csv"} {
		tree{}.enter(t)
		j, want := job{path: path}, tree{}
		for value, name := range names {
			j.lines, want[strings.Replace(path, "*", name, 1)] = append(j.lines, value), "h\n"+value+"\n"
		}
		j.run(t, "")
		want.check(t)
	}
}

func TestValuesAfterAKeyAreSpelledAsHiveDoes(t *testing.T) {
	tree{}.enter(t)
	j, want := job{path: "k=*/x.csv"}, tree{}
	for value, name := range map[string]string{
		spec.NullValue: "__HIVE_DEFAULT_PARTITION__", "__HIVE_DEFAULT_PARTITION__": "%5F_HIVE_DEFAULT_PARTITION__",
		"": "", "x=y": "x%3Dy", "NULL": "%4EULL", "_a": "_a", "@null": "@null",
	} {
		j.lines, want["k="+name+"/x.csv"] = append(j.lines, value), "h\n"+value+"\n"
	}
	j.run(t, "")
	want.check(t)
}

func TestValuesThatShareAFileFail(t *testing.T) {
	tree{}.enter(t)
	job{path: "*-*.csv", lines: []string{"a-b,c", "a,b-c"}}.run(t, "lead to the same file")
	tree{}.check(t)
}

func TestTooManyFilesFail(t *testing.T) {
	tree{}.enter(t)
	j := job{path: "*.csv"}
	for i := range maxFiles + 1 {
		j.lines = append(j.lines, fmt.Sprint(i))
	}
	j.run(t, "*.csv would be more than 150 files")
	tree{}.check(t)
}

func TestMoreRowsThanMayWaitInMemory(t *testing.T) {
	for _, path := range []string{"*.csv", "*.csv.zst"} {
		tree{}.enter(t)
		j, lines := job{path: path, Config: engine.Config{Threads: 4, Memory: 1 << 20}}, map[string][]string{}
		for i := range 12_000 {
			key := fmt.Sprint(min(i%100, 90)) // one file is much larger than the others
			line := fmt.Sprintf("%s,%01000d\n", key, i)
			j.lines, lines[key] = append(j.lines, line[:len(line)-1]), append(lines[key], line)
		}
		j.run(t, "")
		want := tree{}
		for key, rows := range lines {
			want[strings.Replace(path, "*", key, 1)] = "h\n" + strings.Join(rows, "")
		}
		want.check(t)
	}
}

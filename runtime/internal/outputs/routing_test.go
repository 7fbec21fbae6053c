package outputs_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestOneFilePerValue(t *testing.T) {
	tree{"out/a/x.csv": "h\nold\n", "out/gone/x.csv": "old"}.enter(t)
	job{path: "out/*/*.csv", append: true, lines: []string{"a,x,1", "b,x,2", "a,x,3", "a,,4"}}.run(t, "")
	tree{"out/a/x.csv": "h\nold\na,x,1\na,x,3\n", "out/b/x.csv": "h\nb,x,2\n", "out/a/_null.csv": "h\na,,4\n", "out/gone/x.csv": "old"}.check(t)
}

func TestEveryCopyHasAFile(t *testing.T) {
	tree{}.enter(t)
	job{path: "copy-*.csv", holes: []spec.HoleKind{spec.CopyHole}, lines: []string{"1"}}.run(t, "")
	tree{"copy-0.csv": "h\n", "copy-1.csv": "h\n1\n", "copy-2.csv": "h\n"}.check(t)
}

func TestValuesStayInTheFolder(t *testing.T) {
	names := map[string]string{
		"..": "%2E%2E", ".": "%2E", "../up": "%2E.%2Fup", "/root": "%2Froot", `..\up`: "%2E.%5Cup", "C:x": "C%3Ax", "a\x00b": "a%00b",
		"%2E": "%252E", "": "_null", "_null": "%5Fnull", "-": "-", "Zürich 1": "Zürich 1", "\xE9": "%E9", ".sluice-x": "%2Esluice-x",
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

func FuzzNames(f *testing.F) {
	f.Add("../x")
	f.Add("_null")
	namer := outputs.NewNamer(new(engine.Run), 0, spec.Output{Path: "out/" + spec.Hole, Holes: []spec.HoleKind{spec.FieldHole}})
	f.Fuzz(func(t *testing.T, value string) {
		name := strings.TrimPrefix(namer.Path(outputs.AppendKey(nil, value)), "out/")
		if !filepath.IsLocal(name) || name != filepath.Base(name) || name[0] == '.' {
			t.Fatalf("%q is named %q", value, name)
		}
		if back, err := url.PathUnescape(name); err != nil || value != "" && (back != value || name == outputs.NullName) {
			t.Fatalf("%q is named %q, which does not give it back", value, name)
		}
	})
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
		j, lines := job{path: path}, map[string][]string{}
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

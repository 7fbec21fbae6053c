package json

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestSlicesGiveTheRowsOfTheWholeFile(t *testing.T) {
	lines := []string{`{"a":1}`, `{"a":2,"b":"x\n"}`, `{"a":3}` + "\r", "", `{"a":`, `{"a":4,"pad":"` + strings.Repeat("x", 200) + `"}`}
	dice := rand.New(rand.NewPCG(1, 2))
	texts := []string{`[{"a":1},` + "\n" + `{"a":2,"b":"y"}]`, strings.Repeat(`{"a":5,"b":"many chunks"}`+"\n", 40_000)}
	for range 60 {
		parts := []string{[]string{"", byteOrderMark}[dice.IntN(2)] + lines[0]}
		for range dice.IntN(30) {
			parts = append(parts, lines[dice.IntN(len(lines))])
		}
		texts = append(texts, strings.Join(parts, "\n"))
	}
	for _, text := range texts {
		options := spec.ReadJSON{Input: spec.Input{Paths: []string{readtest.File(t, "in.json", text)}, Fields: readtest.Fields("a:int b absent")}}
		open := func(run *engine.Run) format.Reader { return NewReader(run, 0, options, nil) }
		want := readtest.Read(engine.Config{}, options.Fields, open)
		for _, slices := range []int{2, 3, 40} {
			if diff := cmp.Diff(want, readtest.ReadSlices(engine.Config{}, slices, options.Fields, open)); diff != "" {
				t.Fatalf("%.300q in %d slices (-whole +sliced):\n%s", text, slices, diff)
			}
		}
	}
}

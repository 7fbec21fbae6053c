package suite

import (
	"errors"
	"flag"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// TestMain fixes the seed of the property tests. The flag -rapid.seed chooses another.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func floats(numbers ...int) (rows []record) {
	for _, n := range numbers {
		rows = append(rows, record{values: []datum{newCodec(spec.Field{Type: spec.Type{Kind: spec.Float}}, nil).read(new(strconv.Itoa(n)))}})
	}
	return rows
}

func without(sign byte, edits []edit) (numbers []int) {
	for _, e := range edits {
		if e.sign != sign {
			numbers = append(numbers, int(e.values[0].real))
		}
	}
	return numbers
}

func TestEditsHoldBothSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 8)
		want, got := side.Draw(t, "want"), side.Draw(t, "got")
		edits := interleave(align(floats(want...), floats(got...), 0))
		if !slices.Equal(without(unexpected, edits), want) || !slices.Equal(without(missing, edits), got) {
			t.Fatalf("the edits are %v", edits)
		}
	})
}

// On a line, rows can be paired off within a tolerance exactly if they can in sorted order.
func TestRowsPairOffInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.SliceOfN(rapid.IntRange(0, 5), 3, 4)
		want, got, tolerance := side.Draw(t, "want"), side.Draw(t, "got"), rapid.IntRange(0, 2).Draw(t, "tolerance")
		paired := len(alignUnordered(floats(want...), floats(got...), float64(tolerance))) == 0
		slices.Sort(want)
		slices.Sort(got)
		if possible := slices.EqualFunc(want, got, func(a, b int) bool { return max(a-b, b-a) <= tolerance }); paired != possible {
			t.Fatalf("paired is %v", paired)
		}
	})
}

func TestLongTablesArePairedByNumber(t *testing.T) {
	want := make([]int, 3000)
	for i := range want {
		want[i] = i
	}
	got := slices.Clone(want)
	got[1], got[2998] = -1, -2
	if edits := align(floats(want...), floats(got...), 0); len(edits) != len(want)+2 || !slices.Equal(without(missing, edits), got) {
		t.Errorf("there are %d edits for %d rows, of which two differ", len(edits), len(want))
	}
}

package series

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func values(s Series) (all []int64) {
	for i := range s.Rows {
		all = append(all, s.At(i))
	}
	return all
}

func TestAgainstCounting(t *testing.T) {
	d := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		from, end, step := d.Int64N(200)-100, d.Int64N(200)-100, (1+d.Int64N(4))*(1-2*d.Int64N(2))
		r := spec.Range{Before: d.IntN(2) == 0, Step: strconv.FormatInt(step, 10)}
		r.Field.Type.Kind = spec.Int
		spell, at := value.AppendInt, func(i int64) int64 { return from + i*step }
		if d.IntN(2) == 0 {
			r.Field.Type.Kind, r.Step, spell = spec.Date, r.Step+" months", value.AppendDate
			at = func(i int64) int64 {
				day, _ := value.AddMonths(from, i*step)
				return day
			}
		}
		r.From, r.End = string(spell(nil, from)), string(spell(nil, end))
		var want []int64
		for i := int64(0); (end-at(i))*step > 0 || at(i) == end && !r.Before; i++ {
			want = append(want, at(i))
		}
		if s, bad := Measure(r); bad != nil || !slices.Equal(values(s), want) {
			t.Fatalf("%+v: got %v and %v, want %v", r, values(s), bad, want)
		}
	}
}

func TestEdges(t *testing.T) {
	const lowest, highest = "-9223372036854775808", "9223372036854775807"
	for _, test := range []struct {
		kind            spec.Kind
		from, end, step string
		rows            int64
		problem         string
	}{
		{spec.Int, lowest, highest, highest, 3, ""},
		{spec.Int, highest, lowest, lowest, 2, ""},
		{spec.Int, "1", "1000000000", "1", MostRows, ""},
		{spec.Int, "0", "1000000000", "1", 0, "more than"},
		{spec.Int, lowest, highest, "1", 0, "more than"},
		{spec.Int, "1", "2", "0", 0, "never end"},
		{spec.Int, "", "2", "1", 0, "no value"},
		{spec.Date, "0001-01-01", "9999-12-31", "1 year", 9999, ""},
		{spec.Date, "9999-12-31", "0001-01-01", "-2000000000 years", 1, ""},
		{spec.Date, "2026-01-01", "2026-01-15", "1 week", 3, ""},
		{spec.Date, "2026-01-01", "2026-01-15", "1 hour", 0, "no distance"},
		{spec.Date, "01/02/2026", "2026-01-15", "1", 0, "no value"},
	} {
		field := spec.Field{Type: spec.Type{Kind: test.kind}}
		s, bad := Measure(spec.Range{Field: field, From: test.from, End: test.end, Step: test.step})
		if s.Rows != test.rows || bad == nil != (test.problem == "") ||
			bad != nil && !strings.Contains(bad.Problem, test.problem) {
			t.Errorf("%v: got %d rows and %v", test, s.Rows, bad)
		}
	}
}

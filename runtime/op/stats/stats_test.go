package stats_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/stats"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

var percentiles = []spec.Percentile{
	{Rule: spec.Inclusive, Millionths: 500_000},
	{Rule: spec.Exclusive, Millionths: 990_000},
	{Rule: spec.Discrete, Millionths: 250_000},
}

var options = spec.Stats{
	Ranked: []spec.Ranked{
		{Type: spec.Type{Kind: spec.Float}, Percentiles: percentiles},
		{Type: spec.Type{Kind: spec.Decimal, Precision: spec.MaxDigits}, Percentiles: percentiles},
	},
	Distinct: 2,
}

// row gives its amount as a float, as a wide decimal and as a distinct int.
type row struct {
	key, note int
	amount    int64
	null      bool
}

// huge is an amount whose decimal does not fit in a word.
const huge = 1 << 40

func widen(amount int64) value.Int128 {
	if amount == huge {
		return value.Int128{Hi: 1}
	}
	return value.Widen(amount)
}

func model(rows []row) (lines []string) {
	var keys []int
	groups := map[int][]row{}
	for _, r := range rows {
		if groups[r.key] == nil {
			keys = append(keys, r.key)
		}
		groups[r.key] = append(groups[r.key], r)
	}
	for _, key := range keys {
		var amounts []int64
		notes := map[int]bool{}
		for _, r := range groups[key] {
			if !r.null {
				amounts = append(amounts, r.amount)
			}
			notes[r.note] = true
		}
		delete(notes, 0)
		slices.Sort(amounts)
		n, floats, wides := int64(len(amounts)), "", ""
		for _, at := range []int64{(n - 1) * 500_000, (n+1)*990_000 - 1e6, (n+3)/4*1e6 - 1e6} {
			if n == 0 {
				floats, wides = floats+"none ", wides+"none "
				continue
			}
			at = min(at, (n-1)*1e6)
			low, high := amounts[at/1e6], amounts[(at+1e6-1)/1e6]
			floats += fmt.Sprintln(float64(low)/4, float64(high)/4, at%1e6)
			wides += fmt.Sprintln(widen(low), widen(high), at%1e6)
		}
		lines = append(lines, fmt.Sprintln(
			statetest.TextOf(key), len(groups[key]), floats+wides, len(slices.Compact(amounts)), len(notes)))
	}
	return lines
}

func readPercentiles[T any](r *stats.Reader, read func() (T, bool)) (text string) {
	for range percentiles {
		low, null := read()
		high, _ := read()
		if beyond, _ := r.Row.Int(); null {
			text += "none "
		} else {
			text += fmt.Sprintln(low, high, beyond)
		}
	}
	return text
}

func phases(rows []row, lines *[]string) func(*engine.Run) []engine.Phase {
	return func(run *engine.Run) []engine.Phase {
		s := stats.New(run, 0, options)
		feed := statetest.Feed(len(rows), func(b *engine.Block) statetest.Loops {
			w := s.Writer(b)
			return func(first int) {
				for _, r := range rows[first:][:b.Rows] {
					w.Keys.String(statetest.TextOf(r.key).Value, r.key == 0)
					w.Ranked[0].Float(float64(r.amount)/4, r.null)
					w.Ranked[1].Wide(widen(r.amount), r.null)
					w.Distinct[0].Int(r.amount, r.null)
					w.Distinct[1].String(statetest.TextOf(r.note).Value, r.note == 0)
				}
			}
		}, s)
		return []engine.Phase{feed, statetest.Drain(lines, s, func(b *engine.Block) func(int) string {
			r := s.Attach(b)
			return func(row int) string {
				r.Seek(row)
				count, _ := r.Row.Int()
				found := readPercentiles(r, r.Row.Float) + readPercentiles(r, r.Row.Wide)
				amounts, _ := r.Row.Int()
				notes, _ := r.Row.Int()
				return fmt.Sprintln(statetest.NewText(r.StringKey()), count, found, amounts, notes)
			}
		})}
	}
}

func draw(random *rand.Rand, n int, key func() int) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{key(), random.IntN(1000), random.Int64N(10_000) - 5000, random.IntN(5) == 0}
	}
	return rows
}

func TestResultsAreThoseOfASort(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		const n = 8000
		shapes := map[string][]row{
			"no rows":   nil,
			"one group": draw(random, n, func() int { return 0 }),
			"few":       draw(random, n, func() int { return random.IntN(30) }),
			"many":      draw(random, n, func() int { return random.IntN(n / 3) }),
			"skewed":    draw(random, n, func() int { return cmp.Or(random.IntN(2)*random.IntN(n), 7) }),
			"wide":      append(draw(random, 100, func() int { return random.IntN(5) }), row{key: 3, amount: huge}),
		}
		for name, rows := range shapes {
			t.Run(name, func(t *testing.T) {
				var got []string
				statetest.Run(t, config, phases(rows, &got))
				statetest.Equal(t, got, model(rows))
			})
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{1, 20_000} {
		var got []string
		rows := draw(random, 100_000, func() int { return random.IntN(keys) })
		statetest.RunInOneMiB(t, phases(rows, &got))
		statetest.Equal(t, got, model(rows))
	}
}

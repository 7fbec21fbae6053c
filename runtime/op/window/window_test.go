package window_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/window"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

type row struct{ key, order int }

// result has the numbers of a row, and of those before and after it in its group. The padding follows from the first.
type result struct {
	number, before, after int64
	padding               int
}

func padding(number int64) int {
	if number%50 == 0 {
		return int(number % 9000)
	}
	return int(number % 40)
}

func model(rows []row) []result {
	results, numbers := make([]result, len(rows)), make([]int64, len(rows))
	for i := range rows {
		numbers[i] = int64(i)
		results[i] = result{int64(i), -1, -1, 2 * padding(int64(i))}
	}
	slices.SortStableFunc(numbers, func(x, y int64) int {
		return cmp.Or(rows[x].key-rows[y].key, rows[x].order-rows[y].order)
	})
	for i := 1; i < len(numbers); i++ {
		if x, y := numbers[i-1], numbers[i]; rows[x].key == rows[y].key {
			results[x].after, results[y].before = y, x
		}
	}
	return results
}

// neighbours gives each row the number of the one that a pass has taken before it.
func neighbours(held *window.Rows, pass *window.Pass) engine.Phase {
	return statetest.Discard(pass, func(b *engine.Block) func() {
		in, out := pass.Attach(b), held.Results(pass).Writer(b)
		var previous int64
		return func() {
			for row := range b.Rows {
				if in.Seek(row); in.First {
					previous = -1
				}
				out.Row.Int(previous, false)
				previous, _ = in.Row.Int()
				out.Row.String(strings.Repeat("x", padding(previous)), false)
				out.End()
			}
		}
	})
}

func phases(rows []row, last int, results *[]result) func(*engine.Run) []engine.Phase {
	return func(run *engine.Run) []engine.Phase {
		held := window.NewRows(run, 0)
		forward, backward := window.Forward(held), window.Backward(held)
		feed := statetest.FeedUntil(len(rows), last, func(b *engine.Block) statetest.Loops {
			own, passes := held.Writer(b), []*window.Writer{forward.Writer(b), backward.Writer(b)}
			return func(first int) {
				for i, r := range rows[first:][:b.Rows] {
					for _, w := range passes {
						w.Key.String(statetest.TextOf(r.key).Value, r.key == 0, record.Ascending)
						w.EndGroup()
						w.Key.Int(int64(r.order), false, record.Ascending)
						w.Row.Int(int64(first+i), false)
						w.End()
					}
					own.Row.Int(int64(first+i), false)
					own.End()
				}
			}
		}, held, forward, backward)
		drain := statetest.Drain(results, held, func(b *engine.Block) func(int) result {
			in := held.Attach(b)
			return func(row int) (r result) {
				in.Seek(row)
				r.number, _ = in.Row.Int()
				for _, neighbour := range []*int64{&r.before, &r.after} {
					*neighbour, _ = in.Row.Int()
					text, _ := in.Row.String()
					r.padding += strings.Count(text, "x")
				}
				return r
			}
		})
		return []engine.Phase{feed, neighbours(held, forward), neighbours(held, backward), drain}
	}
}

func draw(n int, one func(i int) row) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = one(i)
	}
	return rows
}

func TestEachRowFindsItsNeighbours(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		const n = 6000
		for name, rows := range map[string][]row{
			"no rows":            nil,
			"one group in order": draw(n, func(i int) row { return row{0, i / 3} }),
			"groups in order":    draw(n, func(i int) row { return row{100 + i/10, i} }),
			"one group":          draw(n, func(int) row { return row{997, random.IntN(500)} })[:n/10],
			"nearly all ties":    draw(n, func(i int) row { return row{1, min(i^3001, 1)} }),
			"few":                draw(n, func(int) row { return row{random.IntN(3), random.IntN(500)} }),
			"many":               draw(n, func(int) row { return row{random.IntN(n / 3), random.IntN(3)} }),
		} {
			t.Run(name, func(t *testing.T) {
				var got []result
				statetest.Run(t, config, phases(rows, -1, &got))
				statetest.Equal(t, got, model(rows))
			})
		}
	})
}

func TestRowsAfterAStopAreLeftOut(t *testing.T) {
	rows := draw(5000, func(i int) row { return row{i % 7, -i} })
	var got []result
	statetest.Run(t, engine.Config{Threads: 3, RowSetSize: 300}, phases(rows, 2222, &got))
	statetest.Equal(t, got, model(rows[:2223]))
}

func TestMemoryIsBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{1, 900} {
		t.Run(fmt.Sprint(keys), func(t *testing.T) {
			var got []result
			rows := draw(60_000, func(int) row { return row{random.IntN(keys), random.Int() >> 1} })
			statetest.RunInOneMiB(t, phases(rows, -1, &got))
			statetest.Equal(t, got, model(rows))
		})
	}
}

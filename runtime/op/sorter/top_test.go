package sorter_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/sorter"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

func encode(to *record.Encoder, r row) {
	to.String(r.text.Value, r.text.Null)
	to.Int(r.number, false)
	to.Int(r.id, false)
}

// drainCounting also adds up the rows of the blocks, those that are passed over included.
func drainCounting(got *[]row, all *int64, s *sorter.Sorter, source engine.Source) engine.Phase {
	phase := statetest.Drain(got, source, read(s.Attach))
	worker := phase.Worker
	phase.Worker = func(b *engine.Block) func() {
		turn := engine.Shared[engine.Turnstile](b.Run())
		b.OnCommit(0, func() error {
			b.Enter(turn)
			defer b.Leave(turn)
			*all += int64(b.Rows)
			return nil
		})
		return worker(b)
	}
	return phase
}

func TestTopGivesTheFirstRowsOfAStableSort(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, wanted := range []int{1, 7, 300, 2500, 9000} {
			rows := randomRows(random, 6000, 900)
			if random.IntN(3) == 0 { // each row beats all before it
				rows = sorted(rows)
				slices.Reverse(rows)
			}
			var got []row
			var all int64
			statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
				top := sorter.NewTop(run, 0, int64(wanted-1), 1)
				fill := statetest.Feed(len(rows), func(b *engine.Block) statetest.Loops {
					w := top.Writer(b)
					return func(first int) {
						for _, r := range rows[first:][:b.Rows] {
							if addKey(&w.Key, r); w.Keeps() {
								encode(&w.Row, r)
								w.End()
							}
						}
					}
				}, top)
				return []engine.Phase{fill, drainCounting(&got, &all, top.Sorter, top)}
			})
			first := min(wanted, len(rows))
			statetest.Equal(t, got[:min(first, len(got))], sorted(rows)[:first])
			if all != int64(len(rows)) || config.Memory == 1<<30 && len(got) != first {
				t.Errorf("of %d rows, it gives %d and accounts for %d; %d are wanted", len(rows), len(got), all, wanted)
			}
		}
	})
}

func TestBestGivesTheFirstRowsOfEachKey(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, wanted := range []int{1, 3} {
			rows, keys := randomRows(random, 6000, 40), 1+random.Int64N(2000)
			var got []row
			var all int64
			statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
				best := sorter.NewBest(run, 0, int64(wanted))
				fill := statetest.Feed(len(rows), func(b *engine.Block) statetest.Loops {
					w := best.Writer(b)
					return func(first int) {
						for _, r := range rows[first:][:b.Rows] {
							addKey(&w.Key, r)
							w.Keys.Int(r.id%keys, false)
							encode(&w.Row, r)
							w.End()
						}
					}
				}, best)
				return []engine.Phase{fill, drainCounting(&got, &all, best.Sorter, best)}
			})
			seen := map[int64]int{}
			statetest.Equal(t, got, slices.DeleteFunc(sorted(rows), func(r row) bool {
				seen[r.id%keys]++
				return seen[r.id%keys] > wanted
			}))
			if all != int64(len(rows)) {
				t.Errorf("it accounts for %d of %d rows", all, len(rows))
			}
		}
	})
}

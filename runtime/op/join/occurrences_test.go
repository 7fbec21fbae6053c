package join_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/join"
)

// countInto counts the rows up to last. It keeps no answers if got is nil.
func countInto(got *[]int64, rows, last int, addKey func(keys *join.Keys, i int)) func(*engine.Run) []engine.Phase {
	return func(run *engine.Run) []engine.Phase {
		o, sink := join.NewOccurrences(run, 0), statetest.Collect(got)
		return []engine.Phase{statetest.FeedUntil(rows, last, func(b *engine.Block) statetest.Loops {
			g, add := o.Attach(b), sink(b)
			return func(first int) {
				for i := range b.Rows {
					addKey(&g.Keys, first+i)
				}
				g.Resolve()
				for i := 0; got != nil && i < b.Rows; i++ {
					add(g.At(i))
				}
			}
		})}
	}
}

func TestOccurrencesCountEarlierRows(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, distinct := range []int{25, 6000} {
			keys, last := randomKeys(random, 15_000, distinct), 14_000+random.IntN(1000)
			var got, want []int64
			counts := map[int]int64{}
			for _, key := range keys[:last+1] {
				want = append(want, counts[key])
				counts[key]++
			}
			account := statetest.Run(t, config, countInto(&got, len(keys), last, func(k *join.Keys, i int) { addText(k, keys[i]) }))
			statetest.Equal(t, got, want)
			if distinct > 5000 && config.Memory == statetest.TinyMemory && account.SpilledBytes == 0 {
				t.Error("nothing was spilled")
			}
		}
	})
}

func TestRepeatsTellWhetherANumberHasCome(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		// Some numbers lie close to the first, and some far from it. The key 0 stands for a null.
		keys := randomKeys(random, 8000, 5000)
		number := func(n int) int64 { return int64(n-2000) << (n % 3 * 20) }
		var got, want []bool
		statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
			o, sink := join.NewRepeats(run, 0), statetest.Collect(&got)
			return []engine.Phase{statetest.Feed(len(keys), func(b *engine.Block) statetest.Loops {
				g, add := o.Attach(b), sink(b)
				return func(first int) {
					for _, key := range keys[first:][:b.Rows] {
						g.Keys.Int(number(key), key == 0)
					}
					g.Resolve()
					for i := range b.Rows {
						add(g.At(i) > 0)
					}
				}
			})}
		})
		seen := map[[2]int64]bool{}
		for _, key := range keys {
			held := [2]int64{number(key), int64(min(key, 1))}
			want, seen[held] = append(want, seen[held]), true
		}
		statetest.Equal(t, got, want)
	})
}

func TestOccurrencesInOneMiB(t *testing.T) {
	const distinct = 80_000
	var got []int64
	statetest.RunInOneMiB(t, countInto(&got, 2*distinct, -1, func(k *join.Keys, i int) { addText(k, i%distinct) }))
	statetest.Equal(t, got, slices.Concat(slices.Repeat([]int64{0}, distinct), slices.Repeat([]int64{1}, distinct)))
}

func TestKeysThatLookAlikeAreDistinct(t *testing.T) {
	keys := [][2]string{{"Aa", ""}, {"BB", ""}, {"ab", "c"}, {"a", "bc"}, {"ab", "c"}}
	var got []int64
	statetest.Run(t, engine.Config{}, countInto(&got, len(keys), -1, func(k *join.Keys, i int) {
		k.Fields.String(keys[i][0], false)
		k.Fields.String(keys[i][1], false)
		k.End()
	}))
	statetest.Equal(t, got, []int64{0, 0, 0, 0, 1})
}

func BenchmarkOccurrences(b *testing.B) {
	const rows = 5_000_000
	for name, memory := range map[string]int64{"in memory": 1 << 30, "spilled": 32 << 20} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				statetest.Run(b, engine.Config{Memory: memory}, countInto(nil, rows, -1, func(k *join.Keys, i int) { k.Int(int64(i), false) }))
			}
		})
	}
}

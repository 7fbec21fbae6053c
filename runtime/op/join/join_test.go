package join_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/join"
)

type pair struct {
	hasLeft, hasRight, firstOfLeft, firstOfRight bool
	left, right                                  statetest.Text
}

func (p pair) Clone() pair {
	p.left, p.right = p.left.Clone(), p.right.Clone()
	return p
}

// nullKey is the key that matches nothing.
const nullKey = 0

func modelJoin(left, right []int) (pairs []pair) {
	absent := statetest.Text{Null: true}
	rowsOf, used := map[int][]int{}, make([]bool, len(right))
	for i, key := range right {
		if key != nullKey {
			rowsOf[key] = append(rowsOf[key], i)
		}
	}
	for i, key := range left {
		if rowsOf[key] == nil {
			pairs = append(pairs, pair{true, false, true, false, payload(i), absent})
		}
		for nth, match := range rowsOf[key] {
			pairs = append(pairs, pair{true, true, nth == 0, !used[match], payload(i), payload(match)})
			used[match] = true
		}
	}
	for i := range right {
		if !used[i] {
			pairs = append(pairs, pair{false, true, false, true, absent, payload(i)})
		}
	}
	return pairs
}

// fillSides fills some sides of a join in one phase.
func fillSides(sides map[*join.Side][]int) engine.Phase {
	var rows int
	var targets []engine.Target
	for side, keys := range sides {
		rows, targets = max(rows, len(keys)), append(targets, side)
	}
	return statetest.Feed(rows, func(b *engine.Block) statetest.Loops {
		writers := map[*join.Writer][]int{}
		for _, target := range targets {
			side := target.(*join.Side)
			writers[side.Writer(b)] = sides[side]
		}
		return func(first int) {
			for w, keys := range writers {
				for i := first; i < min(first+b.Rows, len(keys)); i++ {
					addText(&w.Keys, keys[i])
					w.Row.String(payload(i).Value, false)
					w.End(keys[i] != nullKey)
				}
			}
		}
	}, targets...)
}

func drainJoin(got *[]pair, j *join.Join) engine.Phase {
	return statetest.Drain(got, j, func(b *engine.Block) func(int) pair {
		r := j.Attach(b)
		return func(i int) pair {
			r.Seek(i)
			return pair{r.HasLeft, r.HasRight, r.FirstOfLeft, r.FirstOfRight, statetest.NewText(r.Left.String()), statetest.NewText(r.Right.String())}
		}
	})
}

func TestJoinInOneMiB(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	left, right := randomKeys(random, 30_000, 30_000), randomKeys(random, 30_000, 30_000)
	var got []pair
	statetest.RunInOneMiB(t, func(run *engine.Run) []engine.Phase {
		j := join.NewJoin(run, 0)
		return []engine.Phase{fillSides(map[*join.Side][]int{j.Left(): left, j.Right(): right}), drainJoin(&got, j)}
	})
	statetest.Equal(t, got, modelJoin(left, right))
}

func TestJoinIsTheFullOuterJoinInOrder(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, c := range []struct{ left, right []int }{
			{nil, nil},
			{randomKeys(random, 50, 20), nil},
			{nil, randomKeys(random, 50, 20)},
			{randomKeys(random, 3000, 60), randomKeys(random, 60, 70)},
			{randomKeys(random, 3000, 2500), randomKeys(random, 4000, 3000)},
			{[]int{7, 0, 8, 7}, slices.Repeat([]int{7, 7, 9, 0}, 1500)},
		} {
			var got []pair
			statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
				j := join.NewJoin(run, 0)
				left, right := fillSides(map[*join.Side][]int{j.Left(): c.left}), fillSides(map[*join.Side][]int{j.Right(): c.right})
				both := fillSides(map[*join.Side][]int{j.Left(): c.left, j.Right(): c.right})
				phases := [][]engine.Phase{{left, right}, {right, left}, {both}}[random.IntN(3)]
				return append(phases, drainJoin(&got, j))
			})
			statetest.Equal(t, got, modelJoin(c.left, c.right))
		}
	})
}

func BenchmarkJoin(b *testing.B) {
	const keys, rows = 1_000_000, 5_000_000
	left := statetest.Identifiers(rows, func(int) int { return rand.IntN(keys) })
	right := statetest.Identifiers(keys, func(i int) int { return i })
	fill := func(side *join.Side, rows int, key func(int) string) engine.Phase {
		return statetest.Feed(rows, func(block *engine.Block) statetest.Loops {
			w := side.Writer(block)
			return func(first int) {
				for i := first; i < first+block.Rows; i++ {
					w.Keys.String(key(i), false)
					w.Row.String("some twenty-odd bytes", false)
					w.End(true)
				}
			}
		}, side)
	}
	for name, memory := range map[string]int64{"in memory": 1 << 30, "spilled": 32 << 20} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				statetest.Run(b, engine.Config{Memory: memory}, func(run *engine.Run) []engine.Phase {
					j := join.NewJoin(run, 0)
					return []engine.Phase{fill(j.Right(), keys, right), fill(j.Left(), rows, left), statetest.Discard(j, func(block *engine.Block) func() {
						r := j.Attach(block)
						return func() {
							for i := range block.Rows {
								r.Seek(i)
								r.Left.String()
								r.Right.String()
							}
						}
					})}
				})
			}
		})
	}
}

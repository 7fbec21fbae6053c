package join_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/join"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/record"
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

var textRows = join.Def[statetest.Text]{
	Encode: func(e *record.Encoder, left *statetest.Text) { e.String(left.Value, left.Null) },
	Decode: func(d *record.Decoder, left *statetest.Text) { *left = statetest.NewText(d.String()) },

	TextBytes: func(left *statetest.Text) int { return len(left.Value) },
}

type textJoin = join.Join[statetest.Text]

// keyForm adds a key in one of the forms that lead to different indexes.
type keyForm func(keys *join.Keys, n int)

var keyForms = []keyForm{
	addText,
	func(keys *join.Keys, n int) { keys.Int(int64(n)-50, false) },
	func(keys *join.Keys, n int) { keys.Int(int64(n)<<40, false) },
}

func (form keyForm) add(keys *join.Keys, n int) {
	if form(keys, n); n == nullKey {
		keys.Void()
	}
}

// fillSides fills the sides of a join that are not nil, in one phase.
func fillSides(
	form keyForm, left *join.Left[statetest.Text], leftKeys []int, right *join.Right, rightKeys []int,
) engine.Phase {
	var targets []engine.Target
	if left != nil {
		targets = append(targets, left)
	}
	if right != nil {
		targets = append(targets, right)
	}
	return statetest.Feed(max(len(leftKeys), len(rightKeys)), func(b *engine.Block) statetest.Loops {
		var toLeft *join.LeftWriter[statetest.Text]
		var toRight *join.RightWriter
		if left != nil {
			toLeft = left.Writer(b)
		}
		if right != nil {
			toRight = right.Writer(b)
		}
		return func(first int) {
			for i := first; i < min(first+b.Rows, len(leftKeys)); i++ {
				form.add(&toLeft.Keys, leftKeys[i])
				*toLeft.Next() = payload(i)
			}
			for i := first; i < min(first+b.Rows, len(rightKeys)); i++ {
				if form.add(&toRight.Keys, rightKeys[i]); toRight.Keeps() {
					toRight.Row.String(payload(i).Value, false)
					toRight.End()
				}
			}
		}
	}, targets...)
}

func drainJoin(got *[]pair, j *textJoin) engine.Phase {
	return statetest.Drain(got, j, func(b *engine.Block) func(int) pair {
		r := j.Attach(b)
		return func(i int) pair {
			left := r.Seek(i)
			right := statetest.NewText(r.Right.String())
			return pair{r.HasLeft, r.HasRight, r.FirstOfLeft, r.FirstOfRight, *left, right}
		}
	})
}

func TestJoinInOneMiB(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	left, right := randomKeys(random, 30_000, 30_000), randomKeys(random, 30_000, 30_000)
	var got []pair
	statetest.RunInOneMiB(t, func(run *engine.Run) []engine.Phase {
		j := join.NewJoin(run, 0, textRows)
		return []engine.Phase{fillSides(addText, j.Left(), left, j.Right(), right), drainJoin(&got, j)}
	})
	statetest.Equal(t, got, modelJoin(left, right))
}

func eachSides(
	t *testing.T, test func(t *testing.T, config engine.Config, form keyForm, order int, left, right []int),
) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, c := range []struct{ left, right []int }{
			{nil, nil},
			{randomKeys(random, 50, 20), nil},
			{nil, randomKeys(random, 50, 20)},
			{randomKeys(random, 3000, 60), randomKeys(random, 60, 70)},
			{randomKeys(random, 3000, 2500), randomKeys(random, 4000, 3000)},
			{randomKeys(random, 300, 5000), randomKeys(random, 4000, 3000)},
			{[]int{7, 0, 8, 7}, slices.Repeat([]int{7, 7, 9, 0}, 1500)},
		} {
			test(t, config, keyForms[random.IntN(len(keyForms))], random.IntN(5), c.left, c.right)
		}
	})
}

// inOrder returns the phases of a join in one of five orders. In the last two it would run ahead, or have the left side
// first if it could.
func inOrder(
	order int, form keyForm, j *textJoin, side *join.Right, left, right []int, pairs engine.Phase,
) []engine.Phase {
	leftPhase, rightPhase := fillSides(form, j.Left(), left, nil, nil), fillSides(form, nil, nil, side, right)
	switch order {
	case 0:
		return []engine.Phase{leftPhase, rightPhase, pairs}
	case 1:
		return []engine.Phase{rightPhase, leftPhase, pairs}
	case 2:
		return []engine.Phase{fillSides(form, j.Left(), left, side, right), pairs}
	}
	pairs.Needs, pairs.Join, pairs.Ahead = []int{0, 1}, &engine.Join{Left: 0, Right: 1}, true
	if order == 4 {
		leftPhase.Source, rightPhase.Source = sized{leftPhase.Source, 1}, sized{rightPhase.Source, 9}
		leftPhase.Needs, pairs.Join.DropsRight = []int{1}, true
	}
	return []engine.Phase{leftPhase, rightPhase, pairs}
}

type sized struct {
	engine.Source
	bytes int64
}

func (s sized) Size() int64 { return s.bytes }

func TestJoinIsTheFullOuterJoinInOrder(t *testing.T) {
	eachSides(t, func(t *testing.T, config engine.Config, form keyForm, order int, left, right []int) {
		var got []pair
		statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
			j := join.NewJoin(run, 0, textRows)
			return inOrder(order, form, j, j.Right(), left, right, drainJoin(&got, j))
		})
		statetest.Equal(t, got, modelJoin(left, right))
	})
}

func TestFewMatchesOfLongRowsMakeSmallBlocks(t *testing.T) {
	const lefts, matches = 100, 3
	long := textRows
	long.TextBytes = func(*statetest.Text) int { return 1 << 30 }
	statetest.Run(t, engine.Config{Threads: 1}, func(run *engine.Run) []engine.Phase {
		j := join.NewJoin(run, 0, long)
		pairs := statetest.Discard(j, func(b *engine.Block) func() {
			j.Attach(b)
			return func() {
				if b.Rows > matches {
					t.Errorf("a block has %d pairs", b.Rows)
				}
			}
		})
		left, right := slices.Repeat([]int{5}, lefts), slices.Repeat([]int{5}, matches)
		return inOrder(3, keyForms[0], j, j.Right(), left, right, pairs)
	})
}

func TestInnerJoinCountsWhatItPassesOver(t *testing.T) {
	const leftAlone, rightAlone = 0, 1
	eachSides(t, func(t *testing.T, config engine.Config, form keyForm, order int, left, right []int) {
		var got []pair
		pipeline := engine.Pipeline{Pipeline: spec.Pipeline{
			Counters: 2, Steps: []spec.Step{{Filtered: []int{leftAlone}, Merged: []int{rightAlone}}},
		}}
		pipeline.Build = func(run *engine.Run) []engine.Phase {
			j, list := join.NewJoin(run, 0, textRows), statetest.Collect(&got)
			pairs := statetest.Discard(j, func(b *engine.Block) func() {
				r, add := j.Attach(b), list(b)
				r.PassOverLeft(leftAlone)
				r.PassOverRight()
				return func() {
					for i := range r.Wanted() {
						switch left := r.Seek(i); {
						case !r.HasRight:
							b.Counts[leftAlone]++
						case !r.HasLeft:
							b.Counts[rightAlone]++
						default:
							text := statetest.NewText(r.Right.String())
							add(pair{true, true, r.FirstOfLeft, r.FirstOfRight, *left, text})
						}
					}
				}
			})
			pairs.PassedOver = []int{rightAlone}
			j.SievedLeft()
			return inOrder(order, form, j, j.SievedRight(), left, right, pairs)
		}
		config.TempDir = t.TempDir()
		counts := pipeline.Run(t.Context(), config).Steps[0].Counts

		var want report.Counts
		matched := slices.DeleteFunc(modelJoin(left, right), func(p pair) bool {
			if !p.hasRight {
				want.Filtered++
			} else if !p.hasLeft {
				want.Merged++
			}
			return !p.hasLeft || !p.hasRight
		})
		statetest.Equal(t, got, matched)
		if counts != want {
			t.Errorf("the rows without a match are counted as %+v, want %+v", counts, want)
		}
	})
}

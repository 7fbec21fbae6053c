package join

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// sieve holds the keys of a left side that has come first. A join that drops the right rows without a match then never
// holds them.
type sieve struct {
	space *spill.Space
	keys  *hashed.Rows
	numbers
}

// newSieve returns nil if the keys do not fit in memory.
func newSieve(run *engine.Run, scheme *hashed.Scheme, left *runs.Spool) (*sieve, error) {
	space := spill.New(run, run.Pool.Limit()/4)
	s := &sieve{space: space, keys: hashed.NewRows(scheme, space)}
	onlyKeys := func(add func(key, value []byte) error) error {
		return left.Each(func(key, _ []byte) error { return add(key, nil) })
	}
	if fits, err := fill(s.keys, scheme, onlyKeys); !fits {
		space.Close()
		return nil, err
	}
	s.keys.IndexKeys()
	s.numbers = numbersOf(s.keys)
	return s, nil
}

// numbers has quick ways to tell that a key is not among some, if they are numbers.
type numbers struct {
	// set is nil unless they lie close together.
	set *hashed.Set
	// mayHave is nil if there is no such way.
	mayHave func(values []int64, passes []bool)
}

func numbersOf(rows *hashed.Rows) numbers {
	if rows.HasMarks() {
		set := rows.KeySet(true, false)
		return numbers{&set, set.HasEach}
	}
	if mesh := rows.Mesh(); mesh != nil {
		return numbers{mayHave: mesh.PassEach}
	}
	return numbers{}
}

// loser counts the rows of a block that a side of a join has left out. Mask has a bit for each that the reader has.
type loser struct {
	block *engine.Block
	lost  int64
	mask  []uint64
}

// test returns the two functions of a reader's test. The first is nil if there is to be none.
func (l *loser) test(keys numbers, counters []int) (func([]int64, []bool), func(rows int, mask []uint64)) {
	return keys.mayHave, func(rows int, mask []uint64) {
		l.lost, l.mask = l.lost+int64(rows), mask
		for _, counter := range counters {
			l.block.Counts[counter] += int64(rows)
		}
	}
}

// RightWriter is the [Writer] of the right side of a join. If the join drops the rows without a match, the loop fills
// Row and calls End only for a row that it Keeps.
type RightWriter struct {
	*Writer
	sieve *sieve
	loser
}

// Writer returns a worker's handle for adding rows.
func (s *Right) Writer(b *engine.Block) *RightWriter {
	w := &RightWriter{Writer: s.table.Writer(b), sieve: s.sieve, loser: loser{block: b}}
	if s.sieve != nil {
		b.OnReset(func() { w.lost = 0 })
		b.OnCommit(s.step, func() error {
			s.lost.Add(w.lost)
			return nil
		})
	}
	return w
}

// Keeps reports whether the row whose key was added last may have a match. If not, it is done with the row.
func (w *RightWriter) Keeps() bool {
	if w.sieve == nil || w.sieve.keys.KeepLast(&w.Keys) {
		return true
	}
	w.lost++
	return false
}

// Sieve returns what lets a reader test the key, a single int64, and count the rows that fail. They are added to some
// counters.
func (w *RightWriter) Sieve(counters ...int) (test func([]int64, []bool), lose func(rows int, mask []uint64)) {
	if w.sieve == nil {
		return nil, nil
	}
	return w.test(w.sieve.numbers, counters)
}

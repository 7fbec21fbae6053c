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
	// set has them too, if they are numbers that lie close together.
	set *hashed.Set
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
	if s.keys.HasMarks() {
		s.set = new(s.keys.KeySet(true, false))
	}
	return s, nil
}

// RightWriter is the [Writer] of the right side of a join. If the join drops the rows without a match, the loop fills
// Row and calls End only for a row that it Keeps.
type RightWriter struct {
	*Writer
	block *engine.Block
	sieve *sieve
	lost  int64
}

// Writer returns a worker's handle for adding rows.
func (s *Right) Writer(b *engine.Block) *RightWriter {
	w := &RightWriter{Writer: s.table.Writer(b), block: b, sieve: s.sieve}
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

// TestOfKey returns what tells a reader which keys may have a match, or nil. Each must be a single int64.
func (w *RightWriter) TestOfKey() func(values []int64, passes []bool) {
	if w.sieve == nil || w.sieve.set == nil {
		return nil
	}
	return w.sieve.set.HasEach
}

// Loser returns what counts the rows that fail that test, as if the loop had added them to some counters on their way.
func (w *RightWriter) Loser(counters ...int) func(rows int) {
	return func(rows int) {
		w.lost += int64(rows)
		for _, counter := range counters {
			w.block.Counts[counter] += int64(rows)
		}
	}
}

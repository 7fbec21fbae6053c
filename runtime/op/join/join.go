// Package join matches rows by key: with the rows of a lookup's source ([Index]), with earlier rows of the same
// stream ([Occurrences]), or with the other side of a [Join]. Each table is in memory while the run has room, and
// on disk past that.
package join

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Keys collects one key for each row of a block.
type Keys = hashed.Keys

// Join is an [engine.Source] of the full outer join of two sides: each left row in order, with its matches in
// their order or else alone, and then the right rows that matched nothing.
//
// Both sides are spooled. If the right one then fits in memory, the left is streamed past it; if not, both are sorted.
type Join struct {
	run         *engine.Run
	step        int
	scheme      *hashed.Scheme
	spools      *spill.Space
	left, right Side

	// One of hashed and sorted is set once the join is prepared.
	hashed    *hashJoin
	dispenser engine.Dispenser
	pairs     *runs.Sorter
	sorted    *runs.Merger
	feed      runs.Feed
}

// Side is the [engine.Target] for one side of a [Join].
type Side struct {
	join *Join
	// A record of the spool has the row's key, or no key at all if the row cannot match.
	*runs.Spool
	finished bool
}

// NewJoin returns the join of a step.
func NewJoin(run *engine.Run, step int) *Join {
	j := &Join{
		run: run, step: step, scheme: hashed.NewScheme(run),
		spools: spill.New(run, run.Pool.Limit()/4), pairs: runs.NewSorter(run),
	}
	j.scheme.Segments = 1 // one worker at a time uses the table
	j.left = Side{join: j, Spool: runs.NewSpool(j.spools)}
	j.right = Side{join: j, Spool: runs.NewSpool(j.spools)}
	return j
}

// Left returns the side whose order the result keeps.
func (j *Join) Left() *Side { return &j.left }

// Right returns the other side.
func (j *Join) Right() *Side { return &j.right }

// Finish implements [engine.Target].
func (s *Side) Finish() error {
	if err := s.Spool.Finish(); err != nil {
		return err
	}
	s.finished = true
	if j := s.join; j.left.finished && j.right.finished {
		return j.prepare()
	}
	return nil
}

func (j *Join) prepare() (err error) {
	j.hashed, err = newHashJoin(j)
	if j.hashed != nil || err != nil {
		return err
	}
	j.sorted, err = sortJoin(j)
	return err
}

// Writer takes a worker's rows. For each, the loop adds a key to Keys, fills Row and calls End.
type Writer struct {
	Keys Keys
	Row  record.Encoder

	records runs.Records
	key     []byte
}

// Writer returns a worker's handle for adding rows.
func (s *Side) Writer(b *engine.Block) *Writer {
	w := &Writer{Keys: s.join.scheme.NewKeys()}
	b.OnReset(w.records.Reset)
	s.Attach(b, s.join.step, &w.records)
	return w
}

// End adds the row. One that cannot match, as when its key has a null, comes out alone.
func (w *Writer) End(canMatch bool) {
	w.key = w.key[:0]
	if canMatch {
		w.key = w.Keys.At(0).Append(w.key)
	}
	w.records.Add(w.key, w.Row.Bytes())
	w.Keys.Reset()
	w.Row.Reset()
}

// Start implements [engine.Source].
func (j *Join) Start() error {
	if j.hashed == nil && j.sorted == nil { // the phase that fills a side has not run
		if err := j.prepare(); err != nil {
			return err
		}
	}
	if j.sorted != nil {
		j.feed.Start(j.sorted)
	} else {
		j.run.SetInputSize(j.hashed.left.Records)
	}
	return nil
}

// Stop implements [engine.Source].
func (j *Join) Stop() {
	if j.hashed != nil {
		j.hashed.space.Close()
	}
	j.hashed, j.sorted, j.feed = nil, nil, runs.Feed{}
	j.pairs.Close()
	j.freeSpools()
}

func (j *Join) freeSpools() {
	j.left.Free()
	j.right.Free()
	j.spools.Close()
}

// pair is one row of the result.
type pair struct {
	flags byte
	// matches is the number of right rows that the left one has.
	matches     int64
	left, right []byte
}

const (
	hasLeft = 1 << iota
	hasRight
	firstOfLeft
	firstOfRight

	leftAlone  = hasLeft | firstOfLeft
	rightAlone = hasRight | firstOfRight
)

// Reader gives a worker the rows of its block.
type Reader struct {
	// Left and Right hold the two sides of the row. Every field of an absent side is null.
	Left, Right       record.Decoder
	HasLeft, HasRight bool
	// FirstOfLeft and FirstOfRight mark the first row of the result that uses that side's row.
	FirstOfLeft, FirstOfRight bool
	// Matches is the number of right rows that the left row has, in its first pair.
	Matches int64

	block pairBlock
	share *runs.Share
}

// Attach returns a worker's handle for reading the result.
func (j *Join) Attach(b *engine.Block) *Reader {
	r := new(Reader)
	if j.sorted != nil {
		r.share = j.feed.Attach(b, j.step)
		return r
	}
	fill := func() (int, error) {
		if err := j.hashed.fill(&r.block, min(j.run.RowSetSize, mostBlockPairs)); err != nil {
			b.Abandon(j.step, err)
		}
		b.Bytes = r.block.leftRows
		return len(r.block.pairs), nil
	}
	b.ReadFrom(func() bool { return j.dispenser.Take(b, fill) })
	return r
}

// Seek moves to one of the block's rows. Its strings last until the block is committed.
func (r *Reader) Seek(row int) {
	var p pair
	if r.share == nil {
		p = r.block.pairs[row]
	} else {
		_, value := r.share.At(row)
		p = decodePair(value)
	}
	r.Matches = p.matches
	r.Left.Reset(p.left)
	r.Right.Reset(p.right)
	r.HasLeft, r.HasRight = p.flags&hasLeft != 0, p.flags&hasRight != 0
	r.FirstOfLeft, r.FirstOfRight = p.flags&firstOfLeft != 0, p.flags&firstOfRight != 0
}

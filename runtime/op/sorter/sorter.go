// Package sorter puts rows in key order: it sorts them, merges inputs that are sorted, and checks that they are.
package sorter

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Sorter is a stable sort: the [engine.Target] of one phase, and the [engine.Source] of a later one.
type Sorter struct {
	step   int
	rows   *runs.Sorter
	sorted *runs.Merger
	feed   runs.Feed
	// lost counts the rows that a [Top] or a [Best] has dropped.
	lost int64
}

// New returns the sorter of a step.
func New(run *engine.Run, step int) *Sorter { return &Sorter{step: step, rows: runs.NewSorter(run)} }

// Open implements [engine.Target].
func (s *Sorter) Open() error { return nil }

// Writer returns a worker's handle for adding rows.
func (s *Sorter) Writer(b *engine.Block) *Writer {
	w := newWriter(b)
	b.OnCommit(s.step, func() error { return s.rows.Commit(b, &w.records) })
	return w
}

// Finish implements [engine.Target].
func (s *Sorter) Finish() (err error) {
	s.sorted, err = s.rows.Finish()
	return err
}

// Ship implements [exchange.Shipper]. A shard sorts its own rows, which leaves only the merge.
func (s *Sorter) Ship(out *exchange.Outbox) (finish func() error) {
	return func() error { return s.rows.Ship(out) }
}

// Receive implements [exchange.Shipper].
func (s *Sorter) Receive(in exchange.Inbox) error { return s.rows.Adopt(in) }

// Start implements [engine.Source].
func (s *Sorter) Start() error {
	if s.sorted == nil { // the phase that fills it has not run
		if err := s.Finish(); err != nil {
			return err
		}
	}
	s.feed.Start(s.sorted)
	s.feed.PassedOver = s.lost
	return nil
}

// Attach returns a worker's handle for reading the sorted rows.
func (s *Sorter) Attach(b *engine.Block) *Reader { return &Reader{share: s.feed.Attach(b, s.step)} }

// Stop implements [engine.Source].
func (s *Sorter) Stop() {
	s.sorted, s.feed = nil, runs.Feed{}
	s.rows.Close()
}

// Writer takes a worker's rows. For each, the loop fills Key and Row and calls End.
type Writer struct {
	Key     record.KeyEncoder
	Row     record.Encoder
	records runs.Records
}

func newWriter(b *engine.Block) *Writer {
	w := new(Writer)
	b.OnReset(w.records.Reset)
	return w
}

// End adds the row.
func (w *Writer) End() {
	w.records.Add(w.Key.Bytes(), w.Row.Bytes())
	w.Key.Reset()
	w.Row.Reset()
}

// Reader gives a worker the rows of its block.
type Reader struct {
	Row   record.Decoder
	share *runs.Share
}

// Seek points Row at one of the block's rows. Its strings last until the block is committed.
func (r *Reader) Seek(row int) {
	_, value := r.share.At(row)
	r.Row.Reset(value)
}

// mostResident bounds the memory of a merge. Its rows are written and read once, in order, which a disk does well.
const mostResident = 32 << 20

// Merge is an [engine.Source] of the rows of several inputs, each of which is in key order. Ties go to the lower
// input. With one input and no key, it simply carries rows from one phase to another.
type Merge struct {
	step   int
	space  *spill.Space
	spools []*runs.Spool
	inputs []Input
	feed   runs.Feed
}

// Input is the [engine.Target] for one input of a [Merge]. One that is never opened is empty.
type Input struct {
	step int
	*runs.Spool
}

// NewMerge returns the merge of a step.
func NewMerge(run *engine.Run, step, inputs int) *Merge {
	m := &Merge{step: step, space: spill.New(run, min(run.Pool.Limit()/4, mostResident))}
	for range inputs {
		spool := runs.NewSpool(m.space)
		m.spools, m.inputs = append(m.spools, spool), append(m.inputs, Input{step, spool})
	}
	return m
}

// Input returns the ith input.
func (m *Merge) Input(i int) *Input { return &m.inputs[i] }

// Writer returns a worker's handle for adding rows.
func (in *Input) Writer(b *engine.Block) *Writer {
	w := newWriter(b)
	in.Attach(b, in.step, &w.records)
	return w
}

// Start implements [engine.Source].
func (m *Merge) Start() error {
	merged, err := runs.MergeSpools(m.space, m.spools)
	if err == nil {
		m.feed.Start(merged)
	}
	return err
}

// Attach returns a worker's handle for reading the merged rows.
func (m *Merge) Attach(b *engine.Block) *Reader { return &Reader{share: m.feed.Attach(b, m.step)} }

// Stop implements [engine.Source].
func (m *Merge) Stop() {
	for _, spool := range m.spools {
		spool.Free()
	}
	m.feed = runs.Feed{}
	m.space.Close()
}

// OrderCheck finds the rows of a phase that are out of order.
type OrderCheck struct {
	turnstile engine.Turnstile
	// last is the key of the last row so far. No key sorts before an empty one.
	last []byte
}

// NewOrderCheck returns the check of a step.
func NewOrderCheck(*engine.Run, int) *OrderCheck { return new(OrderCheck) }

// Checker is a worker's handle on an [OrderCheck]. One loop fills Key and calls End for each row, and after
// Resolve the next loop asks At.
type Checker struct {
	Key record.KeyEncoder

	check       *OrderCheck
	block       *engine.Block
	first, last []byte
	early       []bool
}

// Attach returns a worker's handle.
func (c *OrderCheck) Attach(b *engine.Block) *Checker {
	g := &Checker{check: c, block: b}
	b.OnReset(func() {
		if !b.Replaying() {
			g.early = g.early[:0]
		}
	})
	return g
}

// End adds the row.
func (g *Checker) End() {
	if key := g.Key.Bytes(); !g.block.Replaying() {
		if len(g.early) == 0 {
			g.first = append(g.first[:0], key...)
		}
		g.early = append(g.early, bytes.Compare(key, g.last) < 0)
		g.last = append(g.last[:0], key...)
	}
	g.Key.Reset()
}

// Resolve compares the block's first row with the last of the blocks before.
func (g *Checker) Resolve() {
	if g.block.Replaying() {
		return
	}
	c := g.check
	g.block.Enter(&c.turnstile)
	if len(g.early) > 0 {
		g.early[0] = bytes.Compare(g.first, c.last) < 0
		c.last = append(c.last[:0], g.last...)
	}
	g.block.Leave(&c.turnstile)
}

// At reports whether the ith row sorts before its predecessor.
func (g *Checker) At(i int) bool { return g.early[i] }

package sorter

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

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
	step  int
	spool *runs.Spool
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

// Open implements [engine.Target].
func (in *Input) Open() error { return nil }

// Writer returns a worker's handle for adding rows.
func (in *Input) Writer(b *engine.Block) *Writer {
	w := newWriter(b)
	in.spool.Attach(b, in.step, &w.records)
	return w
}

// Finish implements [engine.Target].
func (in *Input) Finish() error { return in.spool.Finish() }

// Ship implements [exchange.Shipper].
func (in *Input) Ship(out *exchange.Outbox) (finish func() error) { return in.spool.Ship(out) }

// Receive implements [exchange.Shipper].
func (in *Input) Receive(shipped exchange.Inbox) error { return in.spool.Receive(shipped) }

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

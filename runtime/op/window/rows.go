// Package window takes the rows of each group in order, and gives the rows back as they came, with their results.
//
// [Rows] keeps the rows themselves, and never sorts them. A [Pass] gets only their keys and the arguments of the
// functions, and deals those out to buckets by group. A worker sorts one bucket at a time, works through it, and puts
// the results back in the order in which the bucket was filled. So the next result of a row's bucket is that row's.
// A bucket that is too large for the cache is dealt out again in the same way, by ranges of its keys.
package window

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Rows is the [engine.Target] of one phase, and the [engine.Source] of one that follows those of its passes.
type Rows struct {
	exchange.Port

	run    *engine.Run
	step   int
	shelf  shelf
	passes []*Pass

	turnstile engine.Turnstile
	dispenser engine.Dispenser
	entries   tape
	// left counts the rows that have been added and not read.
	left int
}

const (
	leastChunkBytes = 4 << 10
	mostChunkBytes  = 16 << 10
	mostSlabBytes   = 4 << 20
	// chunkShare is the number of chunks that the pool should hold for each bucket.
	chunkShare = 16
)

// NewRows returns the rows of a window step.
func NewRows(run *engine.Run, step int) *Rows {
	r, limit := &Rows{run: run, step: step}, run.Pool.Limit()
	s := &r.shelf
	s.space = spill.New(run, limit/2) // the rest is for sorting, and for other steps
	s.chunkBytes = int(min(max(limit/(chunkShare*mostBuckets), leastChunkBytes), mostChunkBytes))
	s.slab = spill.NewSlab[byte](s.space, int(min(limit/64, mostSlabBytes)))
	r.entries.shelf = s
	return r
}

// Open implements [engine.Target].
func (r *Rows) Open() error { return nil }

// Finish implements [engine.Target].
func (r *Rows) Finish() error { return nil }

// rowList holds rows back to back. To copy each as it ends would stall on bytes that have only just been stored.
type rowList struct {
	Row  record.Encoder
	ends []int
}

// End adds the row.
func (l *rowList) End() { l.ends = append(l.ends, len(l.Row.Bytes())) }

func (l *rowList) at(i int) []byte {
	start := 0
	if i > 0 {
		start = l.ends[i-1]
	}
	return l.Row.Bytes()[start:l.ends[i]]
}

func (l *rowList) reset() {
	l.Row.Reset()
	l.ends = l.ends[:0]
}

// RowWriter takes a worker's rows. For each, the loop fills Row and calls End.
type RowWriter struct {
	rowList
	entries []byte
}

// Writer returns a worker's handle for adding rows.
func (r *Rows) Writer(b *engine.Block) *RowWriter {
	w := new(RowWriter)
	b.OnReset(w.reset)
	keep := func() error {
		entries := w.encode()
		b.Enter(&r.turnstile)
		defer b.Leave(&r.turnstile)
		return r.add(len(w.ends), entries)
	}
	r.OnCommit(b, r.step, keep, func() exchange.Records { // a block is shipped as one record
		count, entries := binary.AppendUvarint(nil, uint64(len(w.ends))), w.encode()
		return func(add func(key, value []byte) error) error { return add(count, entries) }
	})
	return w
}

func (w *RowWriter) encode() []byte {
	entries := w.entries[:0]
	for i := range w.ends {
		entries = appendEntry(entries, w.at(i))
	}
	w.entries = entries
	return entries
}

func (r *Rows) add(count int, entries []byte) error {
	r.entries.write(entries)
	r.left += count
	return r.shelf.check(nil)
}

// Receive implements [exchange.Shipper].
func (r *Rows) Receive(in exchange.Inbox) error {
	return in.Each(func(key, entries []byte) error {
		count, _ := binary.Uvarint(key)
		return r.add(int(count), entries)
	})
}

// Start implements [engine.Source].
func (r *Rows) Start() error {
	r.run.SetInputSize(int64(r.left))
	return nil
}

// Stop implements [engine.Source].
func (r *Rows) Stop() {
	r.shelf.chunks, r.shelf.slab, r.entries = nil, spill.Slab[byte]{}, tape{}
	for _, p := range r.passes {
		p.route, p.buckets = tape{}, nil
	}
	r.shelf.space.Close()
}

// RowReader gives a worker the rows of its block.
type RowReader struct {
	// Row has the row's own fields, and then its results from each pass.
	Row record.Decoder

	rows   *Rows
	data   []byte
	starts []int
	// routes has the buckets of some rows in each pass.
	routes [][]byte
}

const (
	// blockBytes is about the most that a block holds, and should stay in a core's cache.
	blockBytes = 128 << 10
	// routedRows is the number of rows that are put together between two looks at the size of the block.
	routedRows = 16
)

// Attach returns a worker's handle for reading the rows.
func (r *Rows) Attach(b *engine.Block) *RowReader {
	reader := &RowReader{rows: r, routes: make([][]byte, len(r.passes))}
	b.ReadFrom(func() bool {
		var err error
		more := r.dispenser.Take(b, func() (rows int, _ error) {
			rows, err = reader.gather(), r.shelf.check(nil)
			return rows, nil
		})
		if err != nil {
			b.Abandon(r.step, err)
		}
		b.Bytes = int64(b.Rows)
		return more
	})
	return reader
}

func (r *RowReader) gather() (rows int) {
	all, data, starts := r.rows, r.data[:0], r.starts[:0]
	for most := min(all.left, all.run.RowSetSize); len(starts) < most && len(data) < blockBytes; {
		n := min(routedRows, most-len(starts))
		for i, p := range all.passes {
			if r.routes[i] = p.route.read(r.routes[i][:0], n); len(r.routes[i]) < n {
				_ = all.shelf.check(errMiscounted)
				return 0
			}
		}
		for row := range n {
			starts, data = append(starts, len(data)), all.entries.readEntry(data)
			for i, p := range all.passes {
				data = p.buckets[r.routes[i][row]].results.readEntry(data)
			}
		}
	}
	r.data, r.starts, all.left = data, starts, all.left-len(starts)
	for i := 0; i < len(all.passes) && all.left == 0; i++ {
		_ = all.shelf.check(usedUp(all.passes[i].buckets))
	}
	return len(starts)
}

// Seek points Row at one of the block's rows. Its strings last until the block is committed.
func (r *RowReader) Seek(row int) { r.Row.Reset(r.data[r.starts[row]:]) }

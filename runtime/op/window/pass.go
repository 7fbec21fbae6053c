package window

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Pass is a way through the groups of a window: the [engine.Target] of one phase, and the [engine.Source] of a later
// one. It gives all the rows of a group to one worker, one after another. The groups come in no certain order.
type Pass struct {
	exchange.Port

	rows     *Rows
	backward bool
	seed     maphash.Seed

	turnstile engine.Turnstile
	buckets   []bucket
	// route has a byte for each row, which is the index of its bucket.
	route tape

	// queue has the buckets, the largest first. The counters say how many have been taken, and how many blocks.
	queue         []*bucket
	taken, blocks atomic.Int64
	readers       map[*engine.Block]*Reader
	count         int
	// A bucket of up to wholeBytes is sorted as it is. Booked is the memory for that.
	wholeBytes int
	booked     int64
	helpers    sync.WaitGroup
}

const (
	mostBuckets    = 256
	mostWholeBytes = 2 << 20
	// sortingFactor is about how many times its size a bucket takes while it is sorted, and its results wait.
	sortingFactor = 8
)

// Forward returns a pass that takes the rows of each group in order. Ties keep theirs.
func Forward(rows *Rows) *Pass {
	limit := rows.run.Pool.Limit()
	p := &Pass{
		rows: rows, seed: maphash.MakeSeed(), route: tape{shelf: &rows.shelf}, readers: map[*engine.Block]*Reader{},
		wholeBytes: int(min(max(limit/int64(4*sortingFactor*rows.run.Threads), 2*firstStride), mostWholeBytes)),
	}
	buckets := min(max(limit/int64(chunkShare*rows.shelf.chunkBytes), 2), mostBuckets)
	p.buckets = newBuckets(&rows.shelf, 1<<(bits.Len64(uint64(buckets))-1))
	rows.passes = append(rows.passes, p)
	return p
}

// Backward returns a pass that takes them in just the opposite order.
func Backward(rows *Rows) *Pass {
	p := Forward(rows)
	p.backward = true
	return p
}

// Open implements [engine.Target].
func (p *Pass) Open() error { return nil }

// Finish implements [engine.Target].
func (p *Pass) Finish() error { return nil }

// Writer takes a worker's rows. For each, the loop adds the fields of the group to Key and calls EndGroup. It then adds
// those of the order to Key and the arguments to Row, and calls End.
type Writer struct {
	Key record.KeyEncoder
	Row record.Encoder

	pass *Pass
	// The keys and the arguments lie back to back, until the block is committed.
	edges            []edge
	groupEnd, keyEnd int
	records          runs.Records
	route            []byte
}

// edge says where a row's group, its whole key and its arguments end.
type edge struct{ group, key, row int }

// Writer returns a worker's handle for adding rows.
func (p *Pass) Writer(b *engine.Block) *Writer {
	w := &Writer{pass: p}
	b.OnReset(w.reset)
	keep := func() error {
		w.encode()
		b.Enter(&p.turnstile)
		defer b.Leave(&p.turnstile)
		return w.deal()
	}
	p.OnCommit(b, p.rows.step, keep, func() exchange.Records {
		w.encode()
		return w.records.Each
	})
	return w
}

func (w *Writer) reset() {
	w.Key.Reset()
	w.Row.Reset()
	w.records.Reset()
	w.edges, w.keyEnd, w.route = w.edges[:0], 0, w.route[:0]
}

// EndGroup says that the key so far tells the row's group.
func (w *Writer) EndGroup() {
	w.groupEnd = len(w.Key.Bytes())
	w.Row.Int(int64(w.groupEnd-w.keyEnd), false)
}

// End adds the row.
func (w *Writer) End() {
	w.keyEnd = len(w.Key.Bytes())
	e := engine.Extend(&w.edges)
	e.group, e.key, e.row = w.groupEnd, w.keyEnd, len(w.Row.Bytes())
}

func (w *Writer) encode() {
	keys, rows := w.Key.Bytes(), w.Row.Bytes()
	var last edge
	for _, e := range w.edges {
		w.add(keys[last.key:e.key], e.group-last.key, rows[last.row:e.row])
		last = e
	}
}

// add makes a record, and chooses its bucket by the first so many bytes of its key.
func (w *Writer) add(key []byte, group int, value []byte) {
	w.route = append(w.route, byte(maphash.Bytes(w.pass.seed, key[:group]))&byte(len(w.pass.buckets)-1))
	w.records.Add(key, value)
}

// deal adds the records to their buckets.
func (w *Writer) deal() error {
	p, rest := w.pass, w.records.Bytes()
	for _, to := range w.route {
		key, size := runs.Peek(rest)
		p.buckets[to].add(rest[:size], key)
		rest = rest[size:]
	}
	p.route.write(w.route)
	p.count += len(w.route)
	return p.rows.shelf.check(nil)
}

// Receive implements [exchange.Shipper].
func (p *Pass) Receive(in exchange.Inbox) error {
	w := &Writer{pass: p}
	var row record.Decoder
	err := in.Each(func(key, value []byte) error {
		row.Reset(value[:len(value):len(value)])
		group, _ := row.Int()
		if w.add(key, int(group), value); w.records.Size() < blockBytes {
			return nil
		}
		defer w.reset()
		return w.deal()
	})
	return cmp.Or(err, w.deal())
}

// Start implements [engine.Source].
func (p *Pass) Start() error {
	for i := range p.buckets {
		if b := &p.buckets[i]; b.count > 0 {
			p.queue = append(p.queue, b)
		}
	}
	slices.SortFunc(p.queue, func(x, y *bucket) int { return y.size - x.size })
	p.rows.run.SetInputSize(int64(p.count))
	if len(p.queue) > 0 {
		p.booked = int64(p.rows.run.Threads * sortingFactor * min(p.queue[0].size, p.wholeBytes))
		p.rows.run.Pool.Force(p.booked)
	}
	return nil
}

// Stop implements [engine.Source].
func (p *Pass) Stop() {
	p.helpers.Wait()
	for _, r := range p.readers {
		if sorter := r.results.sorter; sorter != nil { // the phase has ended early
			sorter.Close()
		}
	}
	p.rows.run.Pool.Release(p.booked)
	p.queue, p.readers = nil, nil
}

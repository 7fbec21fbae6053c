package window

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Reader gives a worker the rows of one bucket after another. Its loop must take each row once, and give it a result.
type Reader struct {
	// Row has the arguments. First is set for the first row of a group.
	Row   record.Decoder
	First bool

	pass    *Pass
	block   *engine.Block
	results Results
	// group is the current one's part of the key, unless begun is false.
	group []byte
	begun bool

	// tasks is a stack of the work that is left on a bucket of the pass.
	tasks []task
	// The block is the first of the turns of the batch. If that has only some records of its bucket, streamed is set.
	batch    *batch
	turns    []uint64
	streamed *bucket
	scanner  scanner
	// inTurn counts from 0, and idle has the batches that are not in use.
	inTurn []uint64
	idle   []*batch
}

// task is a bucket to work through, unless it has a split to join. It has a batch if a helper is sorting it.
type task struct {
	bucket *bucket
	split  *split
	batch  *batch
}

// batch is some records in memory.
type batch struct {
	data    []byte
	records runs.Range
	// turns has the index of each record as it is to come, in the lower half of an entry.
	turns []uint64
	// sorted takes a token from a helper.
	sorted chan struct{}
}

func (t *batch) sort(b *bucket, backward bool) {
	t.data = b.records.read(slices.Grow(t.data[:0], b.size), b.size)
	b.records.advance() // which gives back the last chunk
	if t.turns = nil; b.records.shelf.check(nil) != nil {
		return
	}
	if t.turns = t.records.Order(runs.Counted(t.data, b.count)); backward {
		slices.Reverse(t.turns)
	}
}

// Attach returns a worker's handle for reading the rows.
func (p *Pass) Attach(b *engine.Block) *Reader {
	r := &Reader{pass: p, block: b, results: Results{run: b.Run()}}
	r.batch, p.readers[b] = r.newBatch(), r
	b.ReadFrom(func() bool {
		more, err := r.next()
		if err != nil {
			b.Abandon(p.rows.step, err)
		}
		return more
	})
	return r
}

// Seek moves to the next row of the block.
func (r *Reader) Seek(row int) {
	const fetchedRows = 64
	if row%fetchedRows == 0 && r.streamed == nil {
		r.batch.records.Fetch(r.turns[row:min(row+fetchedRows, len(r.turns))])
	}
	key, value := r.batch.records.At(int(uint32(r.turns[row])))
	r.Row.Reset(value)
	group, _ := r.Row.Int()
	r.First = !r.begun || !bytes.Equal(key[:group], r.group)
	if r.First {
		r.group, r.begun = append(r.group[:0], key[:group]...), true
	}
}

func (r *Reader) next() (more bool, err error) {
	p, b := r.pass, r.block
	r.turns, more = r.turns[b.Rows:], true
	err = r.results.settle()
	for len(r.turns) == 0 && more && err == nil {
		more, err = r.advance()
		err = cmp.Or(p.rows.shelf.check(nil), err, p.rows.run.Context.Err())
	}
	if !more || err != nil {
		return false, err
	}
	// Only now does the block take a number, so that nobody waits for its bucket to be sorted.
	b.Number, b.Rows = p.blocks.Add(1)-1, min(len(r.turns), b.Run().RowSetSize)
	b.Bytes = int64(b.Rows)
	return true, nil
}

// partBytes is the size of a part that stays in a core's cache while it is sorted.
const partBytes = 128 << 10

// advance does the next piece of work, which may give some turns. It reports whether there was any.
func (r *Reader) advance() (more bool, err error) {
	p := r.pass
	if r.streamed != nil {
		r.stream()
		return true, nil
	}
	if err := r.results.putBack(); err != nil {
		return false, err
	}
	if len(r.tasks) == 0 {
		taken := int(p.taken.Add(1))
		if taken > len(p.queue) {
			return false, nil
		}
		r.tasks = append(r.tasks, task{bucket: p.queue[taken-1]})
	}
	t := r.tasks[len(r.tasks)-1]
	r.tasks = r.tasks[:len(r.tasks)-1]
	switch b := t.bucket; {
	case t.split != nil:
		return true, t.split.join(b)
	case p.streams(b):
		r.streamed = b
		r.results.start(b, nil)
	case p.splits(b):
		r.split(b)
	default:
		r.sort(t)
	}
	return true, nil
}

// streams reports whether a bucket is in order as it is.
func (p *Pass) streams(b *bucket) bool { return !b.unsorted && !p.backward }

func (p *Pass) splits(b *bucket) bool { return b.size > p.wholeBytes && len(b.marks) > 1 }

func (r *Reader) stream() {
	records := &r.batch.records
	records.Show(r.scanner.next(r.streamed))
	for len(r.inTurn) < records.Len() {
		r.inTurn = append(r.inTurn, uint64(len(r.inTurn)))
	}
	if r.turns = r.inTurn[:records.Len()]; len(r.turns) == 0 {
		r.streamed = nil
	}
}

// leastParts is the number of parts that a reader can have open, however little memory there is.
const leastParts = 8

func (r *Reader) split(b *bucket) {
	p := r.pass
	most := max(len(p.buckets)/p.rows.run.Threads, leastParts)
	if p.wholeBytes == mostWholeBytes { // which says that there is room
		most = mostBuckets
	}
	s := b.split(min(1+b.size/min(partBytes, p.wholeBytes/2), most), p.wholeBytes, &r.scanner)
	r.tasks = append(r.tasks, task{bucket: b, split: s})
	first := len(r.tasks)
	for i := range s.parts {
		r.tasks = append(r.tasks, task{bucket: &s.parts[i]})
	}
	if !p.backward {
		slices.Reverse(r.tasks[first:])
	}
}

func (r *Reader) sort(t task) {
	r.askForHelp()
	if t.batch == nil {
		r.batch.sort(t.bucket, r.pass.backward)
	} else {
		<-t.batch.sorted
		r.idle, r.batch = append(r.idle, r.batch), t.batch
	}
	r.turns = r.batch.turns
	r.results.start(t.bucket, r.turns)
}

// mostHelpers is enough to keep up with the loop of a reader.
const mostHelpers = 3

// askForHelp has the next parts sorted ahead, on the threads of workers that have found no more buckets.
func (r *Reader) askForHelp() {
	p := r.pass
	ended := max(int(p.taken.Load())-len(p.queue), 0)
	helpers := min(ended/(p.rows.run.Threads-ended), mostHelpers)
	for i := max(len(r.tasks)-helpers, 0); i < len(r.tasks); i++ {
		t := &r.tasks[i]
		if t.split != nil || t.batch != nil || p.streams(t.bucket) || p.splits(t.bucket) {
			continue
		}
		b, batch := t.bucket, r.newBatch()
		t.batch = batch
		p.helpers.Go(func() {
			defer func() { batch.sorted <- struct{}{} }()
			defer p.rows.run.EndOnPanic()
			batch.sort(b, p.backward)
		})
	}
}

func (r *Reader) newBatch() *batch {
	if last := len(r.idle) - 1; last >= 0 {
		t := r.idle[last]
		r.idle = r.idle[:last]
		return t
	}
	return &batch{sorted: make(chan struct{}, 1)}
}

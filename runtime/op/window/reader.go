package window

import (
	"bytes"
	"encoding/binary"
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
	bucket  *bucket
	results Results
	// group is the current one's part of the key, unless begun is false.
	group []byte
	begun bool

	// The records are read a range at a time. Turns has the index in the range of each that is still to come, in its
	// lower half. The block is the first of those.
	keyRange runs.Range
	turns    []uint64
	spare    []uint64
	// refill makes the next range of the bucket. It is nil if there is none.
	refill func() error
	// data holds bytes of the bucket, and done says how many at its start have been used.
	data []byte
	done int

	booked int64
	sorter *runs.Sorter
}

// Attach returns a worker's handle for reading the rows.
func (p *Pass) Attach(b *engine.Block) *Reader {
	r := &Reader{pass: p, block: b, results: Results{run: b.Run()}}
	p.readers[b] = r
	b.ReadFrom(func() bool {
		more, err := r.next()
		if err := p.rows.shelf.check(err); err != nil {
			b.Abandon(p.rows.step, err)
		}
		return more
	})
	return r
}

// Seek moves to the next row of the block.
func (r *Reader) Seek(row int) {
	key, value := r.keyRange.At(int(uint32(r.turns[row])))
	r.Row.Reset(value)
	group, _ := r.Row.Int()
	r.First = !r.begun || !bytes.Equal(key[:group], r.group)
	if r.First {
		r.group, r.begun = append(r.group[:0], key[:group]...), true
	}
}

func (r *Reader) next() (more bool, err error) {
	p, b := r.pass, r.block
	r.turns = r.turns[b.Rows:]
	if err := r.results.settle(); err != nil {
		return false, err
	}
	for len(r.turns) == 0 && err == nil {
		if r.refill != nil {
			err = r.refill()
			continue
		}
		if err := r.endBucket(); err != nil {
			return false, err
		}
		taken := int(p.taken.Add(1))
		if taken > len(p.queue) {
			return false, nil
		}
		if more, err = r.start(p.queue[taken-1]); !more {
			return false, err
		}
	}
	// Only now does the block take a number, so that nobody waits for its bucket to be sorted.
	b.Number, b.Rows = p.blocks.Add(1)-1, min(len(r.turns), b.Run().RowSetSize)
	b.Bytes = int64(b.Rows)
	return true, err
}

const (
	// mostArranged is the number of records past which a sorter is quicker, since it keeps within the cache.
	mostArranged      = 256 << 10
	mostArrangedBytes = 1 << 30
	// arrangingBytes is what a record needs beside itself to be sorted in memory, and its result to be put back.
	arrangingBytes = 64
	// resultBytes is what the results of a row may take beyond the size of its record.
	resultBytes = 32
)

// start begins on a bucket, and reports whether the phase goes on.
func (r *Reader) start(b *bucket) (goOn bool, err error) {
	p, size := r.pass, b.records.size()
	r.bucket, r.data, r.done = b, r.data[:0], 0
	if !b.unsorted && !p.backward {
		r.results.start(b, 0)
		r.refill = r.stream
		return true, nil
	}
	room := size + b.count*resultBytes
	if b.count <= mostArranged && size <= mostArrangedBytes && r.book(int64(size+room+b.count*arrangingBytes)) {
		r.data = b.records.read(slices.Grow(r.data, size), size)
		r.turns = r.keyRange.Order(runs.Counted(r.data, b.count))
		if p.backward {
			slices.Reverse(r.turns)
		}
		r.results.start(b, room)
		for _, turn := range r.turns {
			r.results.indexes = append(r.results.indexes, uint64(uint32(turn)))
		}
		return true, nil
	}
	select {
	case p.sorting <- struct{}{}:
	case <-r.block.Halted():
		return false, nil
	}
	r.results.start(b, 0)
	return true, r.sort()
}

// book reports whether the reader can have so much memory, which it then keeps.
func (r *Reader) book(bytes int64) bool {
	if bytes > r.booked && !r.pass.space.Reserve(bytes-r.booked) {
		return false
	}
	r.booked = max(r.booked, bytes)
	return true
}

// take returns the next few records of the bucket, or none at its end.
func (r *Reader) take() (records runs.Records) {
	r.data, r.done = r.data[:copy(r.data, r.data[r.done:])], 0
	for before := -1; records.Size() == 0 && len(r.data) > before; {
		before = len(r.data)
		r.data = r.bucket.records.read(r.data, max(before, 2*r.pass.rows.shelf.chunkBytes))
		records = runs.Whole(r.data)
	}
	r.done = records.Size()
	return records
}

// inTurn makes the records of the range come as they lie.
func (r *Reader) inTurn() {
	for len(r.spare) < r.keyRange.Len() {
		r.spare = append(r.spare, uint64(len(r.spare)))
	}
	if r.turns = r.spare[:r.keyRange.Len()]; len(r.turns) == 0 {
		r.refill = nil
	}
}

// stream serves a bucket that is in order as it is.
func (r *Reader) stream() error {
	r.keyRange.Show(r.take())
	r.inTurn()
	return nil
}

// sort serves a large bucket. The index of each record ends its key, and a backward pass inverts all of that.
func (r *Reader) sort() error {
	r.sorter = runs.NewSorter(r.pass.rows.run)
	var numbered runs.Records
	var key []byte
	var index uint64
	for records := r.take(); records.Size() > 0; records = r.take() {
		numbered.Reset()
		_ = records.Each(func(own, value []byte) error { // it cannot fail
			key = binary.BigEndian.AppendUint64(append(key[:0], own...), index)
			if index++; r.pass.backward {
				for i := range key {
					key[i] = ^key[i]
				}
			}
			numbered.Add(key, value)
			return nil
		})
		if err := r.sorter.AddAll(&numbered); err != nil {
			return err
		}
	}
	sorted, err := r.sorter.Finish()
	r.refill = func() error { return r.merge(sorted) }
	return err
}

func (r *Reader) merge(sorted *runs.Merger) error {
	if _, err := sorted.Next(&r.keyRange); err != nil {
		return err
	}
	r.inTurn()
	for i := range r.keyRange.Len() {
		key, _ := r.keyRange.At(i)
		index := binary.BigEndian.Uint64(key[len(key)-8:])
		if r.pass.backward {
			index = ^index
		}
		r.results.indexes = append(r.results.indexes, index)
	}
	return nil
}

func (r *Reader) endBucket() error {
	if r.bucket == nil {
		return nil
	}
	r.bucket, r.begun = nil, false
	if r.sorter != nil {
		r.sorter.Close()
		r.sorter = nil
		defer func() { <-r.pass.sorting }()
	}
	return r.results.putBack()
}

// closeSorters serves a phase that has ended early.
func (r *Reader) closeSorters() {
	for _, sorter := range []*runs.Sorter{r.sorter, r.results.sorter} {
		if sorter != nil {
			sorter.Close()
		}
	}
}

package window

import (
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Inlet is the [engine.Target] for the results of a pass.
type Inlet struct{ pass *Pass }

// Results returns the target for the results of one of the passes. Only the phase that reads the pass can fill it.
func (*Rows) Results(p *Pass) Inlet { return Inlet{p} }

// Open implements [engine.Target].
func (Inlet) Open() error { return nil }

// Finish implements [engine.Target].
func (Inlet) Finish() error { return nil }

// Writer returns a worker's handle for adding results.
func (in Inlet) Writer(b *engine.Block) *Results { return &in.pass.readers[b].results }

// Results takes those of a worker's bucket. For each row, the loop fills Row and calls End.
type Results struct {
	// Row holds all the results that wait, and ends says where each ends.
	Row  record.Encoder
	ends []int

	run    *engine.Run
	bucket *bucket
	// indexes has the index in the bucket of each result that waits, and of those to come. It is empty if they are in
	// order.
	indexes []uint64
	// room is the most bytes that may wait. If there are more, all go through the sorter.
	room    int
	sorter  *runs.Sorter
	records runs.Records
	turns   []uint32
}

// End adds the result.
func (r *Results) End() { r.ends = append(r.ends, len(r.Row.Bytes())) }

func (r *Results) start(b *bucket, room int) { r.bucket, r.room, r.indexes = b, room, r.indexes[:0] }

func (r *Results) at(i int) []byte {
	start := 0
	if i > 0 {
		start = r.ends[i-1]
	}
	return r.Row.Bytes()[start:r.ends[i]]
}

func (r *Results) reset() {
	r.Row.Reset()
	r.ends = r.ends[:0]
}

// settle follows each block, and passes on the results that need not wait or cannot.
func (r *Results) settle() error {
	switch {
	case len(r.indexes) == 0:
		for i := range r.ends {
			r.bucket.results.writeEntry(r.at(i))
		}
	case r.sorter == nil && r.room > 0 && len(r.Row.Bytes()) <= r.room:
		return nil
	default:
		if err := r.sort(); err != nil {
			return err
		}
	}
	r.reset()
	return nil
}

func (r *Results) sort() error {
	if r.sorter == nil {
		r.sorter = runs.NewSorter(r.run)
	}
	var key [8]byte
	for i := range r.ends {
		binary.BigEndian.PutUint64(key[:], r.indexes[i])
		if r.records.Add(key[:], r.at(i)); r.records.Size() < flushBytes && i < len(r.ends)-1 {
			continue
		}
		if err := r.sorter.AddAll(&r.records); err != nil {
			return err
		}
		r.records.Reset()
	}
	r.indexes = slices.Delete(r.indexes, 0, len(r.ends))
	return nil
}

// flushBytes is how much goes to the sorter at once.
const flushBytes = 16 << 10

// putBack ends the bucket, and writes the rest of its results in the order of its rows.
func (r *Results) putBack() error {
	results := &r.bucket.results
	if r.sorter == nil && len(r.indexes) != len(r.ends) {
		return errMiscounted
	}
	if r.sorter == nil {
		r.turns = slices.Grow(r.turns[:0], len(r.ends))[:len(r.ends)]
		for turn, index := range r.indexes {
			r.turns[index] = uint32(turn)
		}
		for _, turn := range r.turns {
			results.writeEntry(r.at(int(turn)))
		}
		r.reset()
		return nil
	}
	sorter := r.sorter
	defer sorter.Close()
	r.sorter = nil
	sorted, err := sorter.Finish()
	if err != nil {
		return err
	}
	return sorted.Each(func(_, result []byte) error {
		results.writeEntry(result)
		return nil
	})
}

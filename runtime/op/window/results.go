package window

import (
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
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
	rowList

	run    *engine.Run
	bucket *bucket
	// turns has the index in the bucket of each result that waits, and of those to come, in the lower half of an entry.
	// It is empty if they are in order.
	turns []uint64
	// places is the other way round.
	places []uint32
	// Results that are much larger than their records go through a sorter.
	sorter  *runs.Sorter
	records runs.Records
}

func (r *Results) start(b *bucket, turns []uint64) { r.bucket, r.turns = b, turns }

// resultBytes is what the results of a row may take, beside twice the size of its record.
const resultBytes = 64

// settle follows each block, and passes on the results that need not wait or cannot.
func (r *Results) settle() error {
	switch {
	case len(r.turns) == 0:
		for i := range r.ends {
			r.bucket.results.writeEntry(r.at(i))
		}
	case r.sorter == nil && len(r.Row.Bytes()) <= 2*r.bucket.size+resultBytes*r.bucket.count:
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
	var key [4]byte
	for i := range r.ends {
		binary.BigEndian.PutUint32(key[:], uint32(r.turns[i]))
		if r.records.Add(key[:], r.at(i)); r.records.Size() < flushBytes && i < len(r.ends)-1 {
			continue
		}
		if err := r.sorter.AddAll(&r.records); err != nil {
			return err
		}
		r.records.Reset()
	}
	r.turns = r.turns[len(r.ends):]
	return nil
}

// flushBytes is how much goes to the sorter at once.
const flushBytes = 16 << 10

// putBack ends the bucket, and writes the rest of its results in the order of its rows.
func (r *Results) putBack() error {
	if r.bucket == nil {
		return nil
	}
	results, turns := &r.bucket.results, r.turns
	r.bucket, r.turns = nil, nil
	if len(turns) != len(r.ends) {
		return errMiscounted
	}
	if r.sorter == nil {
		r.places = slices.Grow(r.places[:0], len(turns))[:len(turns)]
		for place, turn := range turns {
			r.places[uint32(turn)] = uint32(place)
		}
		for _, place := range r.places {
			results.writeEntry(r.at(int(place)))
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

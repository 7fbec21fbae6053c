package runs

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// Feed deals the records of a merger to the workers of a phase, as blocks.
type Feed struct {
	mu     sync.Mutex
	merger *Merger
	number int64
	err    error
}

// Start readies the feed, before any worker runs.
func (f *Feed) Start(merger *Merger) {
	f.merger = merger
	merger.run.SetInputSize(merger.Records)
}

// Share is a worker's batch. It makes one block, or several in a row if it has too many records.
type Share struct {
	feed  *Feed
	block *engine.Block
	step  int
	batch Batch
	// The block is the records from first to end.
	first, end int
}

// Attach makes the feed the source of a worker's block.
func (f *Feed) Attach(b *engine.Block, step int) *Share {
	s := &Share{feed: f, block: b, step: step}
	b.ReadFrom(s.next)
	return s
}

// At returns the record of one of the block's rows.
func (s *Share) At(row int) (key, value []byte) { return s.batch.At(s.first + row) }

func (s *Share) next() bool {
	b, most := s.block, s.block.Run().RowSetSize
	if s.end < s.batch.count {
		b.Number++
	} else {
		var err error
		if b.Number, err = s.feed.take(&s.batch, most); err != nil {
			b.Abandon(s.step, err)
		}
		if s.end = 0; s.batch.count == 0 {
			return false
		}
		s.batch.arrange()
	}
	s.first, s.end = s.end, s.end+min(most, s.batch.count-s.end)
	b.Rows = s.end - s.first
	b.Bytes = int64(b.Rows)
	return true
}

// take fills a batch, and returns the first of the numbers that it sets aside for the batch's blocks.
func (f *Feed) take(batch *Batch, blockRows int) (number int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		// A batch can overshoot, and had better still fit one block.
		f.err = f.merger.fill(batch, min(blockRows-blockRows/4, batchRecords))
	}
	number = f.number
	if batch.count > 0 {
		f.number += int64((batch.count-1)/blockRows + 1)
	}
	return number, f.err
}

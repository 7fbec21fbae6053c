package runs

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// Feed hands the records of a merger to the workers of a phase, as blocks.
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

// Share is a worker's handle on a [Feed]. Each range makes one block, or several if it has too many records.
type Share struct {
	feed     *Feed
	block    *engine.Block
	step     int
	keyRange Range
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
func (s *Share) At(row int) (key, value []byte) { return s.keyRange.At(s.first + row) }

func (s *Share) next() bool {
	b, most := s.block, s.block.Run().RowSetSize
	if s.end < s.keyRange.count {
		b.Number++
	} else {
		number, err := s.feed.take(&s.keyRange, most)
		b.Number, s.end = number, 0
		if err != nil {
			b.Abandon(s.step, err)
		}
		if s.keyRange.count == 0 {
			return false
		}
		s.keyRange.arrange()
	}
	s.first, s.end = s.end, s.end+min(most, s.keyRange.count-s.end)
	b.Rows = s.end - s.first
	b.Bytes = int64(b.Rows)
	return true
}

// take fills a range, and returns the first of the numbers that it sets aside for the range's blocks.
func (f *Feed) take(keyRange *Range, blockRows int) (number int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		// A range can overshoot, so this asks for less than a block.
		f.err = f.merger.fill(keyRange, min(blockRows-blockRows/4, rangeRecords))
	}
	number = f.number
	if keyRange.count > 0 {
		f.number += int64((keyRange.count-1)/blockRows + 1)
	}
	return number, f.err
}

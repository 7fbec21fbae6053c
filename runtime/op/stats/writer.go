package stats

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Writer takes a worker's rows. For each, the loop adds a key to Keys, and a value to each of Ranked and Distinct.
type Writer struct {
	Keys     hashed.Keys
	Ranked   []Ranked
	Distinct []Distinct

	stats    *Stats
	numberer numberer
	stock    stock
	// overflowed takes what has no room. The other fields serve to find that.
	overflowed   overflowed
	gaps, missed []int
	bytes        []byte
	// fetched only keeps some loads from being left out.
	fetched int64
}

func (s *Stats) newWriter() *Writer {
	w := &Writer{
		Keys: s.scheme.NewKeys(), Ranked: make([]Ranked, len(s.options.Ranked)),
		Distinct: make([]Distinct, s.options.Distinct), stats: s, stock: s.newStock(), overflowed: overflowed{stats: s},
	}
	w.numberer.stats, w.numberer.overflowed, w.numberer.memo = s, &w.overflowed, s.scheme.NewMemo()
	s.writers = append(s.writers, w)
	return w
}

// Writer returns a worker's handle for adding rows.
func (s *Stats) Writer(b *engine.Block) *Writer {
	w := s.newWriter()
	b.OnReset(w.reset)
	b.OnCommit(s.step, func() error {
		w.numberer.numberBlock(&w.Keys, w.Ranked, b.Position(0))
		w.keep()
		return s.overflow.Commit(b, &w.overflowed.records)
	})
	return w
}

func (w *Writer) reset() {
	w.Keys.Reset()
	for i := range w.Ranked {
		w.Ranked[i].reset()
	}
	for i := range w.Distinct {
		w.Distinct[i].entries = w.Distinct[i].entries[:0]
	}
	w.overflowed.records.Reset()
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// keep piles up the values of rows that have been numbered.
func (w *Writer) keep() {
	if w.numberer.highest>>w.stats.pileBits != 0 {
		w.stock.startTagging()
	}
	for i := range w.Ranked {
		w.keepRanked(i)
	}
	for i := range w.Distinct {
		w.keepDistinct(i)
	}
}

func (w *Writer) keepRanked(argument int) {
	r, numbers := &w.Ranked[argument], w.numberer.numbers
	overflow := func(row int, v value.Int128) {
		w.overflowed.add(w.Keys.At(row), item{list: rankedList(argument), ranked: v})
	}
	if piles := w.stock.ranked[argument]; w.numberer.highest > streamedPiles {
		piles = piles[:min(len(piles), int(w.numberer.highest)+1)]
		for i := range piles {
			w.fetched += piles[i].fetch(2 * len(numbers) / len(piles))
		}
	}
	// The rows between those that have no word are piled up a stretch at a time.
	w.gaps = append(append(w.gaps[:0], r.nulls...), len(r.words))
	for _, wide := range r.wides {
		w.gaps = append(w.gaps, wide.row)
		overflow(wide.row, wide.value)
	}
	slices.Sort(w.gaps)
	from := 0
	for _, to := range w.gaps {
		w.missed = w.stock.add(argument, numbers[from:to], r.words[from:to], w.missed[:0])
		for _, i := range w.missed {
			overflow(from+i, value.Widen(r.words[from+i]))
		}
		from = to + 1
	}
}

func (w *Writer) keepDistinct(argument int) {
	rest, piles := w.Distinct[argument].entries, w.stock.distinct[argument]
	for i := range piles {
		w.fetched += piles[i].fetch(len(rest) / len(piles))
	}
	for row, n := range w.numberer.numbers {
		e := firstEntry(rest)
		if rest = rest[len(e):]; e.null() {
			continue
		}
		e.setGroup(n)
		if n == unnumbered || !w.stock.addDistinct(&piles[e.hash(&w.stats.seeds)&uint64(len(piles)-1)], e) {
			w.bytes = e.appendValue(w.bytes[:0])
			w.overflowed.add(w.Keys.At(row), item{list: w.stats.distinctList(argument), distinct: w.bytes})
		}
	}
}

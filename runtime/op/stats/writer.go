package stats

import (
	"encoding/binary"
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

	stats *Stats
	stock *stock
	// tallies and numbers hold what each row adds to its group, and which group that is.
	tallies []tally
	numbers []number
	ids     []int32
	// A pair is a distinct value and the number of its group. Paired has the row of each.
	pairs  hashed.Keys
	pair   []byte
	paired []int
	// missed lists the rows of one argument that have found no room, and overflowed has all those of the block.
	missed     []int
	overflowed overflowed
}

func (s *Stats) newWriter() *Writer {
	w := &Writer{
		Keys: s.scheme.NewKeys(), Ranked: make([]Ranked, len(s.options.Ranked)),
		stats: s, stock: s.newStock(), pairs: s.scheme.NewKeys(), overflowed: overflowed{stats: s},
	}
	for range s.sets {
		w.Distinct = append(w.Distinct, Distinct{s.scheme.NewKeys()})
	}
	s.stocks = append(s.stocks, w.stock)
	return w
}

// Writer returns a worker's handle for adding rows.
func (s *Stats) Writer(b *engine.Block) *Writer {
	w := s.newWriter()
	b.OnReset(w.reset)
	b.OnCommit(s.step, func() error {
		w.count(b.Position(0))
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
		w.Distinct[i].values.Reset()
	}
	w.tallies = w.tallies[:0]
	w.overflowed.records.Reset()
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// count tallies the rows of a block, given the position of the first.
func (w *Writer) count(first int64) {
	w.tallies = resized(w.tallies, w.Keys.Len())
	for row := range w.tallies {
		w.tallies[row] = tally{1, int64(len(w.Ranked)), leadOf(first + int64(row))}
	}
	for i := range w.Ranked {
		for _, row := range w.Ranked[i].nulls {
			w.tallies[row].values--
		}
	}
}

// keep hands the rows over, but for what has no room.
func (w *Writer) keep() {
	w.number()
	for i := range w.Ranked {
		w.keepRanked(i)
	}
	for i := range w.Distinct {
		w.keepDistinct(i)
	}
}

// inSegments lets a function into each segment that has some of the keys. It leaves those that are busy for last.
func inSegments[V any](segments []segment[V], keys *hashed.Keys, do func(int, *hashed.Table[V], []hashed.Ref)) {
	routed, busy := keys.Route(), uint64(0)
	for i, refs := range routed {
		switch s := &segments[i]; {
		case len(refs) == 0:
		case s.mu.TryLock():
			do(i, &s.table, refs)
			s.mu.Unlock()
		default:
			busy |= 1 << i
		}
	}
	for i, refs := range routed {
		if s := &segments[i]; busy>>i&1 != 0 {
			s.mu.Lock()
			do(i, &s.table, refs)
			s.mu.Unlock()
		}
	}
}

// number finds the group of each row, and adds the row to its tally.
func (w *Writer) number() {
	groups := w.stats.groups
	w.numbers, w.missed = resized(w.numbers, w.Keys.Len()), w.missed[:0]
	inSegments(groups, &w.Keys, func(segment int, table *hashed.Table[tally], refs []hashed.Ref) {
		table.Full = table.Full || len(table.Entries) > mostGroups/len(groups)
		w.ids = table.Insert(w.ids[:0], &w.Keys, refs)
		entries, numbers, tallies := table.Entries, w.numbers, w.tallies
		for i, id := range w.ids {
			row := refs[i].Row()
			if id == hashed.Absent {
				numbers[row], w.missed = unnumbered, append(w.missed, row)
				continue
			}
			numbers[row] = number(int(id)*len(groups) + segment)
			entries[id].Value.add(tallies[row])
		}
	})
	for _, row := range w.missed {
		w.overflowed.add(w.Keys.At(row), item{tally: w.tallies[row]})
	}
}

func (w *Writer) keepRanked(argument int) {
	r, list := &w.Ranked[argument], rankedList(argument)
	// The rows between those that have no word are piled up a stretch at a time.
	gaps := r.nulls
	for _, wide := range r.wides {
		gaps = append(gaps, wide.row)
		w.overflowed.add(w.Keys.At(wide.row), item{list: list, ranked: wide.value})
	}
	slices.Sort(gaps)
	from := 0
	for _, to := range append(gaps, len(r.words)) {
		w.missed = w.stock.add(argument, w.numbers[from:to], r.words[from:to], w.missed[:0])
		for _, i := range w.missed {
			w.overflowed.add(w.Keys.At(from+i), item{list: list, ranked: value.Widen(r.words[from+i])})
		}
		from = to + 1
	}
}

// numberBytes is the size of the number that ends a pair.
const numberBytes = 4

func (w *Writer) keepDistinct(argument int) {
	values := &w.Distinct[argument].values
	w.pairs.Reset()
	w.paired, w.missed = w.paired[:0], w.missed[:0]
	for row, n := range w.numbers {
		switch v := values.At(row); {
		case v.Null:
		case n == unnumbered:
			w.missed = append(w.missed, row)
		default:
			w.pair = binary.LittleEndian.AppendUint32(append(w.pair[:0], v.Bytes...), n)
			w.pairs.String(value.View(w.pair), false)
			w.paired = append(w.paired, row)
		}
	}
	inSegments(w.stats.sets[argument], &w.pairs, func(_ int, set *hashed.Table[struct{}], refs []hashed.Ref) {
		w.ids = set.Insert(w.ids[:0], &w.pairs, refs)
		for i, id := range w.ids {
			if id == hashed.Absent {
				w.missed = append(w.missed, w.paired[refs[i].Row()])
			}
		}
	})
	for _, row := range w.missed {
		w.overflowed.add(w.Keys.At(row), item{list: w.stats.distinctList(argument), distinct: values.At(row).Bytes})
	}
}

// cutPair takes an entry of a set apart.
func cutPair(pair hashed.Key) (distinct []byte, group number) {
	end := len(pair.Bytes) - numberBytes
	return pair.Bytes[:end], binary.LittleEndian.Uint32(pair.Bytes[end:])
}

package parquet

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
)

// walker goes through the entries of a hold, one by one. It unpacks a few at a time, however long a slot is.
type walker struct {
	*binding
	pages      []*page
	dictionary *page
	// next is the entry of the first page that follows those that are unpacked.
	next int

	// at is the place of the current entry in the levels.
	repetitions, definitions []int32
	at                       int
	// rank leads to the next value, through the codes if there are any.
	values *pages.Values
	codes  []int32
	rank   int
	memory [3][]int32
}

const walkerEntries = 512

// noEntry stands for both levels of what follows the last entry.
var noEntry = []int32{-1}

// endless is a repetition level that no entry is above.
const endless = math.MaxInt32

func (w *walker) start(h *hold) {
	w.binding, w.pages, w.dictionary, w.next = h.binding, h.pages, h.dictionary, h.first
	w.unpack()
}

func (w *walker) unpack() {
	if w.at = 0; w.next == w.pages[0].Count {
		if len(w.pages) == 1 {
			w.repetitions, w.definitions = noEntry, noEntry
			return
		}
		w.pages, w.next = w.pages[1:], 0
	}
	p, from := w.pages[0], w.next
	w.next = min(from+walkerEntries, p.Count)
	w.repetitions = p.Repetitions.Unpack(&w.memory[0], from, w.next)
	w.definitions = p.Definitions.Unpack(&w.memory[1], from, w.next)
	w.values, w.codes, w.rank = &p.Values, nil, p.Present.Rank(from)
	if p.Codes.Any() {
		w.codes, w.rank = p.Codes.Unpack(&w.memory[2], w.rank, p.Present.Rank(w.next)), 0
	}
	if p.Reach > 0 {
		w.values = &w.dictionary.Values
	}
}

func (w *walker) repetition() int { return int(w.repetitions[w.at]) }
func (w *walker) definition() int { return int(w.definitions[w.at]) }

// index returns that of the current entry's value among the values. The entry must have one.
func (w *walker) index() uint {
	if w.codes != nil {
		return uint(w.codes[w.rank])
	}
	return uint(w.rank)
}

// advance moves to the next entry.
func (w *walker) advance() {
	if w.definition() == w.Depth() {
		w.rank++
	}
	if w.at++; w.at == len(w.repetitions) {
		w.unpack()
	}
}

package join

import (
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// The bounds of a block of the result, whatever the row set size.
const (
	mostBlockPairs = 8192
	mostBlockBytes = 512 << 10
)

// hashJoin holds the right side in memory, and streams the left past it.
type hashJoin struct {
	space *spill.Space
	table hashed.Table[chain]
	// rows starts with a blank, so that 0 ends a chain and each row starts where the one before ends.
	rows []rightRow
	data []byte

	keys hashed.Keys
	ids  []int32

	left    *runs.Merger
	current runs.Range
	// chains holds the matches of each row of the range. At is the current row, and next its next match.
	chains   []chain
	at, next int
	// checked counts the right rows that have been checked for having no match.
	checked int
}

// chain gives the first and the last right row of a key, and how many it has.
type chain struct{ first, last, length int }

type rightRow struct {
	end, next int
	matched   bool
}

// pairBlock is a worker's block of the result.
type pairBlock struct {
	pairs []pair
	// lefts holds copies of the left rows.
	lefts    []byte
	leftRows int64
}

// newHashJoin returns nil if the right side does not fit in memory.
func newHashJoin(j *Join) (*hashJoin, error) {
	h := &hashJoin{space: spill.New(j.run, j.run.Pool.Limit()), keys: j.scheme.NewKeys()}
	h.table = hashed.NewTable[chain](j.scheme, h.space)
	if fits, err := h.build(j.right.Read()); !fits {
		h.space.Close()
		return nil, err
	}
	j.right.Free()
	h.left = j.left.Read()
	return h, nil
}

func (h *hashJoin) build(right *runs.Merger) (fits bool, err error) {
	rows, fits := spill.TryMake[rightRow](h.space, int(right.Records)+1)
	if !fits {
		return false, nil
	}
	data, fits := spill.TryMake[byte](h.space, int(right.Bytes))
	if !fits {
		return false, nil
	}
	h.rows, h.data = rows[:1], data[:0]
	for {
		if more, err := right.Next(&h.current); !more {
			return err == nil, err
		}
		h.ids = h.table.Insert(h.ids[:0], &h.keys, h.currentKeys())
		if h.table.Full {
			return false, nil
		}
		ids := h.ids
		for i := range h.current.Len() {
			key, row := h.current.At(i)
			h.data = append(h.data, row...)
			h.rows = append(h.rows, rightRow{end: len(h.data)})
			if len(key) > 0 {
				h.link(&h.table.Entries[ids[0]].Value, len(h.rows)-1)
				ids = ids[1:]
			}
		}
	}
}

func (h *hashJoin) link(c *chain, row int) {
	if c.first == 0 {
		c.first = row
	} else {
		h.rows[c.last].next = row
	}
	c.last = row
	c.length++
}

// currentKeys returns the keys of the range's rows that can match.
func (h *hashJoin) currentKeys() []hashed.Ref {
	h.keys.Reset()
	for i := range h.current.Len() {
		if stored, _ := h.current.At(i); len(stored) > 0 {
			key, _ := hashed.CutKey(stored)
			h.keys.Add(key)
		}
	}
	return h.keys.Route()[0]
}

// probe reads the next range of left rows, and finds their matches.
func (h *hashJoin) probe() (more bool, err error) {
	h.chains, h.at = h.chains[:0], 0
	if more, err := h.left.Next(&h.current); !more {
		return false, err
	}
	h.ids = h.table.Find(h.ids[:0], &h.keys, h.currentKeys())
	ids := h.ids
	for i := range h.current.Len() {
		var matches chain
		if key, _ := h.current.At(i); len(key) > 0 {
			if ids[0] != hashed.Absent {
				matches = h.table.Entries[ids[0]].Value
			}
			ids = ids[1:]
		}
		h.chains = append(h.chains, matches)
	}
	return true, nil
}

// fill gives a block the next pairs, and none at the end.
func (h *hashJoin) fill(b *pairBlock, most int) error {
	b.pairs, b.lefts, b.leftRows = b.pairs[:0], b.lefts[:0], 0
	if h.at == len(h.chains) {
		if more, err := h.probe(); !more {
			h.fillUnmatched(b, most)
			return err
		}
	}
	var left []byte
	for size := 0; h.at < len(h.chains) && len(b.pairs) < most && size < mostBlockBytes; {
		p := pair{flags: hasLeft}
		if h.next == 0 || len(b.pairs) == 0 {
			_, row := h.current.At(h.at)
			b.lefts = append(b.lefts, row...)
			left = b.lefts[len(b.lefts)-len(row):]
		}
		p.left = left
		if h.next == 0 {
			p.flags |= firstOfLeft
			h.next, p.matches = h.chains[h.at].first, int64(h.chains[h.at].length)
		}
		if h.next != 0 {
			match := &h.rows[h.next]
			p.flags |= hasRight
			if !match.matched {
				p.flags |= firstOfRight
			}
			p.right, match.matched, h.next = h.right(h.next), true, match.next
		}
		if h.next == 0 {
			h.at++
			b.leftRows++
		}
		b.pairs, size = append(b.pairs, p), size+len(p.left)+len(p.right)
	}
	return nil
}

// fillUnmatched gives a block the next right rows that have no match.
func (h *hashJoin) fillUnmatched(b *pairBlock, most int) {
	for size := 0; h.checked+1 < len(h.rows) && len(b.pairs) < most && size < mostBlockBytes; {
		h.checked++
		if !h.rows[h.checked].matched {
			right := h.right(h.checked)
			b.pairs, size = append(b.pairs, pair{flags: rightAlone, right: right}), size+len(right)
		}
	}
}

func (h *hashJoin) right(row int) []byte { return h.data[h.rows[row-1].end:h.rows[row].end] }

package hashed

// Memo remembers the first few keys that one worker has met, from block to block. It needs no lock, and stays in the
// cache.
type Memo struct {
	// A slot is 0, or the index of a key.
	slots [memoSlots]uint16
	// keys starts with one that no slot leads to.
	keys Keys
}

const (
	memoSlots = 1 << 15
	// MostMemoised bounds the indexes of a memo's keys.
	MostMemoised = 1 << 12
	// mostMemoBytes bounds the long keys.
	mostMemoBytes = 256 << 10
)

// NewMemo returns an empty memo.
func (s *Scheme) NewMemo() *Memo { return &Memo{keys: Keys{scheme: s, cells: make([]Cell, 1)}} }

// slot returns the one that has a key, or else the free one that would.
func (m *Memo) slot(key *Cell, keys *Keys) *uint16 {
	for at := keys.scheme.Hash(key); ; at++ {
		slot := &m.slots[at%memoSlots]
		have := &m.keys.cells[*slot]
		if *slot == 0 || key[mostInline] != longMark && *have == *key ||
			key[mostInline] == longMark && sameLong(have, m.keys.long, key, keys.long) {
			return slot
		}
	}
}

// Find gives the index of each key, or 0 for one that the memo lacks.
func (m *Memo) Find(indexes []uint16, keys *Keys) {
	for row := 0; ; row++ {
		if row += m.findAtOnce(indexes[row:], keys.cells[row:]); row == len(keys.cells) {
			return
		}
		indexes[row] = *m.slot(&keys.cells[row], keys)
	}
}

// findAtOnce counts the short keys that it finds in their first slots. It makes no call, so it stays in registers.
func (m *Memo) findAtOnce(indexes []uint16, keys []Cell) int {
	scheme, cells, indexes := m.keys.scheme, m.keys.cells, indexes[:len(keys)]
	for row := range keys {
		low, high := keys[row].words()
		index := m.slots[scheme.mix(low, high)%memoSlots]
		if haveLow, haveHigh := cells[index].words(); haveLow != low || haveHigh != high || high>>56 == longMark {
			return row
		}
		indexes[row] = index
	}
	return len(keys)
}

// Full reports whether the memo takes no more keys.
func (m *Memo) Full() bool {
	return len(m.keys.cells) == MostMemoised || len(m.keys.long) > mostMemoBytes
}

// Add returns the index of a row's key, which it adds unless it has it. The memo must not be full.
func (m *Memo) Add(keys *Keys, row int) int {
	slot := m.slot(&keys.cells[row], keys)
	if *slot == 0 {
		*slot = uint16(len(m.keys.cells))
		m.keys.Add(keys.At(row))
	}
	return int(*slot)
}

// RouteOnly is [Keys.Route] for some of the rows.
func (k *Keys) RouteOnly(rows []int) [][]Ref {
	k.clearRoutes()
	for _, row := range rows {
		k.route(row, k.scheme.Hash(&k.cells[row]))
	}
	return k.segments
}

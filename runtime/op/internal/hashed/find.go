package hashed

import (
	"runtime"
	"slices"
)

// cachedRows is the most rows that are not worth fetching ahead.
const cachedRows = 1 << 13

// guess gives the row that each hash is likely to lead to, 0 if there is none for certain, or -1 if that takes a
// search. It looks at two slots without a branch, and fetches the keys of those rows.
func (r *Rows) guess(hashes []uint64, likely []int32) {
	large := r.count > cachedRows
	if large {
		r.fetchSlots(hashes)
	}
	const unknown = 1<<32 - 1
	for i, hash := range hashes {
		at, start := r.home(hash)
		after := at + 1
		if after == start+r.regionSize {
			after = start
		}
		slot, next, row := r.slots[at], r.slots[after], uint64(unknown)
		if min(next, (next^hash)>>32) == 0 {
			row = next
		}
		if min(slot, (slot^hash)>>32) == 0 {
			row = slot
		}
		likely[i] = int32(row)
	}
	if large {
		r.fetchCells(likely)
	}
}

func (r *Rows) fetchCells(rows []int32) {
	var sum byte
	for _, n := range rows {
		sum += r.rowAt(max(n, 0))[0]
	}
	runtime.KeepAlive(sum)
}

// FetchedRows is few enough that the processor still knows their pages when they are used.
const FetchedRows = 128

// Fetch brings the first FetchedRows of some rows into the cache. Their numbers may be 0.
func (r *Rows) Fetch(rows []int32) {
	if r.count <= cachedRows {
		return
	}
	rows = rows[:min(len(rows), FetchedRows)]
	r.fetchCells(rows)
	if r.long == nil {
		return
	}
	var sum byte
	for _, n := range rows {
		if _, place := r.rowAt(n).words(); place>>56 == longMark {
			sum += r.long[place<<8>>40][uint32(place)]
		}
	}
	runtime.KeepAlive(sum)
}

// FetchMatches is [Rows.Fetch] for what [Rows.Matches] reads.
func (r *Rows) FetchMatches(firsts []int32) {
	if len(r.members) <= cachedRows {
		return
	}
	var sum int32
	for _, n := range firsts {
		sum += r.stretches[n].start
	}
	for _, n := range firsts {
		sum += r.members[r.stretches[n].start]
	}
	runtime.KeepAlive(sum)
}

// Find returns the first row of each key, or 0, in the memory of into. Many goroutines may call it at once.
func (r *Rows) Find(into []int32, keys *Keys) []int32 {
	found := slices.Grow(into[:0], len(keys.cells))[:len(keys.cells)]
	if r.marks != nil {
		for i := range found {
			found[i] = r.firstAt(r.placeOf(&keys.cells[i]))
		}
		return found
	}
	if len(found) == 1 { // which is not worth the setting up of a burst
		key := &keys.cells[0]
		found[0] = int32(*r.slotOf(r.scheme.Hash(key), key, keys.longBytes(key)))
		return found
	}
	return r.findInBursts(found, keys)
}

func (r *Rows) findInBursts(found []int32, keys *Keys) []int32 {
	var room [burst]uint64
	for first := 0; first < len(found); first += burst {
		cells := keys.cells[first:min(first+burst, len(found))]
		hashes, some := room[:len(cells)], found[first:][:len(cells)]
		for i := range cells {
			hashes[i] = r.scheme.Hash(&cells[i])
		}
		r.guess(hashes, some)
		for i := range cells {
			key := &cells[i]
			if some[i] != 0 && (some[i] < 0 || *r.keyAt(some[i]) != *key || key[mostInline] == longMark) {
				some[i] = int32(*r.slotOf(hashes[i], key, keys.longBytes(key)))
			}
		}
	}
	return found
}

// KeepLast reports whether any row has the last of some keys. If none has, it takes the key off the list.
func (r *Rows) KeepLast(keys *Keys) bool {
	last := len(keys.cells) - 1
	key := &keys.cells[last]
	if r.marks != nil {
		if r.placeOf(key) != 0 {
			return true
		}
	} else if *r.slotOf(r.scheme.Hash(key), key, keys.longBytes(key)) != 0 {
		return true
	}
	if _, place := key.words(); key[mostInline] == longMark {
		keys.long = keys.long[:place<<8>>8]
	}
	keys.cells = keys.cells[:last]
	return false
}

func (k *Keys) longBytes(key *Cell) []byte {
	if key[mostInline] != longMark {
		return nil
	}
	return key.bytes(k.long)
}

// Matches takes the ith of the rows that Find has given, and returns all with its key, in order. For 0, that is one 0.
func (r *Rows) Matches(firsts []int32, i int) []int32 {
	if r.members == nil {
		return firsts[i : i+1]
	}
	own := r.stretches[firsts[i]]
	return r.members[own.start:][:own.length]
}

// HasRepeats reports whether any key is there twice.
func (r *Rows) HasRepeats() bool { return r.members != nil }

// MeanMatches returns how many rows a key has on average, rounded up.
func (r *Rows) MeanMatches() int { return max((r.Len()+r.keys-1)/max(r.keys, 1), 1) }

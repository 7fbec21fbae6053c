package hashed

import (
	"runtime"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/fetch"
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

// FetchedRows is how often [Rows.Fetch] is to be called. The processor can wait for about so many misses at once.
const FetchedRows = 16

// Fetch takes the rows that are about to be used in turn, whose numbers may be 0. It asks for those that come after the
// first FetchedRows, so that they arrive while these are used: first the cells, and at the next call what they lead to.
func (r *Rows) Fetch(rows []int32) {
	if r.count <= cachedRows {
		return
	}
	var room [3 * FetchedRows]*byte
	wanted := room[:0]
	for i := 2 * FetchedRows; i < min(3*FetchedRows, len(rows)); i++ {
		wanted = append(wanted, &r.rowAt(rows[i])[0])
	}
	for i := FetchedRows; r.long != nil && i < min(2*FetchedRows, len(rows)); i++ {
		if _, place := r.rowAt(rows[i]).words(); place>>56 == longMark {
			const usualBytes = 32
			data := r.long[place<<8>>40][uint32(place):]
			wanted = append(wanted, &data[0], &data[min(usualBytes, len(data))-1])
		}
	}
	fetch.At(wanted)
}

// FetchMatches brings what [Rows.Matches] reads into the cache.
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
		marks, lowest := r.marks, uint64(r.lowest)
		for i := range keys.cells {
			word, kind := keys.cells[i].words()
			if found[i] = 0; kind>>56 == wordMark {
				found[i] = int32(placeAmong(marks, word-lowest))
			}
		}
		for i := 0; r.firsts != nil && i < len(found); i++ {
			found[i] = r.firsts[found[i]]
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

package hashed

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/fetch"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// index finds the first row of each key of some [Rows]. It is of one of two kinds.
type index struct {
	// next leads from each row to the next with its key, while the index is being built.
	next []int32
	// If any key is there twice, members lists the rows key by key, and the first of each has its stretch of that list.
	members   []int32
	stretches []stretch
	keys      int

	// Keys that are numbers and lie close together, as the keys of most tables do, have a bit each. The rank of that
	// bit among those that are set is the key's place in firsts. If the keys ascend, it is the number of the row.
	marks  []mark
	firsts []int32

	// Other keys have a slot, with half of their hash above the number of their row. Each thread fills one region.
	slots               []uint64
	regions, regionSize uint64
}

type stretch struct{ start, length int32 }

// mark has the bits of 32 numbers, and the count of those that are set before them.
type mark struct{ bits, before uint32 }

const (
	// Keys are close together if they take up one number in mostSparse, or one in mostSparseCached while their marks
	// fit the processor's cache.
	mostSparse       = 64
	mostSparseCached = 1 << 18
	cachedRange      = 1 << 23
	mostRegions      = 8
	leastToShare     = 1 << 15
)

// Index makes the rows ready to be found. With lastFirst, the last row of each key is found, and not the others.
func (r *Rows) Index(lastFirst bool) {
	r.space.Force(-r.booked)
	r.booked = 0
	var repeats bool
	if r.markIfDense() {
		repeats = !r.ascend && r.linkMarked(lastFirst)
	} else {
		repeats = r.hashKeys(lastFirst)
	}
	if r.keys = r.Len(); repeats && !lastFirst {
		r.listMembers()
	}
	spill.Free(r.space, r.next)
	r.next = nil
}

// IndexKeys is Index for rows of which it is only asked whether they have a key.
func (r *Rows) IndexKeys() {
	if !r.markIfDense() {
		r.hashKeys(true)
	}
}

func (r *Rows) markIfDense() bool {
	span := uint64(r.highest - r.lowest)
	if r.IsDense(int64(r.Len())) && (span < mostSparse*uint64(r.count) || span < uint64(r.space.Minimum())) {
		r.markKeys(span)
	}
	return r.HasMarks()
}

// IsDense reports whether the keys are numbers that lie close together, if they are those of so many rows.
func (r *Rows) IsDense(rows int64) bool {
	room := max(mostSparse*(rows+1), min(cachedRange, mostSparseCached*(rows+1)))
	return r.onlyWords && r.lowest <= r.highest && uint64(r.highest-r.lowest) < uint64(room)
}

// listMembers follows no chain, in which each cache miss would wait for the one before.
func (r *Rows) listMembers() {
	next, stretches, members := r.next, spill.Make[stretch](r.space, r.count), spill.Make[int32](r.space, r.count)
	for n := r.count - 1; n > 0; n-- {
		stretches[n].length = 1 + stretches[next[n]].length
	}
	free := int32(1)
	r.keys = 0
	for n := 1; n < r.count; n++ {
		own := &stretches[n]
		if own.start == 0 { // no earlier row has led to it
			own.start, free, r.keys = free, free+own.length, r.keys+1
		}
		members[own.start], stretches[next[n]].start = int32(n), own.start+1
	}
	stretches[0] = stretch{length: 1} // so no row has one match, which is no row
	r.members, r.stretches = members, stretches
}

// nth returns the number of the row that is linked in at a turn. Each goes ahead of those before it.
func (r *Rows) nth(turn int, lastFirst bool) int32 {
	if lastFirst {
		return int32(turn)
	}
	return int32(r.count - turn)
}

func (r *Rows) markKeys(span uint64) {
	marks, lowest := spill.Make[mark](r.space, int(span/32+1)), uint64(r.lowest)
	if r.keyed == 0 && r.ascend {
		r.markSteps(marks)
	} else {
		r.storeKeys()
		for n := int32(1); int(n) < r.count; n++ {
			if word, kind := r.keyAt(n).words(); kind>>56 == wordMark {
				at := word - lowest
				marks[at/32].bits |= 1 << (at % 32)
			}
		}
	}
	r.marks, r.keys = marks, 0
	for i := range marks {
		marks[i].before = uint32(r.keys)
		r.keys += bits.OnesCount32(marks[i].bits)
	}
}

// firstAt returns the first row of the key that has a place.
func (r *Rows) firstAt(place uint32) int32 {
	if r.firsts == nil {
		return int32(place)
	}
	return r.firsts[place]
}

func (r *Rows) linkMarked(lastFirst bool) (repeats bool) {
	r.firsts = spill.Make[int32](r.space, r.keys+1)
	if r.keys == r.Len() {
		r.placeUnique()
		return false
	}
	r.next = spill.Make[int32](r.space, r.count)
	for turn := 1; turn < r.count; turn++ {
		n := r.nth(turn, lastFirst)
		if place := r.placeOf(r.keyAt(n)); place != 0 {
			if later := r.firsts[place]; later != 0 {
				r.next[n], repeats = later, true
			}
			r.firsts[place] = n
		}
	}
	return repeats
}

// placeUnique is for rows that each have a place of their own. So nothing is read there, and threads share the work.
func (r *Rows) placeUnique() {
	threads := max(min(r.space.Run.Threads, mostRegions, r.count/leastToShare), 1)
	_ = r.space.Run.InParallel(threads, func(thread int) error { // a panic has ended the run
		firsts, marks, lowest := r.firsts, r.marks, uint64(r.lowest)
		for n, end := 1+r.Len()*thread/threads, r.Len()*(thread+1)/threads; n <= end; n++ {
			word, _ := r.keyAt(int32(n)).words()
			firsts[placeAmong(marks, word-lowest)] = int32(n)
		}
		return nil
	})
}

// placeOf returns 0 for a key that has no mark.
func (r *Rows) placeOf(key *Cell) uint32 {
	word, kind := key.words()
	if kind>>56 != wordMark {
		return 0
	}
	return placeAmong(r.marks, word-uint64(r.lowest))
}

// placeAmong takes the distance of a key from the lowest. Keys without a mark come at random, so there is no branch on
// them.
func placeAmong(marks []mark, at uint64) uint32 {
	if at/32 >= uint64(len(marks)) {
		return 0
	}
	m := marks[at/32]
	upTo := m.bits << (31 - at%32)
	return (m.before + uint32(bits.OnesCount32(upTo))) & uint32(int32(upTo)>>31)
}

func (r *Rows) hashKeys(lastFirst bool) (repeats bool) {
	r.storeKeys()
	r.regions, r.next = 1, spill.Make[int32](r.space, r.count)
	for r.count >= leastToShare && int(2*r.regions) <= min(r.space.Run.Threads, mostRegions) {
		r.regions *= 2
	}
	// The seeds are random, so no input can give a region twice its share of so many keys.
	r.regionSize = uint64(max(2*r.count, min(16*r.count, cachedSlots))) / r.regions
	r.slots = spill.Make[uint64](r.space, int(r.regions*r.regionSize))
	repeated := make([]bool, r.regions)
	_ = r.space.Run.InParallel(len(repeated), func(region int) error { // a panic has ended the run
		repeated[region] = r.fillRegion(uint64(region), lastFirst)
		return nil
	})
	return slices.Contains(repeated, true)
}

func (r *Rows) fillRegion(region uint64, lastFirst bool) (repeats bool) {
	var hashes [burst]uint64
	var rows [burst]int32
	for turn := 1; turn < r.count; {
		taken := 0
		for ; turn < r.count && taken < burst; turn++ {
			n := r.nth(turn, lastFirst)
			key := r.keyAt(n)
			hashes[taken], rows[taken] = r.scheme.Hash(key), n
			if hashes[taken]&(r.regions-1) == region && key[mostInline] != voidMark {
				taken++
			}
		}
		r.fetchSlots(hashes[:taken])
		for i, n := range rows[:taken] {
			key := r.keyAt(n)
			slot := r.slotOf(hashes[i], key, r.longBytes(key))
			if *slot != 0 {
				r.next[n], repeats = int32(*slot), true
			}
			*slot = hashes[i]>>32<<32 | uint64(n)
		}
	}
	return repeats
}

// home returns where the search for a hash starts, and the start of its region.
func (r *Rows) home(hash uint64) (at, start uint64) {
	start = hash & (r.regions - 1) * r.regionSize
	return start + hash>>32*r.regionSize>>32, start
}

// slotOf returns the slot that has a key, or else the free one that would.
func (r *Rows) slotOf(hash uint64, key *Cell, long []byte) *uint64 {
	for at, start := r.home(hash); ; {
		slot := &r.slots[at]
		if *slot == 0 {
			return slot
		}
		if (*slot^hash)>>32 == 0 {
			have := r.keyAt(int32(*slot))
			if long == nil && *have == *key || long != nil && bytes.Equal(r.longBytes(have), long) {
				return slot
			}
		}
		at = r.after(at, start)
	}
}

// fetchSlots asks for the first slots of each hash.
func (r *Rows) fetchSlots(hashes []uint64) {
	var homes [stride]uint32
	for some := range slices.Chunk(hashes, stride) {
		for i, hash := range some {
			at, _ := r.home(hash)
			homes[i] = uint32(at)
		}
		fetch.Each(r.slots, homes[:len(some)], 2)
	}
}

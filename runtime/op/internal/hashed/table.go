package hashed

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/fetch"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// Absent stands for the entry of a key that the table does not have.
const Absent = -1

// Entry is a key and its value.
type Entry[V any] struct {
	key   Cell
	Value V
}

// Table is an open-addressed hash table for the keys of one segment.
type Table[V any] struct {
	// Entries is in order of insertion. It moves when the table grows.
	Entries []Entry[V]
	// Full is set once there has been no room for a key. From then on the table takes none, so that a key is
	// either in it from its first row or not at all.
	Full bool

	scheme *Scheme
	space  *spill.Space
	// A slot is 0, or has the upper half of a hash and, below it, its entry's index plus one. A key's search starts at
	// the slot that the top bits of its hash give, so the slots can be doubled without looking at any key.
	slots []uint64
	shift uint
	long  []byte
}

const (
	firstEntries = 16
	mostEntries  = 1 << 30
	// Up to cachedSlots, a table is kept nearly empty, since a collision costs more than the room. Past it, a
	// table is half full at most, and its memory is fetched ahead.
	cachedSlots = 4096
	burst       = 256
	// stride is about as many cache misses as the processor can wait for at once.
	stride = 16
)

// strideOf returns the nth stride of a list. It is empty if there is none.
func strideOf[T any](list []T, n int) []T {
	if n < 0 || n*stride >= len(list) {
		return nil
	}
	return list[n*stride : min((n+1)*stride, len(list))]
}

// NewTable returns an empty table.
func NewTable[V any](scheme *Scheme, space *spill.Space) Table[V] {
	return Table[V]{scheme: scheme, space: space}
}

// Insert appends to ids the index of each key's entry. A new key gets a zero value at the end of Entries, or is
// Absent if the table is full.
func (t *Table[V]) Insert(ids []int32, keys *Keys, refs []Ref) []int32 {
	if t.slots == nil && len(refs) > 0 {
		t.grow()
	}
	if len(t.slots) <= cachedSlots || len(t.Entries) == 0 {
		for _, ref := range refs {
			ids = append(ids, t.search(keys, ref))
		}
		return ids
	}
	// Each stage works a stride behind the one that has asked for its memory.
	var room [4][stride]uint32
	for n := 0; (n-3)*stride < len(refs); n++ {
		t.fetchSlots(strideOf(refs, n))
		t.guess(&room[(n-1)&3], strideOf(refs, n-1))
		if len(t.long) > 0 {
			t.fetchLong(room[(n-2)&3][:len(strideOf(refs, n-2))])
		}
		for i, ref := range strideOf(refs, n-3) {
			id, key := int32(room[(n-3)&3][i]), &keys.cells[uint32(ref)]
			if t.Entries[id].key != *key || key[mostInline] == longMark {
				id = t.search(keys, ref)
			}
			ids = append(ids, id)
		}
	}
	return ids
}

func (t *Table[V]) search(keys *Keys, ref Ref) int32 {
	key := &keys.cells[uint32(ref)]
	for at := uint64(ref) >> (t.shift & 63); ; at = (at + 1) & uint64(len(t.slots)-1) {
		switch slot := t.slots[at]; {
		case slot == 0 && !t.Full:
			return t.add(keys, ref, at)
		case slot == 0:
			return Absent
		case (slot^uint64(ref))>>32 == 0 && t.holds(&t.Entries[uint32(slot)-1].key, key, keys):
			return int32(slot) - 1
		}
	}
}

func (t *Table[V]) holds(have, want *Cell, keys *Keys) bool {
	if want[mostInline] != longMark {
		return *have == *want
	}
	return sameLong(have, t.long, want, keys.long)
}

func sameLong(x *Cell, xLong []byte, y *Cell, yLong []byte) bool {
	return x[mostInline] == longMark && bytes.Equal(x.bytes(xLong), y.bytes(yLong))
}

func (t *Table[V]) fetchSlots(refs []Ref) {
	const usualSearch = 3
	var homes [stride]uint32
	for i, ref := range refs {
		homes[i] = uint32(uint64(ref) >> (t.shift & 63))
	}
	fetch.Each(t.slots, homes[:len(refs)], usualSearch)
}

// guess gives the first entry that has the hash of each key, or else 0, and fetches those entries.
func (t *Table[V]) guess(likely *[stride]uint32, refs []Ref) {
	slots, shift := t.slots, t.shift&63
	for i, ref := range refs {
		at := int(uint64(ref) >> shift)
		slot := slots[at]
		for min(slot, (slot^uint64(ref))>>32) != 0 {
			at = (at + 1) & (len(slots) - 1)
			slot = slots[at]
		}
		likely[i] = max(uint32(slot), 1) - 1
	}
	fetch.EachToChange(t.Entries, likely[:len(refs)])
}

// fetchLong fetches the start of the long keys of some entries.
func (t *Table[V]) fetchLong(ids []uint32) {
	const usualBytes = 48
	var offsets [stride]uint32
	for i, id := range ids {
		if key := &t.Entries[id].key; key[mostInline] == longMark {
			_, place := key.words()
			offsets[i] = uint32(place)
		}
	}
	fetch.Each(t.long, offsets[:len(ids)], usualBytes)
}

// add gives a key an entry. Its search has ended at a free slot.
func (t *Table[V]) add(keys *Keys, ref Ref, free uint64) int32 {
	id, key := len(t.Entries), keys.cells[ref.Row()]
	if id == cap(t.Entries) {
		if !t.grow() {
			t.Full = true
			return Absent
		}
		free = t.freeSlot(uint64(ref))
	}
	if key[mostInline] == longMark {
		hash, _ := key.words()
		if !t.storeLong(&key, hash, key.bytes(keys.long), id == 0) {
			t.Full = true
			return Absent
		}
	}
	t.Entries = t.Entries[:id+1]
	t.Entries[id].key = key
	t.slots[free] = uint64(ref)>>32<<32 | uint64(id+1)
	return int32(id)
}

func (t *Table[V]) freeSlot(hash uint64) uint64 {
	at := hash >> (t.shift & 63)
	for t.slots[at] != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	return at
}

func (t *Table[V]) grow() bool {
	capacity := max(2*cap(t.Entries), firstEntries)
	if capacity > mostEntries {
		return false
	}
	entries, ok := enlarge(t, t.Entries, capacity, t.slots == nil)
	if !ok {
		return false
	}
	t.Entries = entries

	old := t.slots
	t.slots = spill.Make[uint64](t.space, max(2*capacity, min(16*capacity, cachedSlots)))
	t.shift = uint(64 - bits.TrailingZeros(uint(len(t.slots))))
	for _, slot := range old {
		if slot != 0 {
			t.slots[t.freeSlot(slot)] = slot
		}
	}
	spill.Free(t.space, old)
	return true
}

// enlarge gives a slice of a table room for n elements, or leaves it as it is.
func enlarge[T, V any](t *Table[V], slice []T, n int, force bool) ([]T, bool) {
	if larger, ok := spill.Enlarge(t.space, slice, n); ok {
		return larger, true
	}
	larger, ok := allocate[T](t, n, force)
	if ok {
		larger = larger[:copy(larger, slice)]
		spill.Free(t.space, slice)
	}
	return larger, ok
}

// allocate returns memory for a table. A segment can always have its share of the space's minimum.
func allocate[T, V any](t *Table[V], n int, force bool) ([]T, bool) {
	if force || spill.SizeOf[T](n) <= t.space.Minimum()/int64(2*t.scheme.Segments) {
		return spill.Make[T](t.space, n), true
	}
	return spill.TryMake[T](t.space, n)
}

// Store puts a copy of data in a cell that belongs to the table, or reports that there is no room.
func (t *Table[V]) Store(cell *Cell, data []byte) bool {
	if len(data) > mostInline {
		return t.storeLong(cell, 0, data, false)
	}
	*cell = Cell{mostInline: byte(len(data))}
	copy(cell[:], data)
	return true
}

func (t *Table[V]) storeLong(cell *Cell, hash uint64, data []byte, force bool) bool {
	if need := len(t.long) + 8 + len(data); need > cap(t.long) {
		long, ok := enlarge(t, t.long, max(2*cap(t.long), need), force)
		if !ok {
			return false
		}
		t.long = long
	}
	cell.setLong(hash, len(t.long))
	t.long = append(binary.LittleEndian.AppendUint64(t.long, uint64(len(data))), data...)
	return true
}

// Load returns a view of what Store put in a cell.
func (t *Table[V]) Load(cell *Cell) []byte { return cell.bytes(t.long) }

// Key returns the key of an entry.
func (t *Table[V]) Key(id int) Key {
	cell := &t.Entries[id].key
	return Key{cell.bytes(t.long), cell.Null()}
}

// AppendStored appends the stored form of an entry's key.
func (t *Table[V]) AppendStored(dst []byte, id int) []byte {
	return t.Key(id).AppendStored(dst, t.scheme.Hash(&t.Entries[id].key))
}

// Bytes returns the size of the entries and of what their cells refer to.
func (t *Table[V]) Bytes() int64 { return spill.SizeOf[Entry[V]](len(t.Entries)) + int64(len(t.long)) }

// Sorted yields the index of each entry, in the order of the stored keys. It takes the slots apart, which are
// nearly in that order, so the table can only be freed afterwards.
func (t *Table[V]) Sorted() iter.Seq[int] {
	order := slices.DeleteFunc(t.slots, func(slot uint64) bool { return slot == 0 })
	var xKey, yKey []byte
	slices.SortFunc(order, func(x, y uint64) int {
		if x>>32 != y>>32 {
			return cmp.Compare(x, y)
		}
		xKey, yKey = t.AppendStored(xKey[:0], int(uint32(x))-1), t.AppendStored(yKey[:0], int(uint32(y))-1)
		return bytes.Compare(xKey, yKey)
	})
	return func(yield func(int) bool) {
		for _, slot := range order {
			if !yield(int(uint32(slot)) - 1) {
				return
			}
		}
	}
}

// Clear empties the table, and keeps its memory.
func (t *Table[V]) Clear() {
	clear(t.Entries)
	clear(t.slots)
	t.Entries, t.long, t.Full = t.Entries[:0], t.long[:0], false
}

// Free empties the table, and gives its memory back.
func (t *Table[V]) Free() {
	spill.Free(t.space, t.Entries)
	spill.Free(t.space, t.slots)
	spill.Free(t.space, t.long)
	*t = NewTable[V](t.scheme, t.space)
}

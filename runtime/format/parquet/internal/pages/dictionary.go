package pages

import (
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/value"
)

// dictionary finds the distinct values of a chunk, and the slot that each value has among them.
//
// Each way to build it reports false if too few values repeat for a dictionary to pay, or if it would pass pageBytes.
type dictionary struct {
	slots []int32
	// table holds slots plus one.
	table []int32

	// The entries are in order of first appearance.
	ints  []int64
	wides []value.Int128
	texts []textEntry
}

// prepare returns an empty table, and room for the slots.
func (d *dictionary) prepare(values, tableSize int) (table, slots []int32) {
	d.table, d.slots = resize(d.table, tableSize), resize(d.slots, values)
	clear(d.table)
	return d.table, d.slots
}

func mostEntries(values int) int { return values / 4 }

func tableBits(values int) int { return bits.Len(uint(2 * mostEntries(values))) }

// spread is 2⁶⁴ over the golden ratio. A product with it has all the bits of a word in its high ones.
const spread = 0x9E3779B97F4A7C15

// buildInts needs no hashing where the values lie close together, as dates, counts and codes do.
func (d *dictionary) buildInts(values []int64) ([]int64, bool) {
	low, high := extremes(values)
	if uint64(high-low) >= uint64(2*len(values)) {
		return buildHashed(d, values, &d.ints, func(v int64) uint64 { return uint64(v) * spread })
	}
	table, slots := d.prepare(len(values), int(high-low)+1)
	slots, d.ints = slots[:len(values)], d.ints[:0]
	for i, v := range values {
		entry := &table[v-low]
		if *entry == 0 {
			if len(d.ints) == mostEntries(len(values)) {
				return nil, false
			}
			d.ints = append(d.ints, v)
			*entry = int32(len(d.ints))
		}
		slots[i] = *entry - 1
	}
	return d.ints, true
}

func extremes(values []int64) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for _, v := range values {
		low, high = min(low, v), max(high, v)
	}
	return low, high
}

func (d *dictionary) buildWides(values []value.Int128) ([]value.Int128, bool) {
	return buildHashed(d, values, &d.wides, func(v value.Int128) uint64 {
		return (v.Lo ^ uint64(v.Hi)*spread) * spread
	})
}

func buildHashed[T comparable](d *dictionary, values []T, memory *[]T, hash func(T) uint64) ([]T, bool) {
	width := tableBits(len(values))
	table, slots := d.prepare(len(values), 1<<width)
	entries := (*memory)[:0]
	for i, v := range values {
		at := int(hash(v) >> (64 - width))
		for table[at] != 0 && entries[table[at]-1] != v {
			at = (at + 1) & (len(table) - 1)
		}
		if table[at] == 0 {
			if len(entries) == mostEntries(len(values)) {
				*memory = entries
				return nil, false
			}
			entries = append(entries, v)
			table[at] = int32(len(entries))
		}
		slots[i] = table[at] - 1
	}
	*memory = entries
	return entries, true
}

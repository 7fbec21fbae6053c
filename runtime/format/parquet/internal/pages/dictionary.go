package pages

import (
	"encoding/binary"
	"hash/maphash"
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

	// The entries are in order of first appearance. Each text also has its key.
	ints  []int64
	wides []value.Int128
	texts []string
	keys  []textKey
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

// The seed decides where entries sit in a table, never their order in a file.
var seed = maphash.MakeSeed()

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
	return buildHashed(d, values, &d.wides, func(v value.Int128) uint64 { return (v.Lo ^ uint64(v.Hi)*spread) * spread })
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

// textKey tells apart any two texts of up to 16 bytes, so that those need neither be hashed nor compared by a call.
// For a longer one, head is a hash.
type textKey struct {
	head, tail uint64
	size       int
}

const longestExactKey = 16

func (d *dictionary) buildTexts(values []string) ([]string, bool) {
	width := tableBits(len(values))
	table, slots := d.prepare(len(values), 1<<width)
	d.texts, d.keys = d.texts[:0], d.keys[:0]
	size := 0
	for i, v := range values {
		key := textKey{size: len(v)}
		switch n := len(v); {
		case n > longestExactKey:
			key.head = maphash.String(seed, v)
		case n >= 8:
			key.head, key.tail = binary.LittleEndian.Uint64([]byte(v[:8])), binary.LittleEndian.Uint64([]byte(v[n-8:][:8]))
		case n >= 4:
			key.head = uint64(binary.LittleEndian.Uint32([]byte(v[:4]))) | uint64(binary.LittleEndian.Uint32([]byte(v[n-4:][:4])))<<32
		case n > 0:
			key.head = uint64(v[0]) | uint64(v[n/2])<<8 | uint64(v[n-1])<<16
		}
		high, low := bits.Mul64(key.head^spread, key.tail+uint64(key.size)^secondSpread)
		at := int((high ^ low) * spread >> (64 - width))
		slot := table[at] - 1
		for slot >= 0 && (d.keys[slot] != key || key.size > longestExactKey && d.texts[slot] != v) {
			at = (at + 1) & (len(table) - 1)
			slot = table[at] - 1
		}
		if slot < 0 {
			size += textSize(v)
			if len(d.texts) == mostEntries(len(values)) || size > pageBytes {
				return nil, false
			}
			slot = int32(len(d.texts))
			d.texts, d.keys, table[at] = append(d.texts, v), append(d.keys, key), slot+1
		}
		slots[i] = slot
	}
	return d.texts, true
}

// secondSpread is another odd word whose bits look random.
const secondSpread = 0xBF58476D1CE4E5B9

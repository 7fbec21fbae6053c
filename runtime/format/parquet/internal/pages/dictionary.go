package pages

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/value"
)

// dictionary finds the distinct values of a chunk, and the code of each value: its index among them.
//
// Each way to build it gives nothing if too few values repeat for a dictionary to pay, or if it would pass pageBytes.
type dictionary struct {
	codes []int32
	// table holds codes plus one.
	table []int32

	// The entries are in order of first appearance.
	ints  []int64
	wides []value.Int128
	// A text has a key, and starts at an offset of its row group. Size is that of them all, and width that of the table.
	keys        []vector.Key
	starts      []int
	size, width int
}

// prepare returns an empty table, and room for the codes.
func (d *dictionary) prepare(values, tableSize int) (table, codes []int32) {
	d.table, d.codes = resize(d.table, tableSize), resize(d.codes, values)
	clear(d.table)
	return d.table, d.codes
}

func mostEntries(values int) int { return values / 4 }

func tableBits(values int) int { return bits.Len(uint(2 * mostEntries(values))) }

// spread is 2⁶⁴ over the golden ratio. A product with it has all the bits of a word in its high ones.
const spread = 0x9E3779B97F4A7C15

// secondSpread is another odd word whose bits look random.
const secondSpread = 0xBF58476D1CE4E5B9

func mix(first, last uint64) uint64 {
	high, low := bits.Mul64(first^spread, last^secondSpread)
	return (high ^ low) * spread
}

// stretch is how many neighbours a sample takes at a time.
const stretch = 64

// mayPay looks at a thirty-second of many values, to spare the building of a dictionary that would be given up. If it
// would just pay, about one in sixteen of them would repeat another. Hash gives those of the stretch from an index on.
func (d *dictionary) mayPay(values int, hash func(into *[stretch]uint64, from int)) bool {
	const every, leastValues, width = 32 * stretch, 1 << 14, 14
	if values < leastValues {
		return true
	}
	seen, _ := d.prepare(0, 1<<width)
	var hashes [stretch]uint64
	repeats := 0
	for first := 0; first+every <= values; first += every {
		// Stretches at even distances could miss values that come round in a cycle.
		hash(&hashes, first+int(mix(uint64(first), 0)>>32%(every-stretch)))
		for _, h := range &hashes {
			at, mark := h>>(64-width), int32(h>>16)
			if seen[at] == mark {
				repeats++
			}
			seen[at] = mark
		}
		if repeats >= values/32/48 {
			return true
		}
	}
	return false
}

func numbersRepeat[T number](d *dictionary, values []T) bool {
	return d.mayPay(len(values), func(into *[stretch]uint64, from int) {
		for i := range into {
			into[i] = mix(endsOf(&values[from+i]))
		}
	})
}

// buildInts needs no hashing where the values lie close together, as dates, counts and codes do.
func (d *dictionary) buildInts(values []int64, low, high int64) []int64 {
	if uint64(high-low) >= uint64(2*len(values)) {
		return buildHashed(d, values, &d.ints)
	}
	table, codes := d.prepare(len(values), int(high-low)+1)
	d.ints = resize(d.ints, mostEntries(len(values)))
	codes, entries, count := codes[:len(values)], d.ints, int32(0)
	for i, v := range values {
		entry := table[v-low]
		if entry == 0 {
			if int(count) >= len(entries) {
				return nil
			}
			entries[count] = v
			count++
			table[v-low], entry = count, count
		}
		codes[i] = entry - 1
	}
	return entries[:count]
}

func buildHashed[T number](d *dictionary, values []T, memory *[]T) []T {
	width := tableBits(len(values))
	table, codes := d.prepare(len(values), 1<<width)
	*memory = resize(*memory, mostEntries(len(values)))
	codes, entries, count := codes[:len(values)], *memory, int32(0)
	for i, v := range values {
		at := int(mix(endsOf(&values[i])) >> ((64 - width) & 63))
		entry := table[at]
		for entry != 0 && entries[entry-1] != v {
			at = (at + 1) & (len(table) - 1)
			entry = table[at]
		}
		if entry == 0 {
			if int(count) >= len(entries) {
				return nil
			}
			entries[count] = v
			count++
			table[at], entry = count, count
		}
		codes[i] = entry - 1
	}
	return entries[:count]
}

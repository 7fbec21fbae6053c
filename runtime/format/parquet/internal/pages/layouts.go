package pages

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/value"
)

// layout says how values of one storage type are written.
type layout[T any] struct {
	appendPlain func(dst []byte, values []T) []byte
	// bounds returns the statistics by which readers skip row groups; nil for none.
	bounds func(values []T) (least, most []byte)
	// hash is nil for values that gain nothing from a dictionary, and size is nil for those of a fixed size.
	hash func(T) uint64
	size func(T) int
}

// fit returns how many rows the next page takes, and how many values they have.
func (l layout[T]) fit(present []uint8, values []T, encoding format.Encoding) (rows, count int) {
	present = present[:min(len(present), pageRows)]
	if l.size == nil || encoding != format.Plain {
		return len(present), bytes.Count(present, []byte{1})
	}
	for size := 0; rows < len(present) && size < pageBytes; rows++ {
		if present[rows] == 1 {
			size += l.size(values[count])
			count++
		}
	}
	return rows, count
}

// The seed decides where entries sit in a table, never their order in a file.
var seed = maphash.MakeSeed()

func hashInt(v int64) uint64 { return uint64(v) * 0x9E3779B97F4A7C15 }

var numberLayouts = map[format.Type]layout[int64]{
	format.Boolean: {appendPlain: appendBools, bounds: intBounds(appendBools)},
	format.Int32:   {appendPlain: appendInt32s, bounds: intBounds(appendInt32s), hash: hashInt},
	format.Int64:   {appendPlain: appendInt64s, bounds: intBounds(appendInt64s), hash: hashInt},
	format.Double:  {appendPlain: appendInt64s, bounds: floatBounds, hash: hashInt},
}

func appendBools(dst []byte, values []int64) []byte {
	for i, v := range values {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= byte(v) << (i % 8)
	}
	return dst
}

func appendInt32s(dst []byte, values []int64) []byte {
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(v))
	}
	return dst
}

func appendInt64s(dst []byte, values []int64) []byte {
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(v))
	}
	return dst
}

func intBounds(appendPlain func([]byte, []int64) []byte) func([]int64) (least, most []byte) {
	return func(values []int64) (least, most []byte) {
		return appendPlain(nil, []int64{slices.Min(values)}), appendPlain(nil, []int64{slices.Max(values)})
	}
}

func floatBounds(values []int64) (least, most []byte) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, bits := range values {
		v := math.Float64frombits(uint64(bits))
		low, high = min(low, v), max(high, v)
	}
	// The format wants a bound of zero to cover both of its signs.
	if low == 0 {
		low = math.Copysign(0, -1)
	}
	if high == 0 {
		high = 0
	}
	return binary.LittleEndian.AppendUint64(nil, math.Float64bits(low)),
		binary.LittleEndian.AppendUint64(nil, math.Float64bits(high))
}

// maxBound is the longest text that goes into the footer as a bound.
const maxBound = 256

var textLayout = layout[string]{
	appendPlain: func(dst []byte, values []string) []byte {
		for _, v := range values {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(v))), v...)
		}
		return dst
	},
	bounds: func(values []string) (least, most []byte) {
		if low, high := slices.Min(values), slices.Max(values); max(len(low), len(high)) <= maxBound {
			return []byte(low), []byte(high)
		}
		return nil, nil
	},
	hash: func(v string) uint64 { return maphash.String(seed, v) },
	size: func(v string) int { return 4 + len(v) },
}

const wideSize = 16

func appendWides(dst []byte, values []value.Int128) []byte {
	for _, v := range values {
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Hi)), v.Lo)
	}
	return dst
}

var wideLayout = layout[value.Int128]{
	appendPlain: appendWides,
	bounds: func(values []value.Int128) (least, most []byte) {
		compare := func(a, b value.Int128) int { return int(value.Compare128(a, b)) }
		both := appendWides(nil, []value.Int128{slices.MinFunc(values, compare), slices.MaxFunc(values, compare)})
		return both[:wideSize], both[wideSize:]
	},
	hash: func(v value.Int128) uint64 { return maphash.Comparable(seed, v) },
}

// dictionary finds the distinct values of a chunk.
type dictionary[T comparable] struct {
	// entries are in order of first appearance. The table is open-addressed, and holds their indexes plus one.
	entries []T
	table   []int32
}

// build gives each value its slot, or reports that too few repeat for a dictionary to pay.
func (d *dictionary[T]) build(values []T, slots []int32, l layout[T]) bool {
	most, size := len(values)/4, 0
	tableBits := bits.Len(uint(2 * most))
	d.entries, d.table = d.entries[:0], resize(d.table, 1<<tableBits)
	clear(d.table)
	table := d.table
	for i, v := range values {
		at := int(l.hash(v) >> (64 - tableBits))
		for table[at] != 0 && d.entries[table[at]-1] != v {
			at = (at + 1) & (len(table) - 1)
		}
		if table[at] == 0 {
			if l.size != nil {
				size += l.size(v)
			}
			if len(d.entries) == most || size > pageBytes {
				return false
			}
			d.entries = append(d.entries, v)
			table[at] = int32(len(d.entries))
		}
		slots[i] = table[at] - 1
	}
	return len(values) > 0
}

package pages

import (
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
)

// appendPacked appends values of up to 56 bits each, whose number must be a multiple of 8.
func appendPacked[T int32 | int64](dst []byte, values []T, width uint) []byte {
	at := len(dst)
	dst = slices.Grow(dst, len(values)/8*int(width)+16)
	out := dst[:cap(dst)]
	if width <= 16 {
		for ; len(values) >= 8; values, at = values[8:], at+int(width) {
			w := width & 31
			low := ((uint64(values[3])<<w|uint64(values[2]))<<w|uint64(values[1]))<<w | uint64(values[0])
			high := ((uint64(values[7])<<w|uint64(values[6]))<<w|uint64(values[5]))<<w | uint64(values[4])
			to := out[at:][:16]
			binary.LittleEndian.PutUint64(to, low|high<<(2*w)<<(2*w))
			binary.LittleEndian.PutUint64(to[8:], high>>((64-4*w)&63))
		}
		return out[:at]
	}
	var word uint64
	var held uint
	for _, v := range values {
		word, held = word|uint64(v)<<(held&63), held+width
		binary.LittleEndian.PutUint64(out[at:at+8], word)
		at, word, held = at+int(held/8), word>>(held&56), held%8
	}
	return out[:at]
}

// appendRuns appends codes as [Codes] reads them.
func appendRuns(dst []byte, codes []int32, width uint) []byte {
	// A shorter run would save next to nothing.
	least := 8
	if width < 4 {
		least = 32
	}
	packed := 0 // is where the codes start that have not been appended
	for at := 0; at+least <= len(codes); {
		next := codes[at:]
		v, count := next[0], 1
		if (v^next[1])|(v^next[3])|(v^next[5])|(v^next[least-1]) == 0 {
			for count < len(next) && next[count] == v {
				count++
			}
		}
		if count < least {
			at += least
			continue
		}
		dst = binary.AppendUvarint(appendPackedRun(dst, codes[packed:at], width), uint64(count)<<1)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(v))[:len(dst)+int(width+7)/8]
		at += count
		packed = at
	}
	return appendPackedRun(dst, codes[packed:], width)
}

func appendPackedRun(dst []byte, codes []int32, width uint) []byte {
	if len(codes) == 0 {
		return dst
	}
	return appendPadded(binary.AppendUvarint(dst, uint64(len(codes)+7)/8<<1|1), codes, width)
}

// appendPadded is appendPacked for any number of values.
func appendPadded[T int32 | int64](dst []byte, values []T, width uint) []byte {
	whole := len(values) &^ 7
	if dst = appendPacked(dst, values[:whole], width); whole == len(values) {
		return dst
	}
	var last [8]T
	copy(last[:], values[whole:])
	return appendPacked(dst, last[:], width)
}

// appendLevels is the reverse of copyRuns, for the rows between two places.
func appendLevels(dst []byte, present *vector.Mask, from, to int) []byte {
	// kindAt tells 64 rows that are all null, or all present, from those that are mixed.
	const mixed = 2
	kindAt := func(row int) byte {
		switch rows := min(to-row, 64); present.At(row, rows) {
		case 0:
			return 0
		case vector.Low(rows):
			return 1
		}
		return mixed
	}
	for from < to {
		kind, end := kindAt(from), from+64
		for end < to && kindAt(end) == kind {
			end += 64
		}
		end = min(end, to)
		if kind != mixed {
			dst, from = append(binary.AppendUvarint(dst, uint64(end-from)<<1), kind), end
			continue
		}
		for dst = binary.AppendUvarint(dst, uint64(end-from+7)/8<<1|1); from < end; from += 64 {
			rows := min(end-from, 64)
			dst = binary.LittleEndian.AppendUint64(dst, present.At(from, rows))[:len(dst)+(rows+7)/8]
		}
	}
	return dst
}

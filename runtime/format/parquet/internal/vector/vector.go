// Package vector has the loops that every value of a Parquet column goes through. Each is here in portable form, and has
// a twin for AVX2. Those check no bounds, and rely on what the comments here ask for.
package vector

import (
	"math"
	"math/bits"
)

// Lanes is how many int32s a kernel may read or write past the end of a slice of them, which must have that capacity.
const Lanes = 8

// Extremes returns the least and the greatest of some values.
func Extremes(values []int64) (low, high int64) { return extremes(values, 0) }

// FloatExtremes is Extremes for the bits of at least one float. A NaN lies beyond the infinity of its sign.
func FloatExtremes(values []int64) (low, high float64) {
	least, most := extremes(values, math.MaxInt64)
	return math.Float64frombits(uint64(ordered(least, math.MaxInt64))),
		math.Float64frombits(uint64(ordered(most, math.MaxInt64)))
}

// ordered flips some bits of a negative value.
func ordered(v, flip int64) int64 { return v ^ v>>63&flip }

func extremes(values []int64, flip int64) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	if whole := len(values) &^ 7; wide && whole > 0 {
		var lanes [2][4]int64
		extremesAVX2(&lanes, values[:whole], flip)
		for i := range 4 {
			low, high = min(low, lanes[0][i]), max(high, lanes[1][i])
		}
		values = values[whole:]
	}
	for _, v := range values {
		low, high = min(low, ordered(v, flip)), max(high, ordered(v, flip))
	}
	return low, high
}

// Gather gives each place that has a bit in present the value of the next code, and the other places, of the first so
// many, the zero value. There must be a code for each bit, and a value for each code. Texts must be kept alive by
// something other than into, since the collector is not told of them.
func Gather[T any](into *[64]T, rows int, present uint64, values []T, codes []int32) {
	if wide {
		gatherWords(into, present, values, codes)
		return
	}
	clear(into[:rows])
	for _, code := range codes {
		into[bits.TrailingZeros64(present)&63] = values[code]
		present &= present - 1
	}
}

// AddDigits adds a weight times one more than the next code to each place that has a bit in present.
func AddDigits(into *[64]uint16, present uint64, codes []int32, weight int) {
	if wide {
		addDigitsAVX2(into, present, codes, weight)
		return
	}
	for _, code := range codes {
		into[bits.TrailingZeros64(present)&63] += uint16((int(code) + 1) * weight)
		present &= present - 1
	}
}

// Members sets a bit in dst for each code that has one in set, whose length must be at least 4. What follows the last
// code's bit is arbitrary.
func Members(dst []uint64, codes []int32, set []uint64) {
	done := 0
	if whole := len(codes) &^ 63; wide && whole > 0 {
		membersAVX2(dst, codes[:whole], set)
		done = whole
	}
	clear(dst[done/64 : (len(codes)+63)/64])
	for i := done; i < len(codes); i++ {
		dst[i/64] |= set[codes[i]/64] >> (codes[i] % 64) & 1 << (i % 64)
	}
}

// Truths sets a bit in dst for each flag that is true.
func Truths(dst []uint64, flags []bool) {
	done := 0
	if whole := len(flags) &^ 63; wide && whole > 0 {
		truthsAVX2(dst, flags[:whole])
		done = whole
	}
	clear(dst[done/64 : (len(flags)+63)/64])
	for i := done; i < len(flags); i++ {
		if flags[i] {
			dst[i/64] |= 1 << (i % 64)
		}
	}
}

// Deposit returns the low bits of a word, each moved to the next place that has a bit in a mask.
func Deposit(word, mask uint64) (spread uint64) {
	if wide {
		return depositBMI2(word, mask)
	}
	for ; mask != 0; word, mask = word>>1, mask&(mask-1) {
		spread |= mask & -mask * (word & 1)
	}
	return spread
}

// Extract is the reverse of [Deposit]. It takes a step for each run of bits in the mask.
func Extract(word, mask uint64) (packed uint64) {
	for count := 0; mask != 0; {
		low := bits.TrailingZeros64(mask)
		run := bits.TrailingZeros64(^(mask >> low))
		packed |= word >> low & Low(run) << count
		count, mask = count+run, mask&^Low(low+run)
	}
	return packed
}

// Pick takes the codes of 64 places, of which those with a bit in present have one. It copies those of the wanted
// places to dst, with something added, and returns a bit for each wanted place that has a code.
func Pick(dst, codes []int32, present, wanted uint64, add int32) (picked uint64) {
	if wide {
		return pickAVX2(dst, codes, present, wanted, add, &picks)
	}
	for i, count := 0, 0; wanted != 0; i, wanted = i+1, wanted&(wanted-1) {
		if place := wanted & -wanted; present&place != 0 {
			dst[count] = codes[bits.OnesCount64(present&(place-1))] + add
			picked, count = picked|1<<i, count+1
		}
	}
	return picked
}

// Compact copies the values of 8 bytes that have a bit in present to dst, which needs capacity for 4 more.
func Compact(dst []byte, values *[64 * 8]byte, present uint64) {
	if wide {
		compactAVX2(dst, values, present, &picks)
		return
	}
	for ; present != 0; present, dst = present&(present-1), dst[8:] {
		copy(dst[:8], values[8*bits.TrailingZeros64(present):])
	}
}

// Prefetch has the processor start to load some bytes.
func Prefetch(data []byte) {
	if wide {
		prefetchLines(data)
	}
}

// picks lists the places of the bits of each byte.
var picks = func() (places [256][Lanes]uint8) {
	for mask := range places {
		for i, left := 0, uint8(mask); left != 0; i, left = i+1, left&(left-1) {
			places[mask][i] = uint8(bits.TrailingZeros8(left))
		}
	}
	return places
}()

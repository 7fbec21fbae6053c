package value

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// AppendFloat appends the shortest text that reads back as v: 1.0, 0.1, 1e+20, 1.5e-07.
func AppendFloat(dst []byte, v float64) []byte {
	size := math.Abs(v)
	switch {
	case size >= 1e-4 && size < 1<<53:
		return appendPlainFloat(dst, math.Float64bits(v))
	case size == 0 || size >= 1<<53 && size < 1e16:
		return append(strconv.AppendFloat(dst, v, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(dst, v, 'e', -1, 64)
}

// appendPlainFloat takes the bits of a float whose size is from 1e-4 up to 2⁵³.
func appendPlainFloat(dst []byte, v uint64) []byte {
	mantissa, shift := v&(1<<52-1)|1<<52, uint(1075-v>>52&0x7FF)
	digits, places := scaledDigits(mantissa, shift)
	whole := mantissa >> shift

	// There is room for a sign, 16 digits, a point and 20 places, and a word more.
	const room = 48
	start := len(dst)
	dst = slices.Grow(dst, room)
	text, at := (*[room]byte)(dst[start:start+room]), int(v>>63)
	text[0] = '-'
	if whole < 1e8 {
		w := digitWord(whole)
		skip := leadingZeroDigits(w, 7)
		binary.LittleEndian.PutUint64(text[at:], (w|zeros)>>(skip*8&63))
		at += 8 - skip
	} else {
		at = len(appendUint(text[:at], whole))
	}
	text[at] = '.'
	at++

	// The last 16 places are two words. Before them come at most three zeros and one other digit.
	fraction := digits - whole*pow10[min(places, 19)]
	least := at + 1
	if places > 16 {
		binary.LittleEndian.PutUint32(text[at:], zeros>>32)
		at += int(places - 16)
		text[at-1] += byte(fraction / 1e16)
		fraction, least = fraction%1e16, at
	} else {
		fraction *= pow10[16-places]
	}
	high := digitWord(fraction / 1e8)
	binary.LittleEndian.PutUint64(text[at:], high|zeros)
	last := high
	if low := fraction % 1e8; low != 0 {
		at, last = at+8, digitWord(low)
		binary.LittleEndian.PutUint64(text[at:], last|zeros)
	}
	return dst[:start+max(at+8-bits.LeadingZeros64(last)>>3, least)]
}

// scaledDigits returns the number with the most zeros at its end that, over 10^places, reads back as a mantissa over
// 2^shift. The shift is at most 66, so that 128 bits hold everything exactly.
//
// The places are so many that floats are at least 1 and less than 10 apart. So at most one multiple of ten reads back
// as this one, and if none does, the nearest whole number will. A power of two, whose lower neighbour is nearer than
// the other, is exactly such a multiple or whole number here.
func scaledDigits(mantissa uint64, shift uint) (digits uint64, places uint) {
	places = (shift*78913 + 1<<18 - 1) >> 18 // shift times the logarithm of 2, rounded up
	// The scaled number has some bits after its binary point, in units of which floats are a gap apart.
	gap, point := pow5[places], (shift-places)&63
	high, low := bits.Mul64(mantissa, gap)
	one := uint64(1) << point
	digits, rest := high<<1<<(63-point)|low>>point, low&(one-1)

	// The gap is odd, so no number lies just halfway to the next float.
	tens := digits / 10 * 10
	above := (digits-tens)<<point | rest
	nearest := digits + bit(2*rest+digits&1 > one)
	if 2*above < gap {
		nearest = tens
	}
	if 2*(10*one-above) < gap {
		nearest = tens + 10
	}
	return nearest, places
}

var pow5 = func() (powers [21]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

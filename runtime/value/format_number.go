package value

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// AppendBool appends true or false.
func AppendBool(dst []byte, v bool) []byte { return strconv.AppendBool(dst, v) }

// AppendInt appends v in base ten.
func AppendInt(dst []byte, v int64) []byte {
	dst = appendSign(dst, v)
	u := uint64(Abs64(v))
	if u >= 1e8 {
		return appendUint(dst, u)
	}
	w := digitWord(u)
	return appendTail(dst, w|zeros, leadingZeroDigits(w, 7))
}

// AppendDecimal appends v / 10^scale, with scale decimal places.
func AppendDecimal(dst []byte, v int64, scale int) []byte {
	u := uint64(Abs64(v))
	if u < 1e7 && uint(scale-1) < 6 {
		// The first of the eight digits is a zero: the whole part moves onto it, to make room.
		w := digitWord(u)
		point := uint64(1) << ((7 - scale) * 8 & 63)
		w = w>>8&(point-1) | w&-(point<<8) | point*('.'^'0')
		return appendTail(appendSign(dst, v), w^zeros, leadingZeroDigits(w, 6-scale))
	}
	if scale == 0 {
		return AppendInt(dst, v)
	}
	whole := uint64(0)
	if scale < len(pow10) {
		whole, u = u/pow10[scale], u%pow10[scale]
	}
	dst = appendUint(appendSign(dst, v), whole)
	return appendPadded(append(dst, '.'), u, scale)
}

// AppendWide appends v / 10^scale, with scale decimal places.
func AppendWide(dst []byte, v Int128, scale int) []byte {
	if v.fits64() {
		return AppendDecimal(dst, Narrow(v), scale)
	}
	high, low := magnitude(v).divMod(uint128{lo: 1e19})
	dst = appendSign(dst, v.Hi)
	switch {
	case scale >= 19 && high.lo < pow10[scale-19]:
		dst = appendPadded(dst, high.lo, scale-19+1) // with a zero before the point
	case high.lo != 0:
		dst = appendUint(dst, high.lo)
	}
	dst = appendPadded(dst, low.lo, 19)
	if scale == 0 {
		return dst
	}
	point := len(dst) - scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// AppendFloat appends the shortest text that reads back as v: 1.0, 0.1, 1e+20, 1.5e-07.
func AppendFloat(dst []byte, v float64) []byte {
	size := math.Abs(v)
	if v != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	// Two numbers of 15 digits never share a float, so one that reads back as v is the shortest.
	if millionths := int64(float64(size*1e6) + 0.5); size < 1e9 && float64(millionths)/1e6 == size {
		dst = appendUint(appendSign(dst, int64(math.Float64bits(v))), uint64(millionths/1e6))
		return appendMillionths(dst, uint64(millionths%1e6))
	}
	dst = strconv.AppendFloat(dst, v, 'f', -1, 64)
	if v == math.Trunc(v) {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendMillionths appends a point and one to six decimal places, as few as will do.
func appendMillionths(dst []byte, millionths uint64) []byte {
	w := digitWord(millionths) >> 8
	dst = binary.LittleEndian.AppendUint64(dst, w^zeros^('.'^'0'))
	return dst[:len(dst)-bits.LeadingZeros64(w|1<<8)>>3]
}

func appendSign(dst []byte, v int64) []byte {
	return append(dst, '-')[:len(dst)+int(uint64(v)>>63)]
}

func appendUint(dst []byte, u uint64) []byte {
	if u >= 1e8 {
		return appendTail(appendUint(dst, u/1e8), digitWord(u%1e8)|zeros, 0)
	}
	w := digitWord(u)
	return appendTail(dst, w|zeros, leadingZeroDigits(w, 7))
}

// appendPadded appends u, which is under 10^width, as width digits.
func appendPadded(dst []byte, u uint64, width int) []byte {
	if width > 8 {
		dst, u, width = appendPadded(dst, u/1e8, width-8), u%1e8, 8
	}
	return appendTail(dst, digitWord(u)|zeros, 8-width)
}

package value

import (
	"cmp"
	"strconv"
	"strings"
)

// An int or a decimal equals a float if converting the float gives it. So an int is compared with the float's exact
// value, and a decimal with the shortest digits that identify the float: the decimal 0.1 equals the float 0.1.

// CompareIntFloat returns -1, 0 or 1 as v is below, equal to or above f.
func CompareIntFloat(v int64, f float64) int64 {
	if order := cmp.Compare(float64(v), f); order != 0 {
		return int64(order)
	}
	if f >= 1<<63 {
		return -1
	}
	return int64(cmp.Compare(v, int64(f)))
}

// CompareWideFloat is [CompareIntFloat] for a decimal.
func CompareWideFloat(v Int128, scale int, f float64) int64 {
	if order := cmp.Compare(WideToFloat(v, scale), f); order != 0 {
		return int64(order)
	}
	return compareShortest(v, scale, f)
}

// FloatDigits is how many decimal digits always survive a round trip through a float.
const FloatDigits = 15

// compareShortest compares a decimal with the shortest form of the float that is nearest to it.
func compareShortest(v Int128, scale int, nearest float64) int64 {
	if u := magnitude(v); u.hi == 0 && u.lo < pow10[FloatDigits] {
		return 0
	}
	digits, itsScale := shortestDigits(nearest)
	return CompareScaled(v, Widen(digits), scale, itsScale)
}

// shortestDigits returns the shortest form of f as a decimal, whose scale may be negative.
func shortestDigits(f float64) (digits int64, scale int) {
	var buf [numberRoom]byte
	mantissa, exponent, _ := strings.Cut(View(strconv.AppendFloat(buf[:0], f, 'e', -1, 64)), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, _ = strconv.ParseInt(whole+fraction, 10, 64) // at most 17
	power, _ := strconv.Atoi(exponent)
	return digits, len(fraction) - power
}

// IntAsFloat returns the float that equals v, if there is one.
func IntAsFloat(v int64) (float64, Fault) {
	if CompareIntFloat(v, float64(v)) != 0 {
		return 0, FinerThanFloat
	}
	return float64(v), OK
}

// WideAsFloat returns the float that equals a decimal, if there is one.
func WideAsFloat(v Int128, scale int) (float64, Fault) {
	nearest := WideToFloat(v, scale)
	if compareShortest(v, scale, nearest) != 0 {
		return 0, FinerThanFloat
	}
	return nearest, OK
}

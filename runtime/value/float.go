package value

import (
	"math"
	"strconv"
)

func finite(v float64) (float64, Fault) {
	if !(math.Abs(v) <= math.MaxFloat64) {
		return 0, Overflow
	}
	return v, OK
}

// AddFloat returns a + b.
func AddFloat(a, b float64) (float64, Fault) { return finite(a + b) }

// SubFloat returns a - b.
func SubFloat(a, b float64) (float64, Fault) { return finite(a - b) }

// MulFloat returns a * b.
func MulFloat(a, b float64) (float64, Fault) {
	return finite(float64(a * b)) // the conversion keeps arm64 from fusing it with a later sum
}

// DivFloat returns a / b.
func DivFloat(a, b float64) (float64, Fault) {
	if b == 0 {
		return 0, DivisionByZero
	}
	return finite(float64(a / b))
}

// ModFloat returns the remainder of a / b, which has the sign of a.
func ModFloat(a, b float64) (float64, Fault) {
	if b == 0 {
		return 0, DivisionByZero
	}
	return math.Mod(a, b), OK
}

// Sqrt returns the square root of v.
func Sqrt(v float64) (float64, Fault) {
	if v < 0 {
		return 0, Undefined
	}
	return math.Sqrt(v), OK
}

// NegFloat returns -v.
func NegFloat(v float64) float64 { return -v }

// AbsFloat returns the magnitude of v.
func AbsFloat(v float64) float64 { return math.Abs(v) }

// FloorFloat rounds v down to a whole number.
func FloorFloat(v float64) float64 { return math.Floor(v) }

// CeilFloat rounds v up to a whole number.
func CeilFloat(v float64) float64 { return math.Ceil(v) }

// TruncFloat rounds v toward zero.
func TruncFloat(v float64) float64 { return math.Trunc(v) }

// RoundFloat rounds the shortest form of v to digits decimal places, which may be negative,
// with ties away from zero. So 1.005 is a tie, although the float lies just below it.
func RoundFloat(v float64, digits int) float64 {
	const exactPowers = 22 // a float holds the powers of ten up to this one
	if digits < 0 || digits > exactPowers {
		return roundShortest(v, digits)
	}
	size, unit := math.Abs(v), math.Pow10(digits)
	whole := math.Floor(size * unit)
	if whole >= 1e14 { // the tie would have more than FloatDigits digits
		return roundShortest(v, digits)
	}
	if size >= (whole+0.5)/unit {
		whole++
	}
	return math.Copysign(whole/unit, v)
}

// roundShortest is RoundFloat for any number and place.
func roundShortest(v float64, digits int) float64 {
	mantissa, scale := shortestDigits(v)
	if scale <= digits {
		return v
	}
	var buf [numberRoom]byte
	text := strconv.AppendInt(buf[:0], Narrow(RoundWide(Widen(mantissa), scale-digits)), 10)
	text = strconv.AppendInt(append(text, 'e'), int64(-digits), 10)
	rounded, err := strconv.ParseFloat(View(text), 64)
	if err != nil { // no float is that large
		return v
	}
	return math.Copysign(rounded, v)
}

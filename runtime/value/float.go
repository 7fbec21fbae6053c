package value

import "math"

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

// RoundFloat rounds v to digits decimal places, which may be negative, with ties away from zero.
// It returns v itself if a float cannot hold that place, or the rounded number.
func RoundFloat(v float64, digits int) float64 {
	const limit = 308
	if digits < -limit {
		return 0
	}
	if digits > limit {
		return v
	}
	unit := math.Pow10(max(digits, -digits))
	var rounded float64
	scaled := v * unit
	if digits >= 0 {
		rounded = math.Round(scaled) / unit
	} else {
		scaled = v / unit
		rounded = float64(math.Round(scaled) * unit)
	}
	if math.Abs(scaled) >= 1<<52 || math.IsInf(rounded, 0) {
		return v
	}
	return rounded
}

package value

import "math"

// AddInt returns a + b.
func AddInt(a, b int64) (int64, Fault) {
	sum := a + b
	if (sum^a)&(sum^b) < 0 {
		return 0, Overflow
	}
	return sum, OK
}

// SubInt returns a - b.
func SubInt(a, b int64) (int64, Fault) {
	difference := a - b
	if (a^b)&(a^difference) < 0 {
		return 0, Overflow
	}
	return difference, OK
}

// MulInt returns a * b.
func MulInt(a, b int64) (int64, Fault) {
	product := MulWiden(a, b)
	if product.Hi != int64(product.Lo)>>63 {
		return 0, Overflow
	}
	return int64(product.Lo), OK
}

// NegInt returns -v.
func NegInt(v int64) (int64, Fault) { return SubInt(0, v) }

// AbsInt returns the magnitude of v.
func AbsInt(v int64) (int64, Fault) {
	if v == math.MinInt64 {
		return 0, Overflow
	}
	return Abs64(v), OK
}

// ModInt returns the remainder of a / b, which has the sign of a.
func ModInt(a, b int64) (int64, Fault) {
	if b == 0 {
		return 0, DivisionByZero
	}
	return a % b, OK
}

// QuoInt returns a / b, rounded toward zero.
func QuoInt(a, b int64) (int64, Fault) {
	if b == 0 {
		return 0, DivisionByZero
	}
	if b == -1 && a == math.MinInt64 {
		return 0, Overflow
	}
	return a / b, OK
}

// DivInt returns a / b as a float.
func DivInt(a, b int64) (float64, Fault) {
	if b == 0 {
		return 0, DivisionByZero
	}
	return float64(a) / float64(b), OK
}

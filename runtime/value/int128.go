package value

import "math/bits"

// Int128 is a two's complement integer: the unscaled value of a decimal of over 18 digits.
type Int128 struct {
	Lo uint64
	Hi int64
}

// maxDigits is the precision of the widest decimal.
const maxDigits = 38

// Pow10 returns 10^n, for n from 0 to 38.
func Pow10(n int) Int128 {
	low := min(n, 19)
	hi, lo := bits.Mul64(pow10[low], pow10[n-low])
	return Int128{lo, int64(hi)}
}

// Add64 returns a + b. Like all the operations named after a width, it does not check for
// overflow: it is for operands whose types prove that the result fits.
func Add64(a, b int64) int64 { return a + b }

// Sub64 returns a - b, unchecked.
func Sub64(a, b int64) int64 { return a - b }

// Mul64 returns a * b, unchecked.
func Mul64(a, b int64) int64 { return a * b }

// Neg64 returns -v, unchecked.
func Neg64(v int64) int64 { return -v }

// Abs64 returns the magnitude of v, unchecked.
func Abs64(v int64) int64 { return (v ^ v>>63) - v>>63 }

// Widen returns v in 128 bits.
func Widen(v int64) Int128 { return Int128{uint64(v), v >> 63} }

// Narrow returns v in 64 bits, unchecked.
func Narrow(v Int128) int64 { return int64(v.Lo) }

func (v Int128) fits64() bool { return v.Hi == int64(v.Lo)>>63 }

// MulWiden returns a * b, which always fits.
func MulWiden(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{lo, int64(hi) - a>>63&b - b>>63&a}
}

// Add128 returns a + b, unchecked.
func Add128(a, b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi + b.Hi + int64(carry)}
}

// Sub128 returns a - b, unchecked.
func Sub128(a, b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi - b.Hi - int64(borrow)}
}

// Mul128 returns a * b, unchecked.
func Mul128(a, b Int128) Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return Int128{lo, int64(hi) + a.Hi*int64(b.Lo) + b.Hi*int64(a.Lo)}
}

// Neg128 returns -v, unchecked.
func Neg128(v Int128) Int128 { return Sub128(Int128{}, v) }

// Abs128 returns the magnitude of v, unchecked.
func Abs128(v Int128) Int128 {
	sign := v.Hi >> 63
	return Sub128(Int128{v.Lo ^ uint64(sign), v.Hi ^ sign}, Int128{uint64(sign), sign})
}

func negateIf(v Int128, negative bool) Int128 {
	if negative {
		return Neg128(v)
	}
	return v
}

// Compare128 returns -1, 0 or 1 as a is less than, equal to or greater than b.
func Compare128(a, b Int128) int64 {
	if a.Hi != b.Hi {
		return 1 - 2*int64(bit(a.Hi < b.Hi))
	}
	return int64(bit(a.Lo > b.Lo) - bit(a.Lo < b.Lo))
}

// Carry returns what a + b has beyond the 128 bits of [Add128], in units of 2^128: -1, 0 or 1.
func Carry(a, b Int128) int64 {
	hi := Add128(a, b).Hi
	return (hi ^ a.Hi) & (hi ^ b.Hi) >> 63 & (a.Hi>>63 | 1)
}

package value

import (
	"math"
	"math/bits"
)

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
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{lo, int64(hi)}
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

// A uint128 is the magnitude of a decimal, for multiplying and dividing.
type uint128 struct{ hi, lo uint64 }

func magnitude(v Int128) uint128 {
	v = Abs128(v)
	return uint128{uint64(v.Hi), v.Lo}
}

func (u uint128) signed(negative bool) Int128 { return negateIf(Int128{u.lo, int64(u.hi)}, negative) }

func (u uint128) isZero() bool { return u.hi|u.lo == 0 }

func (u uint128) less(v uint128) bool {
	_, borrow := bits.Sub64(u.lo, v.lo, 0)
	_, borrow = bits.Sub64(u.hi, v.hi, borrow)
	return borrow != 0
}

// fitsDecimal reports whether u is under 10^38.
func (u uint128) fitsDecimal() bool {
	const limit = 1e38 << 0 // the shift makes it an integer
	return u.less(uint128{limit >> 64, limit % (1 << 64)})
}

func (u uint128) add(v uint64) uint128 {
	lo, carry := bits.Add64(u.lo, v, 0)
	return uint128{u.hi + carry, lo}
}

func (u uint128) sub(v uint128) uint128 {
	lo, borrow := bits.Sub64(u.lo, v.lo, 0)
	return uint128{u.hi - v.hi - borrow, lo}
}

// mul returns the 192 bits of u * v.
func (u uint128) mul(v uint64) (top uint64, low uint128) {
	carried, lo := bits.Mul64(u.lo, v)
	top, hi := bits.Mul64(u.hi, v)
	hi, carry := bits.Add64(hi, carried, 0)
	return top + carry, uint128{hi, lo}
}

func (u uint128) divMod(d uint128) (quotient, rest uint128) {
	if d.hi == 0 && u.hi >= d.lo {
		quotient.hi, u.hi = u.hi/d.lo, u.hi%d.lo
	}
	quotient.lo, rest = divide192(0, u, d)
	return quotient, rest
}

// divide192 divides top * 2^128 + u by d. The quotient must fit 64 bits.
func divide192(top uint64, u, d uint128) (uint64, uint128) {
	if d.hi == 0 {
		q, rest := bits.Div64(u.hi, u.lo, d.lo)
		return q, uint128{lo: rest}
	}
	// Guess from the divisor's leading 64 bits. That is at most 2 too high (Knuth, 4.3.1, theorem B).
	shift := bits.LeadingZeros64(d.hi)
	lead := func(hi, lo uint64) uint64 { return hi<<shift | lo>>(64-shift) }
	q := ^uint64(0)
	if lead(top, u.hi) < lead(d.hi, d.lo) {
		q, _ = bits.Div64(lead(top, u.hi), lead(u.hi, u.lo), lead(d.hi, d.lo))
	}
	for ; ; q-- {
		if productTop, product := d.mul(q); productTop < top || productTop == top && !u.less(product) {
			return q, u.sub(product)
		}
	}
}

package value

import "math/bits"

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

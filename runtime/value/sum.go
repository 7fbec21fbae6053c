package value

import (
	"encoding/binary"
	"math/big"
)

// A running sum of decimals is an [Int128] that wraps around, with a count of its carries. So it stays exact, in
// whatever order it is added up, and only the final result can overflow.

// FitSum returns a running sum, if it has at most 38 digits.
func FitSum(sum Int128, carries int64) (Int128, Fault) {
	if carries != 0 || !magnitude(sum).fitsDecimal() {
		return Int128{}, Overflow
	}
	return sum, OK
}

// Mean returns a running sum times 10^shift, divided by a count and rounded half-even.
func Mean(sum Int128, carries, count int64, shift int) (Int128, Fault) {
	if _, fault := FitSum(sum, carries); fault == OK {
		return DivWide(sum, Widen(count), shift)
	}
	whole := new(big.Int).Lsh(big.NewInt(carries), 128)
	return divideBig(whole.Add(whole, sum.big()), count, shift)
}

// Interpolate returns the decimal that lies part/whole of the way from low to high, times 10^shift and rounded
// half-even.
func Interpolate(low, high Int128, part, whole int64, shift int) (Int128, Fault) {
	if low.fits64() && high.fits64() {
		return DivWide(Add128(MulWiden(Narrow(low), whole-part), MulWiden(Narrow(high), part)), Widen(whole), shift)
	}
	x, y := low.big(), high.big()
	x.Mul(x, big.NewInt(whole-part))
	y.Mul(y, big.NewInt(part))
	return divideBig(x.Add(x, y), whole, shift)
}

// divideBig is [DivWide] for a dividend of over 38 digits, which it overwrites, and a positive divisor.
func divideBig(dividend *big.Int, divisor int64, shift int) (Int128, Fault) {
	negative := dividend.Sign() < 0
	dividend.Mul(dividend.Abs(dividend), Pow10(shift).big())
	quotient, rest := dividend.QuoRem(dividend, big.NewInt(divisor), new(big.Int))
	if quotient.BitLen() >= 128 {
		return Int128{}, Overflow
	}
	words := quotient.FillBytes(make([]byte, 16))
	u := uint128{hi: binary.BigEndian.Uint64(words), lo: binary.BigEndian.Uint64(words[8:])}
	u = u.add(bit(roundsUpToEven(u, uint128{lo: rest.Uint64()}, uint128{lo: uint64(divisor)})))
	if !u.fitsDecimal() {
		return Int128{}, Overflow
	}
	return u.signed(negative), OK
}

func (v Int128) big() *big.Int {
	n := new(big.Int).Lsh(big.NewInt(v.Hi), 64)
	return n.Add(n, new(big.Int).SetUint64(v.Lo))
}

// InterpolateFloat returns the float that lies a share of the way from low to high.
func InterpolateFloat(low, high, share float64) float64 {
	// The conversions keep arm64 from fusing a product with a sum.
	if span, fault := SubFloat(high, low); fault == OK {
		return low + float64(span*share)
	}
	return float64(low*(1-share)) + float64(high*share)
}

// Centred returns v less the first value of its group, as a float. A first value of up to nine digits is not
// subtracted, since floats hold such values well.
func Centred(v, first Int128, scale int) float64 {
	if magnitude(first).less(magnitude(Pow10(9))) {
		return WideToFloat(v, scale)
	}
	if distance, fault := SubWide(v, first); fault == OK {
		return WideToFloat(distance, scale)
	}
	return WideToFloat(v, scale) - WideToFloat(first, scale)
}

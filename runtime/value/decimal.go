package value

import (
	"encoding/binary"
	"math/big"
)

// AddWide returns a + b, if that has at most 38 digits.
func AddWide(a, b Int128) (Int128, Fault) {
	return FitSum(Add128(a, b), Carry(a, b))
}

// SubWide returns a - b, if that has at most 38 digits.
func SubWide(a, b Int128) (Int128, Fault) { return AddWide(a, Neg128(b)) }

// MulWide returns a * b, if that has at most 38 digits.
func MulWide(a, b Int128) (Int128, Fault) {
	if a.fits64() && b.fits64() {
		return MulWiden(Narrow(a), Narrow(b)), OK // at most 2^126
	}
	x, y := magnitude(a), magnitude(b)
	if y.hi != 0 {
		x, y = y, x
	}
	top, product := x.mul(y.lo)
	if y.hi|top != 0 || !product.fitsDecimal() {
		return Int128{}, Overflow
	}
	return product.signed(a.Hi^b.Hi < 0), OK
}

// ScaleUp returns v * 10^digits, if that has at most 38 digits.
func ScaleUp(v Int128, digits int) (Int128, Fault) { return MulWide(v, Pow10(min(digits, maxDigits))) }

// DivWide returns a * 10^shift / b, rounded half-even, if that has at most 38 digits. shift is
// not negative.
func DivWide(a, b Int128, shift int) (Int128, Fault) {
	if b == (Int128{}) {
		return Int128{}, DivisionByZero
	}
	dividend, divisor := magnitude(a), magnitude(b)
	if dividend.hi == 0 && shift < len(pow10) {
		_, dividend = dividend.mul(pow10[shift])
		shift = 0
	}
	quotient, rest := dividend.divMod(divisor)
	for ; shift > 0; shift -= 19 { // long division, 19 digits at a time
		unit := pow10[min(shift, 19)]
		top, scaled := quotient.mul(unit)
		if top != 0 || !scaled.fitsDecimal() {
			return Int128{}, Overflow
		}
		top, rest = rest.mul(unit)
		var digits uint64
		digits, rest = divide192(top, rest, divisor)
		quotient = scaled.add(digits)
	}
	quotient = quotient.add(bit(roundsUpToEven(quotient, rest, divisor)))
	if !quotient.fitsDecimal() {
		return Int128{}, Overflow
	}
	return quotient.signed(a.Hi^b.Hi < 0), OK
}

func roundsUpToEven(quotient, rest, divisor uint128) bool {
	return divisor.sub(rest).less(rest.add(quotient.lo & 1))
}

// ModWide returns the remainder of a / b, which has the sign of a. Both have the same scale.
func ModWide(a, b Int128) (Int128, Fault) {
	if b == (Int128{}) {
		return Int128{}, DivisionByZero
	}
	_, rest := magnitude(a).divMod(magnitude(b))
	return rest.signed(a.Hi < 0), OK
}

// dropDigits divides the magnitude of v by unit, which stands for 10^digits.
func dropDigits(v Int128, digits int) (kept, dropped, unit uint128) {
	if digits > maxDigits { // any unit over twice the largest decimal gives the same results
		return uint128{}, magnitude(v), uint128{hi: ^uint64(0)}
	}
	unit = magnitude(Pow10(digits))
	kept, dropped = magnitude(v).divMod(unit)
	return kept, dropped, unit
}

// ScaleDownExact returns v / 10^digits, if the digits dropped are all zero.
func ScaleDownExact(v Int128, digits int) (Int128, Fault) {
	kept, dropped, _ := dropDigits(v, digits)
	if !dropped.isZero() {
		return Int128{}, TooManyDecimals
	}
	return kept.signed(v.Hi < 0), OK
}

// RoundWide returns v / 10^digits, rounded to the nearest, with ties away from zero.
func RoundWide(v Int128, digits int) Int128 {
	kept, dropped, unit := dropDigits(v, digits)
	return kept.add(bit(!dropped.less(unit.sub(dropped)))).signed(v.Hi < 0)
}

// RoundWideEven returns v / 10^digits, rounded to the nearest, with ties to the even one.
func RoundWideEven(v Int128, digits int) Int128 {
	kept, dropped, unit := dropDigits(v, digits)
	return kept.add(bit(roundsUpToEven(kept, dropped, unit))).signed(v.Hi < 0)
}

// FloorWide returns v / 10^digits, rounded down.
func FloorWide(v Int128, digits int) Int128 {
	kept, dropped, _ := dropDigits(v, digits)
	return kept.add(bit(v.Hi < 0 && !dropped.isZero())).signed(v.Hi < 0)
}

// CeilWide returns v / 10^digits, rounded up.
func CeilWide(v Int128, digits int) Int128 { return Neg128(FloorWide(Neg128(v), digits)) }

// TruncWide returns v / 10^digits, rounded toward zero.
func TruncWide(v Int128, digits int) Int128 {
	kept, _, _ := dropDigits(v, digits)
	return kept.signed(v.Hi < 0)
}

// FitDigits returns v, if it has at most precision digits.
func FitDigits(v Int128, precision int) (Int128, Fault) {
	if !magnitude(v).less(magnitude(Pow10(precision))) {
		return Int128{}, Overflow
	}
	return v, OK
}

// CompareScaled is [Compare128] for decimals of different scales.
func CompareScaled(a, b Int128, aScale, bScale int) int64 {
	if aScale > bScale {
		return -CompareScaled(b, a, bScale, aScale)
	}
	scaled, fault := ScaleUp(a, bScale-aScale)
	if fault != OK { // larger than any b, so its sign decides
		return a.Hi>>63 | 1
	}
	return Compare128(scaled, b)
}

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
	return divideBig(whole.Add(whole, sum.Big()), count, shift)
}

// Interpolate returns the decimal that lies part/whole of the way from low to high, times 10^shift and rounded
// half-even.
func Interpolate(low, high Int128, part, whole int64, shift int) (Int128, Fault) {
	if low.fits64() && high.fits64() {
		return DivWide(Add128(MulWiden(Narrow(low), whole-part), MulWiden(Narrow(high), part)), Widen(whole), shift)
	}
	x, y := low.Big(), high.Big()
	x.Mul(x, big.NewInt(whole-part))
	y.Mul(y, big.NewInt(part))
	return divideBig(x.Add(x, y), whole, shift)
}

// divideBig is [DivWide] for a dividend of over 38 digits, which it overwrites, and a positive divisor.
func divideBig(dividend *big.Int, divisor int64, shift int) (Int128, Fault) {
	negative := dividend.Sign() < 0
	dividend.Mul(dividend.Abs(dividend), Pow10(shift).Big())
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

// Big returns the same number.
func (v Int128) Big() *big.Int {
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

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

// Package math gives different last bits on different processors, through assembly and fused
// multiplications. Here every fusion is explicit, and the work is done in pairs of floats, so
// results that a float can hold, such as log10(1000), come out exact.

// Ln returns the natural logarithm of v.
func Ln(v float64) (float64, Fault) {
	if v <= 0 {
		return 0, Undefined
	}
	return logarithm(v).hi, OK
}

// Log10 returns the decimal logarithm of v.
func Log10(v float64) (float64, Fault) {
	if v <= 0 {
		return 0, Undefined
	}
	const log10E = 0x1.bcb7b1526e50ep-2
	return logarithm(v).mul(doubleDouble{log10E, math.Log10E - log10E}).hi, OK
}

// Exp returns e to the power v.
func Exp(v float64) (float64, Fault) { return finite(exponential(doubleDouble{hi: v})) }

// PowFloat returns a to the power b.
func PowFloat(a, b float64) (float64, Fault) {
	switch {
	case b == 0:
		return 1, OK
	case b == 2:
		return MulFloat(a, a)
	case a == 0 && b < 0:
		return 0, DivisionByZero
	case a == 0:
		return 0, OK
	case a < 0 && b != math.Trunc(b):
		return 0, Undefined
	}
	const decisive = 1e30 // any larger power is as surely zero, one or an overflow
	power := exponential(logarithm(math.Abs(a)).mul(doubleDouble{hi: min(max(b, -decisive), decisive)}))
	if a < 0 && math.Mod(b, 2) != 0 {
		power = -power
	}
	return finite(power)
}

// A doubleDouble is the unevaluated sum hi + lo, where hi is the float nearest to it.
type doubleDouble struct{ hi, lo float64 }

func exactSum(a, b float64) doubleDouble {
	sum := a + b
	fromB := sum - a
	return doubleDouble{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (x doubleDouble) add(y doubleDouble) doubleDouble {
	sum := exactSum(x.hi, y.hi)
	return exactSum(sum.hi, sum.lo+(x.lo+y.lo))
}

func (x doubleDouble) mul(y doubleDouble) doubleDouble {
	product := float64(x.hi * y.hi)
	return exactSum(product, math.FMA(x.hi, y.lo, math.FMA(x.lo, y.hi, math.FMA(x.hi, y.hi, -product))))
}

func timesLn2(n float64) doubleDouble {
	const ln2 = 0x1.62e42fefa39efp-1
	return doubleDouble{ln2, math.Ln2 - ln2}.mul(doubleDouble{hi: n})
}

// logarithm sums ln(m) = 2s (1 + s²/3 + s⁴/5 + …), where s = (m-1) / (m+1) and m is near 1.
func logarithm(v float64) doubleDouble {
	m, twos := math.Frexp(v)
	if m < math.Sqrt2/2 {
		m, twos = m+m, twos-1
	}
	above := exactSum(m, 1)
	s := doubleDouble{hi: (m - 1) / above.hi}
	s.lo = math.FMA(-s.hi, above.lo, math.FMA(-s.hi, above.hi, m-1)) / above.hi
	square := s.mul(s)

	var sum doubleDouble
	for n := 27.0; n >= 7; n -= 2 {
		sum.hi = math.FMA(sum.hi, square.hi, 1/n)
	}
	const fifth, third = 0x1.999999999999ap-3, 0x1.5555555555555p-2
	for _, c := range [...]doubleDouble{{fifth, 1.0/5 - fifth}, {third, 1.0/3 - third}, {1, 0}} {
		sum = sum.mul(square).add(c)
	}
	return sum.mul(s.add(s)).add(timesLn2(float64(twos)))
}

// exponential sums exp(r) = 1 + r + r²/2! + …, where r is x less the nearest multiple of ln(2).
func exponential(x doubleDouble) float64 {
	switch {
	case x.hi > 710:
		return math.Inf(1)
	case x.hi < -746:
		return 0
	}
	twos := math.Round(float64(x.hi * math.Log2E))
	r := x.add(timesLn2(-twos))

	tail := 1.0
	for n := 17.0; n > 4; n-- {
		tail = math.FMA(tail, r.hi/n, 1)
	}
	sum := doubleDouble{hi: tail / 24}
	const sixth = 0x1.5555555555555p-3
	for _, c := range [...]doubleDouble{{sixth, 1.0/6 - sixth}, {0.5, 0}, {1, 0}, {1, 0}} {
		sum = sum.mul(r).add(c)
	}
	return math.Ldexp(sum.hi, int(twos))
}

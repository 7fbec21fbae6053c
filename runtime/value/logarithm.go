package value

import "math"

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

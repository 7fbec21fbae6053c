package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func toBig(v Int128) *big.Int {
	b := big.NewInt(v.Hi)
	return b.Add(b.Lsh(b, 64), new(big.Int).SetUint64(v.Lo))
}

// randomDecimal favours ties, nines and the edges of words.
func randomDecimal(random *rand.Rand) Int128 {
	var v Int128
	switch random.IntN(4) {
	case 0:
		v = Mul128(Pow10(random.IntN(37)), Widen(5*random.Int64N(20)))
	case 1:
		v = Sub128(Pow10(random.IntN(39)), Widen(1))
	case 2:
		v = Add128(Int128{Hi: 1 << random.IntN(63) >> random.IntN(2), Lo: uint64(random.IntN(2)) << 63}, Widen(random.Int64N(3)-1))
	default:
		v = TruncWide(Int128{random.Uint64(), random.Int64N(1 << 62)}, random.IntN(38))
	}
	return negateIf(v, random.IntN(2) == 0)
}

func bigDivEven(a, b *big.Int) *big.Int {
	q, rest := new(big.Int).QuoRem(a, b, new(big.Int))
	if half := rest.Lsh(rest, 1).CmpAbs(b); half > 0 || half == 0 && q.Bit(0) == 1 {
		q.Add(q, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return q
}

func TestDecimalsAgainstBig(t *testing.T) {
	random, limit := newRandom(), bigPow10(maxDigits)
	for range 30_000 {
		a, b, n := randomDecimal(random), randomDecimal(random), random.IntN(41)
		x, y, unit := toBig(a), toBig(b), bigPow10(n)
		same := func(name string, got Int128, want *big.Int) {
			if toBig(got).Cmp(want) != 0 {
				t.Fatalf("%s(%v, %v, %d) = %v, want %v", name, x, y, n, toBig(got), want)
			}
		}
		checked := func(name string, want *big.Int) func(Int128, Fault) {
			return func(got Int128, fault Fault) {
				if fits := want.CmpAbs(limit) < 0; fits && fault != OK || !fits && fault != Overflow {
					t.Fatalf("%s(%v, %v, %d) %s, want %v", name, x, y, n, fault.Problem(), want)
				} else if fits {
					same(name, got, want)
				}
			}
		}
		product, scaled := new(big.Int).Mul(x, y), new(big.Int).Mul(x, unit)
		checked("AddWide", new(big.Int).Add(x, y))(AddWide(a, b))
		checked("SubWide", new(big.Int).Sub(x, y))(SubWide(a, b))
		checked("MulWide", product)(MulWide(a, b))
		checked("ScaleUp", scaled)(ScaleUp(a, n))
		if product.CmpAbs(limit) < 0 {
			same("Mul128", Mul128(a, b), product)
		}
		if y.Sign() != 0 {
			checked("DivWide", bigDivEven(scaled, y))(DivWide(a, b, n))
			checked("DivWide far", bigDivEven(new(big.Int).Mul(scaled, unit), y))(DivWide(a, b, 2*n))
			checked("ModWide", new(big.Int).Rem(x, y))(ModWide(a, b))
		}

		truncated, dropped := new(big.Int).QuoRem(x, unit, new(big.Int))
		same("TruncWide", TruncWide(a, n), truncated)
		same("FloorWide", FloorWide(a, n), new(big.Int).Div(x, unit))
		same("CeilWide", CeilWide(a, n), new(big.Int).Neg(new(big.Int).Div(new(big.Int).Neg(x), unit)))
		same("RoundWideEven", RoundWideEven(a, n), bigDivEven(x, unit))
		nearest, _ := new(big.Int).SetString(new(big.Rat).SetFrac(x, unit).FloatString(0), 10)
		same("RoundWide", RoundWide(a, n), nearest)
		if got, fault := ScaleDownExact(a, n); (fault == OK) != (dropped.Sign() == 0) || fault == OK && got != TruncWide(a, n) {
			t.Fatalf("ScaleDownExact(%v, %d) = %v, %s", x, n, toBig(got), fault.Code())
		}
		if n > maxDigits {
			continue
		}
		if _, fault := FitDigits(a, n); (fault == OK) != (x.CmpAbs(unit) < 0) {
			t.Fatalf("FitDigits(%v, %d): %s", x, n, fault.Code())
		}
		same("Compare128", Widen(Compare128(a, b)), big.NewInt(int64(x.Cmp(y))))
		same("CompareScaled", Widen(CompareScaled(b, a, n, 0)), big.NewInt(int64(y.Cmp(scaled))))

		exact := new(big.Rat).SetFrac(x, unit)
		if want, _ := exact.Float64(); WideToFloat(a, n) != want {
			t.Fatalf("WideToFloat(%v, %d) = %v, want %v", x, n, WideToFloat(a, n), want)
		}
		text := string(AppendWide([]byte("x"), a, n))[1:]
		if back, fault := ParseDecimal(text, nil, maxDigits, n); text != exact.FloatString(n) || back != a || fault != OK {
			t.Fatalf("AppendWide(%v, %d) = %s, which reads back as %v", x, n, text, toBig(back))
		}
	}
}

func TestIntsAgainstBig(t *testing.T) {
	edges := []int64{0, 1, -1, 2, -2, 7, 1 << 31, 1 << 32, -1 << 31, 3037000500, -3037000499, math.MaxInt64, math.MinInt64, math.MinInt64 + 1}
	for name, op := range map[string]struct {
		ours   func(a, b int64) (int64, Fault)
		theirs func(z, a, b *big.Int) *big.Int
	}{
		"+": {AddInt, (*big.Int).Add}, "-": {SubInt, (*big.Int).Sub}, "*": {MulInt, (*big.Int).Mul},
		"/": {QuoInt, (*big.Int).Quo}, "%": {ModInt, (*big.Int).Rem},
	} {
		for _, a := range edges {
			for _, b := range edges {
				x, y := big.NewInt(a), big.NewInt(b)
				var want any = Overflow
				if b == 0 && (name == "/" || name == "%") {
					want = DivisionByZero
				} else if exact := op.theirs(new(big.Int), x, y); exact.IsInt64() {
					want = exact.Int64()
				}
				got, fault := op.ours(a, b)
				expect(t, x.String()+name+y.String(), got, fault, want)
			}
		}
	}
}

func TestOverflowedSumStaysRefused(t *testing.T) {
	largest := Sub128(Pow10(38), Widen(1))
	if back := Accumulate(Accumulate(largest, Pow10(37)), Neg128(Pow10(37))); back != largest {
		t.Errorf("a sum that passes 38 digits and comes back is %v", toBig(back))
	}
	for _, step := range []Int128{largest, Neg128(largest)} {
		overflowed := Accumulate(step, step)
		for _, sum := range []Int128{overflowed, Accumulate(overflowed, Neg128(step)), Accumulate(largest, overflowed)} {
			v, fault := FitDigits(sum, 38)
			expect(t, "FitDigits", v, fault, Overflow)
			v, fault = DivWide(sum, Widen(1000), 0)
			expect(t, "DivWide", v, fault, Overflow)
			i, fault := WideToInt(sum)
			expect(t, "WideToInt", i, fault, OutOfRange)
		}
	}
}

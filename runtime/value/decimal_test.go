package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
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

func TestRunningSumIsExactOnTheWay(t *testing.T) {
	random := newRandom()
	fitting := func(n *big.Int) *big.Int {
		if n.CmpAbs(bigPow10(38)) >= 0 {
			return nil
		}
		return n
	}
	check := func(name string, got Int128, fault Fault, want *big.Int) {
		t.Helper()
		if (fault == OK) != (want != nil) || want != nil && toBig(got).Cmp(want) != 0 {
			t.Fatalf("%s is %v with fault %d, want %v", name, toBig(got), fault, want)
		}
	}
	for range 2000 {
		var sum Int128
		var carries int64
		exact := new(big.Int)
		for count := int64(1); count <= 12; count++ {
			v, shift := randomDecimal(random), random.IntN(7)
			sum, carries = Add128(sum, v), carries+Carry(sum, v)
			exact.Add(exact, toBig(v))
			got, fault := FitSum(sum, carries)
			check("the sum", got, fault, fitting(exact))
			got, fault = Mean(sum, carries, count, shift)
			check("the mean", got, fault, fitting(bigDivEven(new(big.Int).Mul(exact, bigPow10(shift)), big.NewInt(count))))

			other, part := randomDecimal(random), random.Int64N(1000)
			weighted := new(big.Int).Mul(toBig(v), big.NewInt(1000-part))
			weighted.Add(weighted, new(big.Int).Mul(toBig(other), big.NewInt(part)))
			got, fault = Interpolate(v, other, part, 1000, shift)
			check("the interpolation", got, fault, fitting(bigDivEven(weighted.Mul(weighted, bigPow10(shift)), big.NewInt(1000))))
		}
	}
}

func TestComparingWithFloatsIsExact(t *testing.T) {
	random := newRandom()
	for range 20_000 {
		v, scale := randomDecimal(random), random.IntN(39)
		f := WideToFloat(v, scale)
		if random.IntN(3) == 0 {
			f = math.Nextafter(f, float64(random.IntN(2)*2-1)*math.MaxFloat64)
		}
		spelled, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
		if got, want := CompareWideFloat(v, scale, f), new(big.Rat).SetFrac(toBig(v), bigPow10(scale)).Cmp(spelled); got != int64(want) {
			t.Fatalf("%v at scale %d against %v gives %d, want %d", toBig(v), scale, f, got, want)
		}
		n := Narrow(v) + random.Int64N(3) - 1
		f = float64(Narrow(v))
		if got, want := CompareIntFloat(n, f), new(big.Rat).SetInt64(n).Cmp(new(big.Rat).SetFloat64(f)); got != int64(want) {
			t.Fatalf("%d against %v gives %d, want %d", n, f, got, want)
		}
	}
}

package value

import (
	"math/rand/v2"
	"testing"
)

// samples is more than a branch predictor can learn.
const samples = 1 << 16

// randomInt has from one to most digits, all lengths alike, and either sign.
func randomInt(r *rand.Rand, most int) int64 {
	return r.Int64N(int64(pow10[1+r.IntN(most)])) * (1 - 2*r.Int64N(2))
}

func randomMicros(r *rand.Rand) int64 { return r.Int64N(2e9) * microsPerSecond }

// benchmarkBothWays times writing values, and reading that text.
func benchmarkBothWays[T any](b *testing.B, draw func(*rand.Rand) T, write func([]byte, T) []byte, read func(string) (T, bool)) {
	random := newRandom()
	values, texts := new([samples]T), new([samples]string)
	for i := range values {
		values[i] = draw(random)
		texts[i] = string(write(nil, values[i]))
	}
	b.Run("write", func(b *testing.B) {
		buf := make([]byte, 0, 64)
		for i := range b.N {
			write(buf, values[i%samples])
		}
	})
	b.Run("read", func(b *testing.B) {
		for i := range b.N {
			if _, ok := read(texts[i%samples]); !ok {
				b.Fatal(texts[i%samples])
			}
		}
	})
}

func succeeded[T any](v T, fault Fault) (T, bool) { return v, fault == OK }

func BenchmarkQuantity(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) int64 { return r.Int64N(50) }, AppendInt, FastInt)
}

func BenchmarkInt(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) int64 { return randomInt(r, 7) }, AppendInt, FastInt)
}

func BenchmarkLongInt(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) int64 { return 1e9 + r.Int64N(1e14) }, AppendInt, FastInt)
}

func BenchmarkDecimal(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) int64 { return randomInt(r, 6) },
		func(dst []byte, v int64) []byte { return AppendDecimal(dst, v, 2) },
		func(s string) (int64, bool) { return FastDecimal(s, '.', 12, 2) })
}

func BenchmarkGroupedDecimal(b *testing.B) {
	n := &Notation{Decimal: ",", Grouping: "."}
	benchmarkBothWays(b, func(r *rand.Rand) Int128 { return Widen(randomInt(r, 9)) },
		func(dst []byte, v Int128) []byte { return n.AppendWide(dst, v, 2) },
		func(s string) (Int128, bool) { return succeeded(ParseDecimal(s, n, 12, 2)) })
}

func fastFloat(s string) (float64, bool) { return FastFloat(s, '.') }

func BenchmarkShortFloat(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) float64 { return float64(randomInt(r, 6)) / 1000 }, AppendFloat, fastFloat)
}

func BenchmarkLongFloat(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) float64 { return 1 + r.Float64()*1000 }, AppendFloat, fastFloat)
}

func BenchmarkDate(b *testing.B) {
	benchmarkBothWays(b, func(r *rand.Rand) int64 { return r.Int64N(30000) }, AppendDate, FastDate)
}

func BenchmarkMaskedDate(b *testing.B) {
	m := MustDateMask("dd/MM/yyyy")
	benchmarkBothWays(b, func(r *rand.Rand) int64 { return r.Int64N(30000) }, m.AppendDate,
		func(s string) (int64, bool) { return succeeded(ParseDate(s, m)) })
}

func BenchmarkTimestamp(b *testing.B) {
	benchmarkBothWays(b, randomMicros, func(dst []byte, v int64) []byte { return AppendTimestamp(dst, v, nil) }, FastTimestamp)
}

func BenchmarkZonedTimestamp(b *testing.B) {
	m, z := MustDateMask("dd/MM/yyyy HH:mm:ss"), paris(b)
	benchmarkBothWays(b, randomMicros,
		func(dst []byte, v int64) []byte { return m.AppendTimestamp(dst, v, z) },
		func(s string) (int64, bool) {
			v, fault := ParseTimestamp(s, m, z)
			return v, fault == OK || fault == AmbiguousTime
		})
}

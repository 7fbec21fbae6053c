package window

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestFloatSumIsTheExactSumRoundedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draws := []func() float64{
		random.NormFloat64,
		func() float64 { return math.Ldexp(float64(random.IntN(5)-2), 53*random.IntN(3)-random.IntN(2)) }, // ties
		func() float64 { return math.Ldexp(random.Float64()-0.5, random.IntN(2100)-1075) },
		func() float64 { return float64(random.IntN(3)-1) * math.MaxFloat64 },
	}
	var s FloatSum
	for trial := range 400 {
		s.Reset()
		rows := 1 + random.IntN(9)
		var values []float64
		for range 50 {
			v := draws[random.IntN(1+trial%len(draws))]()
			values = append(values, v)
			frame := values[max(len(values)-rows, 0):]
			exact := new(big.Rat)
			for _, v := range frame {
				exact.Add(exact, new(big.Rat).SetFloat64(v))
			}
			want, _ := exact.Float64()
			if got, count := s.Push(rows, v, false); got != want || count != int64(len(frame)) {
				t.Fatalf("the sum of %v is %v of %d values, want %v", frame, got, count, want)
			}
		}
	}
}

func BenchmarkFloatSum(b *testing.B) {
	for name, rows := range map[string]int{"1000": 1000, "100000": 100_000} {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var s FloatSum
			for b.Loop() {
				s.Push(rows, random.NormFloat64(), false)
			}
		})
	}
}

package value

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestShortsAreWhatTheAppendFunctionsGive(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 15))
	edges := []int64{
		0, 1, 9, 10, 9999, 10000, 9999999, 1e7, 99999999, 1e8, 1 << 32, 1<<32 + 5, math.MaxInt64, math.MinInt64,
	}
	short := 0
	for range 20_000 {
		values, scale := make([]int64, 1+random.IntN(64)), random.IntN(9)
		for i := range values {
			values[i] = random.Int64N(int64(pow10[1+random.IntN(9)]))
			if random.IntN(8) == 0 {
				values[i] = edges[random.IntN(len(edges))]
			}
			values[i] *= int64(1 - 2*random.IntN(2))
		}
		var texts [64]Short
		long := ShortDecimals(&texts, values, scale)
		for i, v := range values {
			if long>>i&1 != 0 {
				continue
			}
			short++
			if got, want := string(texts[i][:texts[i].Len()]), string(AppendDecimal(nil, v, scale)); got != want {
				t.Fatalf("%d at scale %d, in place %d of %d, is %q, not %q", v, scale, i, len(values), got, want)
			}
		}
	}
	if short < 200_000 {
		t.Errorf("only %d values were short", short)
	}

	days := []int64{FirstDay, -1, 0, 0, 19782, LastDay, LastDay + 1, LastDay + 1}
	var texts [64]Short
	if long := ShortDates(&texts, days); long != 0b11000000 {
		t.Errorf("the long dates are %b", long)
	}
	for i, day := range days[:6] {
		if got, want := string(texts[i][:texts[i].Len()]), string(AppendDate(nil, day)); got != want {
			t.Errorf("day %d is %q, not %q", day, got, want)
		}
	}
}

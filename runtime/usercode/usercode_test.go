package usercode

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/runtime/value"
)

func TestChecks(t *testing.T) {
	east := time.FixedZone("", 3600)
	for i, test := range []struct {
		call func(c *Call)
		code string
	}{
		{func(c *Call) { c.String("é") }, ""},
		{func(c *Call) { c.String("\xff") }, "BAD_ENCODING"},
		{func(c *Call) { c.Float(math.NaN()) }, "NOT_FLOAT"},
		{func(c *Call) { c.Float(math.Inf(-1)) }, "OUT_OF_RANGE"},
		{func(c *Call) { c.Unsigned(1 << 63) }, "OUT_OF_RANGE"},
		{func(c *Call) { Narrow[int8](c, -128) }, ""},
		{func(c *Call) { Narrow[int8](c, 128) }, "OUT_OF_RANGE"},
		{func(c *Call) { Narrow[uint64](c, -1) }, "OUT_OF_RANGE"},
		{func(c *Call) { c.Date(time.Date(1, 1, 1, 0, 0, 0, 0, east)) }, ""},
		{func(c *Call) { c.Date(time.Date(2026, 1, 1, 0, 0, 0, 1, east)) }, "NOT_DATE"},
		{func(c *Call) { c.Date(Day(value.LastDay + 1)) }, "OUT_OF_RANGE"},
		{func(c *Call) { c.Timestamp(Time(value.FirstMicro)) }, ""},
		{func(c *Call) { c.Timestamp(Time(value.LastMicro)) }, ""},
		{func(c *Call) { c.Timestamp(Time(value.FirstMicro - 1)) }, "OUT_OF_RANGE"},
		{func(c *Call) { c.Timestamp(Time(value.LastMicro + 1)) }, "OUT_OF_RANGE"},
		{func(c *Call) { c.Timestamp(time.Unix(0, 1)) }, "TOO_PRECISE"},
		{func(c *Call) { c.Exact(big.NewRat(1, 3), 38, 20) }, "TOO_PRECISE"},
		{func(c *Call) { c.Exact(big.NewRat(-100, 1), 4, 2) }, "OUT_OF_RANGE"},
		{func(c *Call) { c.BigDigits(new(big.Int).Lsh(big.NewInt(1), 200), 38) }, "OUT_OF_RANGE"},
	} {
		var c Call
		test.call(&c)
		if (c.Problem == nil) != (test.code == "") || c.Problem != nil && c.Problem.Code != test.code {
			t.Errorf("case %d: got %v, want %q", i, c.Problem, test.code)
		}
	}
}

func TestRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var c Call
		wide := value.Int128{Lo: random.Uint64(), Hi: (random.Int64() - 1<<62) >> (1 + random.IntN(63))}
		scale, text := random.IntN(39), strings.Repeat("\xff", random.IntN(9))
		day := value.FirstDay + random.Int64N(value.LastDay-value.FirstDay)
		if c.Exact(BigRat(wide, scale), 38, scale) != wide || c.Date(Day(day)) != day || c.Problem != nil {
			t.Fatalf("%v at scale %d, or day %d, does not come back: %v", wide, scale, day, c.Problem)
		}
		var p Packer
		count := 1 + random.IntN(4)
		for i := range count {
			start := len(p)
			p = p.Null().String(text).Null().Wide(wide).Int(day).Bool(i == 1).Float(-0.5)
			c.EndRow(p, start)
		}
		for i, rest := 0, string(p); i < count; i++ {
			row, after, more := Cut(rest)
			if rest = after; more != (i < count-1) || StringAt(row, 0) != text || !Has(row, 0) || Has(row, 1) ||
				WideAt(row, 2) != wide || IntAt(row, 3) != day || BoolAt(row, 4) != (i == 1) || FloatAt(row, 5) != -0.5 {
				t.Fatalf("row %d of %q does not come back", i, p)
			}
		}
	}
}

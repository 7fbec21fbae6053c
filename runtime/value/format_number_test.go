package value

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func TestAppendFloat(t *testing.T) {
	for want, v := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "1.0": 1, "0.1": 0.1, "-46.51": -46.51, "0.0001": 1e-4, "1e-05": 1e-5, "1.5e-07": 1.5e-7,
		"1000000000000000.0": 1e15, "1e+16": 1e16, "1e+20": 1e20, "0.3333333333333333": 1.0 / 3,
	} {
		if got := string(AppendFloat(nil, v)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFormattersAgainstStrconv(t *testing.T) {
	random := newRandom()
	for range 200_000 {
		v := int64(random.Uint64()) >> random.IntN(64)
		if got := string(AppendInt([]byte("x"), v)); got != "x"+strconv.FormatInt(v, 10) {
			t.Fatalf("AppendInt(%d) = %s", v, got)
		}
		f := float64(v) / float64(pow10[random.IntN(9)])
		if size := math.Abs(f); size < 1e-4 || size >= 1e16 {
			continue
		}
		if got := string(AppendFloat(nil, f)); strings.TrimSuffix(got, ".0") != strconv.FormatFloat(f, 'f', -1, 64) {
			t.Fatalf("AppendFloat(%v) = %s", f, got)
		}
	}
	checkPairs(t, [][2]any{
		{string(AppendInt(nil, math.MinInt64)), "-9223372036854775808"},
		{string(AppendDecimal(nil, math.MinInt64, 19)), "-0.9223372036854775808"},
	})
}

func TestWriteWithMarks(t *testing.T) {
	a, french := new(Arena), &Notation{Decimal: ",", Grouping: " "}
	checkPairs(t, [][2]any{
		{FormatWide(a, Widen(-123456789), 2, french), "-1 234 567,89"},
		{FormatInt(a, 123456, french), "123 456"},
		{FormatFloat(a, 1.5e-7, french), "1,5e-07"},
		{FormatFloat(a, 1234.5, &Notation{Decimal: ","}), "1234,5"},
		{FormatFloat(a, 1234.5, &Notation{Grouping: "."}), "1.234,5"},
		{FormatInt(a, 1234, nil), "1234"},
	})
}

func TestFloatsAreShortestAtEverySize(t *testing.T) {
	check := func(f float64) {
		want := strconv.FormatFloat(f, 'f', -1, 64)
		if size := math.Abs(f); size < 1e-4 || size >= 1e16 {
			want = strconv.FormatFloat(f, 'e', -1, 64)
		} else if f == math.Trunc(f) {
			want += ".0"
		}
		if got := string(AppendFloat([]byte("x"), f)); got != "x"+want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	withNeighbours := func(f float64) {
		check(f)
		check(-math.Nextafter(f, 0))
		check(math.Nextafter(f, math.Inf(1)))
	}
	random := newRandom()
	for exponent := -16; exponent < 56; exponent++ {
		withNeighbours(math.Ldexp(1, exponent))
		for range 2000 {
			// Few bits make ties, and few digits make zeros.
			f := math.Ldexp(float64((1<<52|random.Uint64()>>12)&^(1<<random.IntN(53)-1)), exponent-52)
			withNeighbours(f)
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', random.IntN(17), 64), 64)
			withNeighbours(rounded)
		}
	}
}

package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// result is a function's value, or its fault.
func result[T any](v T, fault Fault) any {
	if fault != OK {
		return fault
	}
	return v
}

// checkPairs compares the printed forms of results with what is wanted.
func checkPairs(t *testing.T, pairs [][2]any) {
	t.Helper()
	for i, pair := range pairs {
		_, gotFault := pair[0].(Fault)
		_, wantFault := pair[1].(Fault)
		if gotFault != wantFault || fmt.Sprint(pair[0]) != fmt.Sprint(pair[1]) {
			t.Errorf("case %d: got %T %v, want %T %v", i+1, pair[0], pair[0], pair[1], pair[1])
		}
	}
}

func TestNumberFunctions(t *testing.T) {
	checkPairs(t, [][2]any{
		{result(NegInt(math.MinInt64)), Overflow},
		{result(AbsInt(math.MinInt64)), Overflow},
		{result(AbsInt(-3)), 3},
		{result(DivInt(1, 4)), 0.25},
		{result(DivInt(1, 0)), DivisionByZero},
		{result(DivWide(Widen(1), Int128{}, 6)), DivisionByZero},
		{result(ModWide(Widen(1), Int128{})), DivisionByZero},
		{result(AddFloat(1e308, 1e308)), Overflow},
		{result(SubFloat(-1e308, 1e308)), Overflow},
		{result(MulFloat(1e200, 1e200)), Overflow},
		{result(DivFloat(0, 0)), DivisionByZero},
		{result(ModFloat(-5.5, 2)), -1.5},
		{result(Sqrt(-1)), Undefined},
		{result(Ln(0)), Undefined},
		{result(Ln(math.E)), 1},
		{result(Exp(1)), math.E},
		{result(Exp(710)), Overflow},
		{result(Exp(-1e300)), 0},
		{result(PowFloat(-2, 3)), -8},
		{result(PowFloat(9, 0.5)), 3},
		{result(PowFloat(-1, 1e308)), 1},
		{result(PowFloat(1e300, 1e308)), Overflow},
		{result(PowFloat(-8, 0.5)), Undefined},
		{result(PowFloat(0, -1)), DivisionByZero},
		{RoundFloat(-2.5, 0), -3},
		{RoundFloat(0.125, 2), 0.13},
		{RoundFloat(1.005, 2), 1.01},
		{RoundFloat(-1.0049999999999997, 2), -1},
		{RoundFloat(1234567890123.445, 2), 1234567890123.45},
		{RoundFloat(1250, -2), 1300},
		{RoundFloat(1e300, 100), 1e300},
		{result(FloatToInt(1.5)), NotWhole},
		{result(FloatToInt(1 << 63)), OutOfRange},
		{result(FloatToInt(-1 << 63)), int64(math.MinInt64)},
		{result(FloatToWide(-0.1, 5, 2)), Widen(-10)},
		{result(FloatToWide(1e20, 38, 2)), Pow10(22)},
		{result(FloatToWide(0.125, 5, 2)), TooManyDecimals},
		{result(FloatToWide(1000, 5, 2)), OutOfRange},
		{result(IntToBool(-1)), NotBool},
		{result(IntToBool(1)), true},
	})
}

func TestLogarithmsAndPowers(t *testing.T) {
	for n := -22; n <= 22; n++ {
		power, _ := strconv.ParseFloat("1e"+strconv.Itoa(n), 64)
		checkPairs(t, [][2]any{{result(PowFloat(10, float64(n))), power}, {result(Log10(power)), n}})
	}
	random := newRandom()
	var fingerprint uint64
	for range 20_000 {
		x, y := math.Ldexp(float64(random.Int64N(1<<53)+1), random.IntN(80)-93), float64(random.IntN(2000)-1000)/97
		ln, _ := Ln(x)
		exp, _ := Exp(y)
		pow, _ := PowFloat(x, y)
		for _, pair := range [][2]float64{{ln, math.Log(x)}, {exp, math.Exp(y)}, {pow, math.Pow(x, y)}} {
			if math.Abs(pair[0]-pair[1]) > 1e-14*math.Abs(pair[1]) {
				t.Fatalf("x = %v, y = %v: got %v, package math %v", x, y, pair[0], pair[1])
			}
			fingerprint = fingerprint*31 + math.Float64bits(pair[0])
		}
	}
	if fingerprint != 0xd4811d657c9f2946 {
		t.Errorf("the results have other bits on this processor: fingerprint %#x", fingerprint)
	}
}

func TestTextFunctions(t *testing.T) {
	a := new(Arena)
	checkPairs(t, [][2]any{
		{Concat(a, "é", "té"), "été"},
		{Upper(a, "`az{ 1"), "`AZ{ 1"},
		{Upper(a, "été ɐ\xff\uFFFD"), "ÉTÉ Ɐ\xff\uFFFD"},
		{Lower(a, "@AZ[ É"), "@az[ é"},
		{Title(a, "jean-LUC d'été 3RD"), "Jean-Luc D'Été 3rd"},
		{Trim("\u00a0a b\t") + TrimLeft(" c ") + TrimRight(" d "), "a bc  d"},
		{Length("été"), 3},
		{Length("naïve café, 12 € 😀 and then some more of thé same"), 49},
		{Substring("héllo", 2, 3), "éll"},
		{Substring("héllo", 0, 2), "h"},
		{Substring("héllo", -2, 9), "lo"},
		{Substring("héllo", 2, math.MaxInt64), "éllo"},
		{Substring("héllo", math.MinInt64, 3), ""},
		{Substring("héllo", 2, -1), ""},
		{SubstringFrom("héllo", 3) + SubstringFrom("héllo", -4) + SubstringFrom("héllo", 9), "lloéllo"},
		{Left("héllo", 2) + Left("héllo", -4) + Left("a", 9), "héha"},
		{Right("héllo", 4) + Right("héllo", -4) + Right("a", 0) + Right("a", math.MinInt64), "élloo"},
		{Replace(a, "a.b.", ".", "--") + Replace(a, "c", "", "x"), "a--b--c"},
		{result(PadLeft(a, "é", 6, "àb")), "àbàbàé"},
		{result(PadRight(a, "7", 3, "0")), "700"},
		{result(PadLeft(a, "long", 2, "0")), "long"},
		{result(PadLeft(a, "", math.MaxInt64, "0")), TooLong},
		{result(Repeat(a, "ab", 3)), "ababab"},
		{result(Repeat(a, "ab", math.MaxInt64)), TooLong},
		{Reverse(a, "été!"), "!été"},
		{Position("été", "té") + 10*Position("a", "b"), 2},
		{SplitPart("a,b,c", ",", 2) + SplitPart("a,b,c", ",", -1) + SplitPart("a", ",", 2) + SplitPart("a", ",", -2), "bc"},
		{OnlyDigits(a, "é1-2") + RemoveDigits(a, "é1-2"), "12é-"},
		{IsDigits("01") && !IsDigits("") && !IsDigits("1.0"), true},
		{Base64Encode(a, "é"), "w6k="},
		{result(Base64Decode(a, "w6k=")), "é"},
		{result(Base64Decode(a, "w6\nk")), "é"},
		{result(Base64Decode(a, "/w==")), NotBase64Text},
		{result(Base64Decode(a, "a b")), NotBase64Text},
		{HexEncode(a, "é"), "c3a9"},
		{MD5(a, "abc"), "900150983cd24fb0d6963f7d28e17f72"},
		{SHA1(a, "abc"), "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{SHA256(a, "abc")[:16] + SHA512(a, "abc")[:16], "ba7816bf8f01cfeaddaf35a193617aba"},
		{CRC32("abc"), 891568578},
		{Adler32("abc"), 38600999},
	})
}

func TestCaseAgreesWithStrings(t *testing.T) {
	letters := rapid.OneOf(rapid.RuneFrom([]rune("@AMZ[`amz{\x00\x7féÉßɐİıЖж\u212a😀")), rapid.Rune())
	rapid.Check(t, func(t *rapid.T) {
		a, text := new(Arena), rapid.StringOfN(letters, 0, 30, -1).Draw(t, "text")
		for at := range text {
			s := text[at:]
			if lower, upper := Lower(a, s), Upper(a, s); lower != strings.ToLower(s) || upper != strings.ToUpper(s) {
				t.Fatalf("%q became %q and %q", s, lower, upper)
			}
		}
	})
}

func TestArenaKeepsStringsUntilReset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a Arena
		for range 3 {
			var got, want []string
			for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3*slabSize), 0, 12).Draw(t, "sizes") {
				text := strings.Repeat(string(rune('a'+i)), size)
				got = append(got, a.Concat(text, "."), IntText(&a, int64(size)), a.Copy([]byte(text)))
				want = append(want, text+".", strconv.Itoa(size), text)
			}
			if strings.Join(got, " ") != strings.Join(want, " ") {
				t.Fatal("a string was overwritten")
			}
			a.Reset()
		}
	})
}

func TestEveryFaultExplainsItself(t *testing.T) {
	for f := range Fault(len(faults)) {
		if f.Code() == "" || f.Problem() == "" {
			t.Errorf("fault %d has no code or no problem", f)
		}
	}
}

func TestNothingAllocates(t *testing.T) {
	a, z := new(Arena), paris(t)
	masked := &Notation{Decimal: ",", Mask: MustNumberMask("#,##0.00;(#)")}
	named := MustDateMask("EEE d MMM yyyy hh:mm a z")
	texts := []string{
		"n/a", "1,234", "1 234,50", "1e999", "1.8e308", "12.7", "(1.234,50)", "0.123456789012345678901234567890123456789012345",
		"03/04/2024", "5 Jan 2024", "2026-03-29 02:30", "1900-01-05T10:00:00.5", "Fri 5 Jan 2024 10:00 PM CET", "été", strings.Repeat("?", 300),
	}
	allocations := testing.AllocsPerRun(3, func() {
		a.Reset()
		for _, s := range texts {
			for _, n := range [...]*Notation{nil, masked} {
				i, _ := ParseInt(s, n)
				f, _ := ParseFloat(s, n)
				d, _ := ParseDecimal(s, n, 38, 30)
				FloatToWide(WideToFloat(d, 30), 38, 2)
				a.Concat(FormatInt(a, i, n), FormatFloat(a, f, n), FormatWide(a, d, 30, n))
			}
			for _, m := range [...]*DateMask{nil, named} {
				days, _ := ParseDate(s, m)
				micros, _ := ParseTimestamp(s, m, z)
				AddMonthsAt(z, micros, 1)
				a.Concat(FormatDate(a, days, m), FormatTimestamp(a, z, micros, m))
			}
			ParseBool(s)
			Base64Decode(a, s)
			PadLeft(a, s, 50, "0")
			PadLeft(a, s, 1, "0")
			a.Concat(Upper(a, s), Title(a, s), Replace(a, s, "0", "oo"), Reverse(a, s), Base64Encode(a, s), MD5(a, s), SHA1(a, s), SHA256(a, s), SHA512(a, s))
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

package value

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// expect checks a result against want, which is a Fault or the value.
func expect[T comparable](t testing.TB, label string, got T, fault Fault, want any) {
	t.Helper()
	if wantFault, ok := want.(Fault); ok {
		if fault != wantFault {
			t.Errorf("%s = %v, which %s; want that it %s", label, got, fault.Problem(), wantFault.Problem())
		}
	} else if fault != OK || got != want {
		t.Errorf("%s = %v, which %s; want %v", label, got, fault.Problem(), want)
	}
}

func TestParseDecimal(t *testing.T) {
	semicolons := &Notation{DoubtPoint: true}
	german := &Notation{Decimal: ",", Grouping: "."}
	for _, c := range []struct {
		notation *Notation
		text     string
		want     any
	}{
		{nil, " 12,5 ", "12.50"},
		{nil, "1 234,50", "1234.50"},
		{nil, "1\u202f234,50", "1234.50"},
		{nil, "1,234.50", "1234.50"},
		{nil, "1.234,50", "1234.50"},
		{nil, "1'234.50", "1234.50"},
		{nil, "1,23,456.00", "123456.00"},
		{nil, "+7", "7.00"},
		{nil, "−7", "-7.00"},
		{nil, "4.651E+01", "46.51"},
		{nil, "4,651E+01", "46.51"},
		{nil, "0e999999999999999999999", "0.00"},
		{nil, ".5", "0.50"},
		{nil, "-0", "0.00"},
		{nil, "0,250", "0.25"},
		{nil, "1234,500", "1234.50"},
		{nil, "1.500", "1.50"},
		{nil, "999999.99", "999999.99"},
		{nil, "1,234", AmbiguousMark},
		{nil, "-1,000", AmbiguousMark},
		{nil, "1.005", TooManyDecimals},
		{nil, "1." + strings.Repeat("0", 60) + "1", TooManyDecimals},
		{nil, "1234567.00", OutOfRange},
		{nil, "1e999999999999999999999", OutOfRange},
		{semicolons, "1.500", AmbiguousMark},
		{semicolons, "1.50", "1.50"},
		{semicolons, "0.500", "0.50"},
		{german, "1.204,50", "1204.50"},
		{german, "1.500", "1500.00"},
		{german, "12.5", NotDecimal},
		{german, "0.500", NotDecimal},
		{german, "1 204,50", NotDecimal},
		{&Notation{Decimal: ".", DoubtPoint: true}, "1.500", "1.50"},
		{&Notation{Decimal: "."}, "1,234", "1234.00"},
		{&Notation{Decimal: "."}, "12,5", NotDecimal},
		{&Notation{Grouping: "."}, "1.204,5", "1204.50"},
		{&Notation{Grouping: " "}, "1\u00a0204,5", "1204.50"},
	} {
		v, fault := ParseDecimal(c.text, c.notation, 8, 2)
		expect(t, c.text, string(AppendWide(nil, v, 2)), fault, c.want)
	}
}

func TestMalformedNumbers(t *testing.T) {
	for _, text := range []string{
		"", " ", "-", ".", "-.", "--1", "+-1", "1-", "n/a", "NaN", "Inf", "0x1p4", "1_000", "e5", "1e", "1e+", "1e1.5",
		"1.2.3", "1,23,4", "12 34", "1 234.567,8", "1,234.5,6", "1.234 567", "1 000e1", "$5", "5%", "(5)", "١٢", "1\x002",
	} {
		i, fault := ParseInt(text, nil)
		expect(t, text, i, fault, NotInt)
		f, fault := ParseFloat(text, nil)
		expect(t, text, f, fault, NotFloat)
		d, fault := ParseDecimal(text, nil, 38, 10)
		expect(t, text, d, fault, NotDecimal)
	}
}

func TestParseInt(t *testing.T) {
	for text, want := range map[string]any{
		"12.0": int64(12), "01000": int64(1000), "1,234,567": int64(1234567), "1.234.567": int64(1234567), "1e3": int64(1000),
		"9223372036854775807": int64(math.MaxInt64), "-9223372036854775808": int64(math.MinInt64),
		"12.7": NotWhole, "9223372036854775808": OutOfRange, "1e40": OutOfRange, "1,000": AmbiguousMark,
	} {
		v, fault := ParseInt(text, nil)
		expect(t, text, v, fault, want)
	}
}

func TestParseFloat(t *testing.T) {
	const tie = "9007199254740993" // halfway between two floats
	for text, want := range map[string]any{
		"0.1": 0.1, "1 234,5": 1234.5, "5e-324": 5e-324, "1.7976931348623157e308": math.MaxFloat64,
		tie: 9007199254740992.0, tie + "." + strings.Repeat("0", 900) + "1": 9007199254740994.0,
		"1.8e308": OutOfRange, "1e-400": OutOfRange, "2e-324": OutOfRange,
	} {
		v, fault := ParseFloat(text, nil)
		expect(t, text, v, fault, want)
	}
}

func TestParseBool(t *testing.T) {
	for want, texts := range map[any][]string{
		true:    {"Y", "yes", "TRUE", "1", "t", " On "},
		false:   {"N", "no", "FALSE", "0", "f", "off"},
		NotBool: {"maybe", "", "2", "\x11", "truest"},
	} {
		for _, text := range texts {
			v, fault := ParseBool(text)
			expect(t, text, v, fault, want)
		}
	}
}

var commonNumber = regexp.MustCompile(`^-?([0-9]+\.?[0-9]*|\.[0-9]+)$`)

// checkNumberParsers holds the fast parsers to the full ones, and those to the standard library.
func checkNumberParsers(t rapid.TB, s string, precision, scale int) {
	for _, n := range []*Notation{nil, {Decimal: ","}, {Grouping: "."}, {Grouping: " "}, {DoubtPoint: true}} {
		point, _ := n.Point()
		i, iFault := ParseInt(s, n)
		if fast, ok := FastInt(s); ok && (iFault != OK || fast != i) {
			t.Fatalf("FastInt(%q) = %d; ParseInt gives %d, %s", s, fast, i, iFault.Code())
		}
		d, dFault := ParseDecimal(s, n, precision, scale)
		if fast, ok := FastDecimal(s, point, precision, scale); ok && !n.Doubtful(s) && (dFault != OK || Widen(fast) != d) {
			t.Fatalf("FastDecimal(%q, %c) = %d; ParseDecimal gives %v, %s", s, point, fast, d, dFault.Code())
		}
		f, fFault := ParseFloat(s, n)
		if fast, ok := FastFloat(s, point); ok && !n.Doubtful(s) && (fFault != OK || math.Float64bits(fast) != math.Float64bits(f)) {
			t.Fatalf("FastFloat(%q, %c) = %v; ParseFloat gives %v, %s", s, point, fast, f, fFault.Code())
		}
	}
	if !commonNumber.MatchString(s) || len(s) > 200 {
		return
	}
	want, _ := strconv.ParseFloat(s, 64)
	if got, fault := ParseFloat(s, nil); got != want || fault != OK {
		t.Fatalf("ParseFloat(%q) = %v, %s", s, got, fault.Code())
	}
	exact, _ := new(big.Rat).SetString(s)
	exact.Mul(exact, new(big.Rat).SetInt(bigPow10(scale)))
	fits := exact.IsInt() && exact.Num().CmpAbs(bigPow10(precision)) < 0
	if got, fault := ParseDecimal(s, nil, precision, scale); fits != (fault == OK) || fits && toBig(got).Cmp(exact.Num()) != 0 {
		t.Fatalf("ParseDecimal(%q, %d, %d) = %v, %s", s, precision, scale, toBig(got), fault.Code())
	}
	if len(s) <= 18 {
		_, intOK := FastInt(s)
		_, floatOK := FastFloat(s, '.')
		_, decimalOK := FastDecimal(s, '.', precision, scale)
		if !floatOK || intOK == strings.Contains(s, ".") || precision <= 18 && decimalOK != fits {
			t.Fatalf("%q: fast as int %t, float %t, decimal(%d,%d) %t", s, intOK, floatOK, precision, scale, decimalOK)
		}
	}
}

func TestNumberParsersAgree(t *testing.T) {
	random := newRandom()
	for range 40_000 {
		text := make([]byte, random.IntN(23))
		for i := range text {
			text[i] = "01234567890009"[random.IntN(14)]
		}
		for n := random.IntN(3); n > 0 && len(text) > 0; n-- {
			text[random.IntN(len(text))] = "......,,-+/: e\xae\xb0\xff"[random.IntN(17)]
		}
		s, precision := "-"[:random.IntN(2)]+string(text), 1+random.IntN(24)
		checkNumberParsers(t, s, precision, random.IntN(precision+1))
		checkNumberParsers(t, s, precision, min(precision, len(s)-1-strings.LastIndexAny(s, ".,/:")))
	}
}

func FuzzNumberParsers(f *testing.F) {
	for _, s := range []string{"46.51", "-1.500", "1 234,50", "4.651E+01", "0.1234567890123456789", "-9223372036854775808"} {
		f.Add(s, uint8(17), uint8(2))
	}
	f.Fuzz(func(t *testing.T, s string, precision, scale uint8) {
		precision = precision%maxDigits + 1
		checkNumberParsers(t, s, int(precision), int(scale%(precision+1)))
	})
}

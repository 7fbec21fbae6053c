package value

import (
	"strings"
	"testing"
)

func TestWriteNumberMask(t *testing.T) {
	for _, c := range []struct {
		mask string
		v    float64
		want string
	}{
		{"#,##0.00", 1234567.891, "1,234,567.89"},
		{"#,##0.00", -999.995, "-1,000.00"},
		{"#,##0.00", -0.001, "0.00"},
		{"#,##,##0", 12345678, "1,23,45,678"},
		{"0.00", 0.125, "0.12"},
		{"0.00", 0.135, "0.14"},
		{"0.00", 0.1251, "0.13"},
		{"0.00", 0.009, "0.01"},
		{"#", 0.5, "0"},
		{"#", 1e20, "100000000000000000000"},
		{"#.##", 0.5, "0.5"},
		{"#.##", 2.001, "2"},
		{"#.00", 0.5, ".50"},
		{"00000", -42, "-00042"},
		{" 000;-000", 7, " 007"},
		{"$#,##0.00;($#)", -1234.5, "($1,234.50)"},
		{"0.0 %", 0.1234, "12.3 %"},
		{"0‰", 0.05, "50‰"},
		{"'#'0 'o''clock'", 5, "#5 o'clock"},
		{"0.00 €", 5, "5.00 €"},
	} {
		if got := string((&Notation{Mask: MustNumberMask(c.mask)}).AppendFloat(nil, c.v)); got != c.want {
			t.Errorf("%v as %s = %q, want %q", c.v, c.mask, got, c.want)
		}
	}
}

func TestReadNumberMask(t *testing.T) {
	for _, c := range []struct {
		mask, decimal, text string
		want                any
	}{
		{"#,##0.00", "", "1,234.50", 1234.5},
		{"#,##0.00", "", " -0.50 ", -0.5},
		{"#,##0.00", ",", "1.234,50", 1234.5},
		{"#,##0.00", "", "1234.50", WrongFormat},
		{"#,##0.00", "", "12,34.50", WrongFormat},
		{"#,##0.00", "", "1.5", WrongFormat},
		{"#,##0.00", "", "+1.50", WrongFormat},
		{"#,##0", "", "0,123", WrongFormat},
		{"0.##", "", "1.234", WrongFormat},
		{"0.##", "", "1,234", WrongFormat},
		{"0.##", "", "1.", WrongFormat},
		{"000", "", "42", WrongFormat},
		{" 000;-000", "", " 042", 42.0},
		{"$0.00;($0.00)", "", "($5.00)", -5.0},
		{"$0.00;($0.00)", "", "-$5.00", WrongFormat},
		{"0.00;0.00-", "", "5.00-", -5.0},
		{"0.#%", "", "12.5%", 0.125},
	} {
		v, fault := ParseFloat(c.text, &Notation{Decimal: c.decimal, Mask: MustNumberMask(c.mask)})
		expect(t, c.text+" as "+c.mask, v, fault, c.want)
	}
}

func TestNumberMaskErrorsTeach(t *testing.T) {
	for mask, want := range map[string]string{
		"": "no digits", "%d": "no digits", "#.##0,00": "declare decimal", "0,00": "declare decimal", "# ##0": "group with a comma",
		"0#": "# comes before 0", "0.#0": "0 comes before #", "#,": "needs digits", "999": "not a placeholder", "0.0E0": "exponents",
		"0;0": "give it a sign", "0;-0;0": "two forms", "0%;-0": "both forms", "0%%": "more than one", "¤0": "currency", "0'x": "not closed",
		"'1'0": "digit", strings.Repeat("#", 201): "at most 200",
	} {
		if _, err := CompileNumberMask(mask); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", mask, err, want)
		}
	}
}

// FuzzNumberMask checks that what a mask writes, it reads as a number that it writes alike.
func FuzzNumberMask(f *testing.F) {
	for _, mask := range []string{"#,##0.00;(#)", "0.#%", " 0,000;-0", "'No. '#", "#.00 €"} {
		f.Add(mask, int64(-123456), "1,234.50")
	}
	f.Fuzz(func(t *testing.T, mask string, v int64, other string) {
		m, err := CompileNumberMask(mask)
		if err != nil {
			return
		}
		n := &Notation{Mask: m}
		ParseFloat(other, n)
		text := string(n.AppendWide(nil, Widen(v), 3))
		back, fault := ParseDecimal(text, n, 38, 3)
		if again := string(n.AppendWide(nil, back, 3)); fault != OK || again != text || back.Hi^v < 0 && back != (Int128{}) {
			t.Fatalf("%d thousandths as %q is %q, which %s and is written %q", v, mask, text, fault.Problem(), again)
		}
	})
}

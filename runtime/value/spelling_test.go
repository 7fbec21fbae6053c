package value

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestConventions(t *testing.T) {
	for want, texts := range map[Convention][]string{
		0:            {"15", "1 234", "1e3", "-7"},
		DecimalPoint: {"15.000", ".5", "1,234.50", "1,234,567", "1'234.5", "1.5e3"},
		DecimalComma: {"20,25", "1.234,5", "1.234.567", "1 234,5"},
	} {
		for _, text := range texts {
			if got := NumberConvention(text); got != want {
				t.Errorf("%s is read %q, want %q", text, got, want)
			}
		}
	}
	for want, texts := range map[Convention][]string{
		0:          {"2024-12-25", "20241225", "9/9/2024", "25 Dec 2024", "Dec 25, 2024 13:14", "2024 Dec 25 13:14"},
		DayFirst:   {"25/12/2024", "Wed, 25. 12. 2024 10:00"},
		MonthFirst: {"12/25/2024", "1-13-2024"},
	} {
		for _, text := range texts {
			if got := DateConvention(text); got != want {
				t.Errorf("%s is read %q, want %q", text, got, want)
			}
		}
	}
}

func TestFormatsThatClaimUTC(t *testing.T) {
	for format, want := range map[string]bool{
		"HH:mm'Z'": true, "HH:mm':00 UTC'": true, "HH:mm'+00:00'": true, "yyyy-MM-dd'T00:00:00Z'": true,
		"HH:mmXXX": false, "HH:mm'h'": false, "yyyy-MM-dd'T00:00:00'": false, "HH:mm X 'UTC'": false,
	} {
		if claim := MustDateMask(format).ClaimsUTC(); (claim != "") != want {
			t.Errorf("%s claims %q", format, claim)
		}
	}
}

func TestWholeNumbersDoubtAPoint(t *testing.T) {
	_, asInt := ParseInt("2.000", nil)
	_, asDecimal := ParseDecimal("2.000", nil, 8, 0)
	if asInt != AmbiguousMark || asDecimal != AmbiguousMark {
		t.Errorf("2.000 %s, and %s", asInt.Problem(), asDecimal.Problem())
	}
	for mark, want := range map[string]int64{".": 2, ",": 2000} {
		if got, fault := ParseInt("2.000", &Notation{Decimal: mark}); got != want || fault != OK {
			t.Errorf("under %q, 2.000 is %d, and %s", mark, got, fault.Problem())
		}
	}
}

func TestExtraDigitsAgreeWithBig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0459]{1,20}\.[0459]{1,45}(e-?[0-9])?`).Draw(t, "text")
		precision := rapid.IntRange(1, maxDigits).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		how := rapid.SampledFrom([]spec.ExtraDigits{spec.TruncateDigits, spec.RoundDigits}).Draw(t, "how")

		power := func(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
		exact, _ := new(big.Rat).SetString(text)
		exact.Mul(exact, new(big.Rat).SetInt(power(scale)))
		want := new(big.Int).Quo(exact.Num(), exact.Denom())
		if how == spec.RoundDigits {
			want.SetString(exact.FloatString(0), 10) // ties go away from zero
		}
		got, fault := ParseDecimal(text, &Notation{Decimal: ".", ExtraDigits: how}, precision, scale)
		if want.CmpAbs(power(precision)) >= 0 {
			if fault != OutOfRange {
				t.Fatalf("it %s, but is out of range", fault.Problem())
			}
		} else if fault != OK || string(AppendWide(nil, got, 0)) != want.String() {
			t.Fatalf("got %s, which %s; want %s", AppendWide(nil, got, 0), fault.Problem(), want)
		}
	})
}

func TestSpelledTimes(t *testing.T) {
	location, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	paris := NewZone(location)
	truncate, round := spec.Spelling{ExtraDigits: spec.TruncateDigits}, spec.Spelling{ExtraDigits: spec.RoundDigits}
	earlier, later := spec.Spelling{RepeatedHour: spec.EarlierHour}, spec.Spelling{RepeatedHour: spec.LaterHour}
	for _, c := range []struct {
		text, format string
		spelling     spec.Spelling
		want         string
	}{
		{"2024-03-05 10:00:30.1234567", "", truncate, "2024-03-05 10:00:30.123456+01:00"},
		{"2024-03-05 10:00:30.1234565", "", round, "2024-03-05 10:00:30.123457+01:00"},
		{"2024-03-05 10:00:30.12345649999", "", round, "2024-03-05 10:00:30.123456+01:00"},
		{"05.03.2024 23:59:59.9999999", "dd.MM.yyyy HH:mm:ss.SSSSSSS", round, "2024-03-06 00:00:00+01:00"},
		{"2026-03-29 01:59:59.9999999", "", round, "2026-03-29 03:00:00+02:00"},
		{"9999-12-31 23:59:59.9999999Z", "", round, "OUT_OF_RANGE"},
		{"9999-12-31 22:59:59.9999999Z", "", truncate, "9999-12-31 23:59:59.999999+01:00"},

		{"2026-10-25 02:30:00", "", earlier, "2026-10-25 02:30:00+02:00"},
		{"2026-10-25 02:30", "", later, "2026-10-25 02:30:00+01:00"},
		{"25.10.2026 02:30", "dd.MM.yyyy HH:mm", later, "2026-10-25 02:30:00+01:00"},
		{"2026-10-25 02:30 CEST", "", later, "2026-10-25 02:30:00+02:00"},
		{"2026-03-29 02:30", "", later, "NOT_TIMESTAMP"},

		{"2024-03-05 24:00", "", spec.Spelling{}, "2024-03-06 00:00:00+01:00"},
		{"Tue 31.12.2024 24:00:00", "EEE dd.MM.yyyy HH:mm:ss", spec.Spelling{}, "2025-01-01 00:00:00+01:00"},
		{"2024-03-05 24:00:00.0000001", "", truncate, "NOT_TIMESTAMP"},

		{"14/08/57", "dd/MM/yy", spec.Spelling{FirstYear: 1930}, "1957-08-14 00:00:00+01:00"},
		{"14/01/29", "dd/MM/yy", spec.Spelling{FirstYear: 1930}, "2029-01-14 00:00:00+01:00"},
		{"14/01/30", "dd/MM/yy", spec.Spelling{FirstYear: 1930}, "1930-01-14 00:00:00+00:00"},
	} {
		v, fault := ParseTimestamp(c.text, MustDates(c.format, c.spelling), paris)
		got := string(AppendTimestamp(nil, v, paris))
		if fault != OK {
			got = fault.Code()
		}
		if got != c.want {
			t.Errorf("%s under %+v is %s, want %s", c.text, c.spelling, got, c.want)
		}
	}
	if _, fault := ParseDate("9999-12-31 24:00", nil); fault != OutOfCalendar {
		t.Errorf("the end of the last day %s", fault.Problem())
	}
}

func TestAdviceIsOnlyForItsShape(t *testing.T) {
	for _, c := range []struct {
		fault Fault
		texts []string
	}{
		{NotDecimal, []string{"", "abc", "()", "%", "12 apples", "1-2"}},
		{NotTimestamp, []string{"", "0", "yesterday", "452", "5 Jan", "2024-01-05 at noon", "2024-01-05T10:00 somewhere"}},
	} {
		for _, text := range c.texts {
			if got := c.fault.OnField(text); got != c.fault.Problem() {
				t.Errorf("%q %s", text, got)
			}
		}
	}
}

func TestAdvisedFormatsRead(t *testing.T) {
	option := func(advice, key string) string {
		_, rest, _ := strings.Cut(advice, key+`: "`)
		value, _, _ := strings.Cut(rest, `"`)
		return value
	}
	for text, want := range map[string]string{
		"1.234,50-": "-1234.5000", "1234.5-": "-1234.5000", "7-": "-7.0000", "1 234,5678 -": "-1234.5678", "1'234.50-": "-1234.5000",
		"(1,234.50)": "-1234.5000", "12,5 %": "0.1250", "-$1234.50": "-1234.5000", "1.234.567 €": "1234567.0000", "£5": "5.0000",
		"12.50 CR": "12.5000", "1,200.00DR": "-1200.0000",
	} {
		_, fault := ParseDecimal(text, nil, 12, 4)
		advice := fault.OnField(text)
		notation := MustNotation(option(advice, "decimal"), option(advice, "grouping"), option(advice, "format"), spec.RejectDigits)
		if got, fault := ParseDecimal(text, notation, 12, 4); string(AppendWide(nil, got, 4)) != want {
			t.Errorf("%s %s; then it is %s, and %s", text, advice, AppendWide(nil, got, 4), fault.Problem())
		}
	}
}

func TestAdvisedTimestampFormatsRead(t *testing.T) {
	for _, text := range []string{
		"2024-01-15-13.30.00.120000", "15-JAN-24 01.30.00.120000000 PM", "15-JAN-24 02.30.00.120000 PM +01:00",
		"Mon Jan 15 13:30:00 UTC 2024", "15/Jan/2024:14:30:00 +0100",
	} {
		_, fault := ParseTimestamp(text, nil, nil)
		_, format, _ := strings.Cut(strings.TrimSuffix(fault.OnField(text), `"`), `declare format: "`)
		got, fault := ParseTimestamp(text, MustDates(format, spec.Spelling{}), nil)
		if !strings.HasPrefix(string(AppendTimestamp(nil, got, nil)), "2024-01-15 13:30:00") {
			t.Errorf("%s under %q is %s, and %s", text, format, AppendTimestamp(nil, got, nil), fault.Problem())
		}
	}
	const zoned = "2024-01-15T14:30+01:00[Europe/Paris]"
	if _, fault := ParseTimestamp(zoned, nil, nil); !strings.Contains(fault.OnField(zoned), "split_part") {
		t.Errorf("%s %s", zoned, fault.OnField(zoned))
	}
}

func FuzzAdvice(f *testing.F) {
	f.Add("1.234,50-")
	f.Add("5 Mär 2024 10:00")
	f.Fuzz(func(t *testing.T, text string) {
		for fault := range Fault(len(faults)) {
			if fault.OnField(text) == "" || fault.InExpression(text) == "" {
				t.Fatalf("%s has no words", fault.Code())
			}
		}
	})
}

func FuzzLocalNames(f *testing.F) {
	const names = "enero,febrero,marzo,abril,mayo,junio,julio,agosto,septiembre,octubre,noviembre,diciembre;" +
		"ene.,feb.,mar.,abr.,may.,jun.,jul.,ago.,sept.,oct.,nov.,dic.;" +
		"lunes,martes,miércoles,jueves,viernes,sábado,domingo;lun.,mar.,mié.,jue.,vie.,sáb.,dom."
	f.Add("mar., 5 mar. 2024")
	f.Add("MIÉ 6.MAR.2024")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []string{"", "EEE d.MMM.yyyy"} {
			m := MustDates(format, spec.Spelling{Names: names})
			days, fault := ParseDate(text, m)
			if fault != OK {
				continue
			}
			written := string(m.AppendDate(nil, days))
			if again, fault := ParseDate(written, m); again != days || fault != OK {
				t.Fatalf("%q is written as %q, which %s", text, written, fault.Problem())
			}
		}
	})
}

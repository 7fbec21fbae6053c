package value

import (
	"cmp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseDate(t *testing.T) {
	for want, texts := range map[any][]string{
		"2024-01-05": {
			"2024-01-05", " 2024/01/05 ", "2024.1.5", "20240105", "5 Jan 2024", "05-JAN-2024", "05JAN2024", "Jan 5, 2024", "Jan. 5, 2024",
			"5th January 2024", "2024-Jan-05", "Friday, 5 January 2024", "2024-01-05 00:00:00", "2024-01-05T00:00:00.000Z",
		},
		"2024-12-25":  {"25/12/2024", "12/25/2024", "25.12.2024", "25. 12. 2024"},
		"2024-09-09":  {"9/9/2024", "9 Sept 2024"},
		NoSuchDate:    {"2023-02-29", "2024-13-01", "13/13/2024", "0/5/2024", "Mon, 5 Jan 2024"},
		OutOfCalendar: {"0000-01-01"},
		AmbiguousDate: {"03/04/2024", "3.4.2024", "03-04-2024 00:00"},
		AmbiguousYear: {"25/12/24", "5 Jan 24"},
		NotMidnight:   {"2024-01-05 10:00:00"},
		NotDate: {
			"2024-01-05x", "", "n/a", "2024-01", "2024-01/05", "2024-001-05", "12024-01-05", "45296", "05012024", "Jan 52024",
			"Jan Feb 2024", "5 Janvier 2024", "03/04/2024x", "-2024-01-05", "2024 01 05", "202-01-05",
		},
	} {
		for _, text := range texts {
			days, fault := ParseDate(text, nil)
			expect(t, text, string(AppendDate(nil, days)), fault, want)
		}
	}
}

func TestParseTimestampInParis(t *testing.T) {
	z := paris(t)
	for want, texts := range map[any][]string{
		"2024-01-05 09:00:00": {
			"2024-01-05 10:00:00", "2024-01-05T10:00", "2024-01-05T09:00:00Z", "20240105T090000Z", "2024-01-05 14:30:00+05:30",
			"2024-01-05 04:00:00 -0500", "2024-01-05 11:00:00+02", "Fri, 05 Jan 2024 09:00:00 GMT", "Jan 5, 2024, 10:00 am",
			"2024-01-05 10:00:00 CET", "2024-01-05 11:00 GMT+02:00", "2024-01-05 10:00:00.000000000000",
		},
		"2024-01-04 23:00:00":    {"2024-01-05", "5 Jan 2024 12:00 AM"},
		"2024-01-05 21:00:00.12": {"2024-01-05 22:00:00.120", "2024-01-05 10:00:00,12 PM"},
		"2026-10-25 00:30:00":    {"2026-10-25 02:30+02:00", "2026-10-25 02:30 CEST"},
		SkippedTime:              {"2026-03-29 02:30", "2026-03-29 02:00:00"},
		AmbiguousTime:            {"2026-10-25 02:30"},
		ForeignZone:              {"2024-01-05 10:00 EST", "2024-01-05 10:00 CEST"},
		NoSuchTime:               {"2024-01-05 24:00:01", "2024-01-05 24:00:00.000001", "2024-01-05 24:00 PM", "2024-01-05 10:60", "2016-12-31 23:59:60", "2024-01-05 13:00 PM"},
		FinerThanMicros:          {"2024-01-05 10:00:00.0000001", "2024-01-05 10:00:00.0000000001"},
		OutOfCalendar:            {"0001-01-01 00:00:00", "9999-12-31 23:59:59-01:00"},
		NotTimestamp:             {"10:00:00", "2024-01-05 10", "2024-01-05 10:00:00.", "2024-01-05 10:00:00x", "2024-01-05 10:00+24:00", "2024-01-05 10:00+01:60"},
	} {
		for _, text := range texts {
			micros, fault := ParseTimestamp(text, nil, z)
			expect(t, text, string(AppendTimestamp(nil, micros, nil)), fault, want)
		}
	}
}

func TestDateMasksWriteAndRead(t *testing.T) {
	z := paris(t)
	micros, _ := FastTimestamp("2024-01-05 14:04:09.12")
	for mask, want := range map[string]string{
		"dd/MM/yyyy HH:mm:ss.SSS":         "05/01/2024 15:04:09.120",
		"yyyyMMddHHmmssSS":                "2024010515040912",
		"d.M.yy H:m:s,SSSSSSSSS":          "5.1.24 15:4:9,120000000",
		"EEEE, MMMM d, yyyy h:mm:ss.SS a": "Friday, January 5, 2024 3:04:09.12 PM",
		"EEE MMM dd HH:mm:ss.SS z yyyy":   "Fri Jan 05 15:04:09.12 CET 2024",
		"yyyy-MM-dd'T'HH:mm:ss.SSXXX":     "2024-01-05T15:04:09.12+01:00",
		"yyyy-DDD HH'h'mm''ss.SS X":       "2024-005 15h04'09.12 +01",
		" yyyy/MM/yyyy-MM-dd HHmmss.SS Z": " 2024/01/2024-01-05 150409.12 +0100",
		"yyyy年MM月dd日 HH時mm分ss.SSSSSS秒":    "2024年01月05日 15時04分09.120000秒",
	} {
		m := MustDateMask(mask)
		if got := string(m.AppendTimestamp(nil, micros, z)); got != want {
			t.Errorf("%s writes %q, want %q", mask, got, want)
		}
		back, fault := ParseTimestamp(want, m, z)
		expect(t, want, back, fault, micros)
	}
}

func TestDateMaskIsEnforced(t *testing.T) {
	for _, c := range []struct {
		mask, text string
		want       any
	}{
		{"dd/MM/yyyy", "03/04/2024", "2024-04-03"},
		{"dd/MM/yyyy", " 29/02/2024 ", "2024-02-29"},
		{"dd/MM/yyyy", "29/02/2023", NoSuchDate},
		{"dd/MM/yyyy", "12/25/2024", NoSuchDate},
		{"dd/MM/yyyy", "3/4/2024", WrongFormat},
		{"dd/MM/yyyy", "03-04-2024", WrongFormat},
		{"dd/MM/yyyy", "03/04/24", WrongFormat},
		{"dd/MM/yyyy", "2024-04-03", WrongFormat},
		{"d/M/yyyy", "03/4/2024", "2024-04-03"},
		{"dd-MMM-yy", "01-JAN-69", "1969-01-01"},
		{"dd-MMM-yy", "01-jan-68", "2068-01-01"},
		{"dd-MMM-yy", "01-January-68", WrongFormat},
		{"yyyy-MM", "2024-04", "2024-04-01"},
		{"yyyyDDD", "2023366", NoSuchDate},
		{"yyyyMMdd HH:mm", "20240403 00:00", "2024-04-03"},
		{"yyyyMMdd HH:mm", "20240403 00:01", NotMidnight},
		{"dd/MM", "03/04", PartialFormat},
		{"HH:mm", "00:00", PartialFormat},
	} {
		days, fault := ParseDate(c.text, MustDateMask(c.mask))
		expect(t, c.text+" as "+c.mask, string(AppendDate(nil, days)), fault, c.want)
	}
}

func TestDateMaskErrorsTeach(t *testing.T) {
	for mask, want := range map[string]string{
		"dd/mm/yyyy": "for the month write MM", "yyyy-mm-dd HH:mm": "for the month write MM", "mm/dd/yy": "for the month write MM",
		"yyyy-MM-dd HH:MM:ss": "for the minute write mm", "HH:MM": "for the minute write mm", "HH:MM dd/MM/yyyy": "for the minute write mm",
		"HH:mm:SS": "for the second write ss", "YYYY-MM-dd": "write yyyy", "yyyy-MM-DD": "write dd", "hh:mm": "write HH",
		"yyyy-MM-ddTHH:mm": "'T'", "%Y-%m-%d": "no % codes", "2006-01-02": "no field", "": "no field", "yyy": "yyyy or yy",
		"dMyyyy": "varies in width", "ddd": "too long", "yyyy 'x": "not closed",
	} {
		if _, err := CompileDateMask(mask); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", mask, err, want)
		}
	}
}

// checkTimeParsers holds the fast paths to the general one.
func checkTimeParsers(t rapid.TB, s string, m *DateMask) {
	days, dateFault := parseDate(s, cmp.Or(m, &undeclared))
	micros, fault := parseTimestamp(s, cmp.Or(m, &undeclared), nil)
	if got, gotFault := ParseDate(s, m); got != days || gotFault != dateFault {
		t.Fatalf("ParseDate(%q) = %d, %s; want %d, %s", s, got, gotFault.Code(), days, dateFault.Code())
	}
	if got, gotFault := ParseTimestamp(s, m, nil); got != micros || gotFault != fault {
		t.Fatalf("ParseTimestamp(%q) = %d, %s; want %d, %s", s, got, gotFault.Code(), micros, fault.Code())
	}
	if fast, ok := FastDate(s); ok && m == nil && (fast != days || dateFault != OK) {
		t.Fatalf("FastDate(%q) = %d; want %d, %s", s, fast, days, dateFault.Code())
	}
	if fast, ok := FastTimestamp(s); ok && m == nil && (fast != micros || fault != OK) {
		t.Fatalf("FastTimestamp(%q) = %d; want %d, %s", s, fast, micros, fault.Code())
	}
}

func TestTimeParsersAgreeOnEveryWrongByte(t *testing.T) {
	for text, m := range map[string]*DateMask{
		"2024-02-29": nil, "0001-10-31": nil, "2024-01-05 23:59:59": nil, "2024-01-05T10:00:00.123456Z": nil, "2024-01-05 10:00:00.5": nil,
		"31/10/2024": MustDateMask("dd/MM/yyyy"), "2024/01/05 à 23:00:00.120": MustDateMask("yyyy/MM/dd à HH:mm:ss.SSS"),
	} {
		for i := range len(text) {
			checkTimeParsers(t, text[:i], m)
			for c := range 256 {
				checkTimeParsers(t, text[:i]+string([]byte{byte(c)})+text[i+1:], m)
			}
		}
	}
}

func FuzzTimeParsers(f *testing.F) {
	for _, s := range []string{"2024-01-05", "2024-01-05T10:00:00.5Z", "Fri, 5th Jan 2024 1:00 PM GMT+01:00", "25/12/2024"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { checkTimeParsers(t, s, nil) })
}

// FuzzDateMask checks that what a mask writes, it reads as a time that it writes alike.
func FuzzDateMask(f *testing.F) {
	for _, mask := range []string{"dd/MM/yyyy", "yyyyMMdd-HHmmss.SSS", "EEE, d MMMM yy h:mm a z", "yyyy-DDD'T'HH:mmXXX"} {
		f.Add(mask, int64(1704448800123456), "05/01/2024")
	}
	f.Fuzz(func(t *testing.T, mask string, micros int64, other string) {
		m, err := CompileDateMask(mask)
		if _, fault := checkTimestamp(micros); err != nil || fault != OK {
			return
		}
		checkTimeParsers(t, other, m)
		text := string(m.AppendTimestamp(nil, micros, nil))
		checkTimeParsers(t, text, m)
		if back, fault := ParseTimestamp(text, m, nil); fault == OK && !m.uses("E") && string(m.AppendTimestamp(nil, back, nil)) != text {
			t.Fatalf("%q as %q is read as %s", text, mask, AppendTimestamp(nil, back, nil))
		}
	})
}

func TestOffsetTimestampAgreesWithTheScanner(t *testing.T) {
	random := newRandom()
	for range 20_000 {
		text := []byte([]string{
			"2024-01-05T10:00:00+01:30", "2024-02-29 23:59:59.123-23:59", "0001-01-01T00:00:00.5+00:00",
			"9999-12-31T23:59:59-00:00",
		}[random.IntN(4)])
		_, sound := offsetTimestamp(string(text))
		text[len(text)-1-random.IntN(12)] = "0123456789+-:. Z"[random.IntN(16)]
		want, fault := ParseTimestamp(string(text), nil, nil)
		if got, ok := offsetTimestamp(string(text)); !sound || ok && (got != want || fault != OK) {
			t.Fatalf("%s: got %d, want %d, %v", text, got, want, fault)
		}
	}
}

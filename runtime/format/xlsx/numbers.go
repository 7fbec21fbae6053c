package xlsx

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// calendar is the way in which a workbook numbers its days.
type calendar uint8

const (
	// from1900 is Excel's. Day 1 is 1900-01-01, and day 60 a leap day that never was.
	from1900 calendar = iota
	// from1899 is LibreOffice's. It lacks that leap day, and agrees from March 1900 on.
	from1899
	from1904
)

const (
	millisPerDay = 24 * 60 * 60 * 1000
	// The days, counted from 1970, that the calendars start on.
	day18991230, day19040101 = -25569, -24107
	falseLeapDay             = 60
)

// appendTime writes a number of days as its format shows it: a date, with its time unless that is midnight, or else
// a time alone. It reports false if the number is too large.
func (c calendar) appendTime(dst []byte, serial float64, as shows) (_ []byte, ok bool) {
	if !(math.Abs(serial) < 2*value.LastDay) {
		return dst, false
	}
	// A spreadsheet keeps times to the millisecond. What follows is the error of a binary fraction.
	millis := int64(math.Round(serial * millisPerDay))
	day := int64(math.Floor(float64(millis) / millisPerDay))
	if as == asDuration || day == 0 && (as == asClock || c == from1900) {
		return appendClock(dst, millis), true
	}
	clock, start := millis-day*millisPerDay, int64(day18991230)
	switch {
	case c == from1904:
		start = day19040101
	case c == from1900 && day == falseLeapDay:
		return append(dst, "1900-02-29"...), true
	case c == from1900 && 0 < day && day < falseLeapDay:
		start++
	}
	day += start
	if day < value.FirstDay || day > value.LastDay {
		return dst, false
	}
	dst = value.AppendDate(dst, day)
	if clock != 0 {
		dst = appendClock(append(dst, ' '), clock)
	}
	return dst, true
}

func appendClock(dst []byte, millis int64) []byte {
	if millis < 0 {
		dst, millis = append(dst, '-'), -millis
	}
	dst = appendPadded(dst, millis/3_600_000, 2)
	dst = appendPadded(append(dst, ':'), millis/60_000%60, 2)
	dst = appendPadded(append(dst, ':'), millis/1000%60, 2)
	if millis%1000 != 0 {
		dst = appendPadded(append(dst, '.'), millis%1000, 3)
	}
	return dst
}

func appendPadded(dst []byte, n int64, width int) []byte {
	for rest := n / 10; width > 1; width, rest = width-1, rest/10 {
		if rest == 0 {
			dst = append(dst, '0')
		}
	}
	return value.AppendInt(dst, n)
}

// shownDigits is the precision of a spreadsheet. A cell that shows 46.51 may be saved as 46.509999999999998.
const shownDigits = 15

// withoutIdleZeros drops the zeros that end a fraction. Java's libraries save 31001 as 31001.0.
func withoutIdleZeros(saved string) string {
	if !strings.HasSuffix(saved, "0") || !strings.Contains(saved, ".") || hasExponent(saved) {
		return saved
	}
	return cmp.Or(strings.TrimSuffix(strings.TrimRight(saved, "0"), "."), "0")
}

func hasExponent(number string) bool {
	for i := range len(number) {
		if number[i]|0x20 == 'e' {
			return true
		}
	}
	return false
}

// isShown reports whether a saved number is already as a spreadsheet would show it, or is a whole number.
func isShown(text string) bool {
	if len(text) <= shownDigits {
		return !hasExponent(text)
	}
	return value.IsDigits(strings.TrimPrefix(text, "-"))
}

// appendShown writes a number with no exponent, and with no decimal places beyond a spreadsheet's precision.
func appendShown(dst []byte, n float64) []byte {
	if math.Abs(n) < 1e15 {
		rounded := strconv.AppendFloat(dst, n, 'e', shownDigits-1, 64)
		n, _ = strconv.ParseFloat(value.View(rounded[len(dst):]), 64)
	}
	return strconv.AppendFloat(dst, n, 'f', -1, 64)
}

// numberFormat is what a number format says about the meaning of a number.
type numberFormat struct {
	shows shows
	// digits is the width to which a format such as 00000 pads a code.
	digits uint8
}

type shows uint8

const (
	asNumber shows = iota
	asDate
	// asClock is a time of day, and asDuration a time that may be over 24 hours.
	asClock
	asDuration
)

// stylesPart is what matters of styles.xml.
type stylesPart struct {
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

// formats returns the number format of each style.
func (p *stylesPart) formats() []numberFormat {
	declared := map[int]numberFormat{}
	for _, format := range p.Formats {
		declared[format.ID] = parseNumberFormat(format.Code)
	}
	formats := make([]numberFormat, len(p.Styles))
	for i, style := range p.Styles {
		var found bool
		formats[i], found = declared[style.Format]
		if !found {
			formats[i].shows = builtIn(style.Format)
		}
	}
	return formats
}

// builtIn knows the formats that a workbook need not spell out, with those of East Asian and Thai editions.
func builtIn(id int) shows {
	switch {
	case id == 46, id == 79:
		return asDuration
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return asClock
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return asDate
	}
	return asNumber
}

// codeMarks drops what parts the digits of a code, as in 000\-00\-0000. A bare point would be a decimal mark.
var codeMarks = strings.NewReplacer(`\-`, "", `\ `, "", `\.`, "", `\/`, "", `"-"`, "", `"."`, "", "-", "", " ", "")

func parseNumberFormat(code string) numberFormat {
	if zeros := codeMarks.Replace(code); len(zeros) > 1 && len(zeros) <= 30 && strings.Trim(zeros, "0") == "" {
		return numberFormat{digits: uint8(len(zeros))}
	}
	// Keep the symbols of the first section, without its literals, colours and locale.
	var symbols []byte
	for rest := strings.ToLower(code); rest != "" && rest[0] != ';'; {
		c := rest[0]
		rest = rest[1:]
		switch c {
		case '"':
			_, rest, _ = strings.Cut(rest, `"`)
		case '\\', '_', '*':
			rest = rest[min(1, len(rest)):]
		case '[':
			var inside string
			inside, rest, _ = strings.Cut(rest, "]")
			if inside != "" && strings.Trim(inside, "hms") == "" {
				return numberFormat{shows: asDuration}
			}
		default:
			symbols = append(symbols, c)
		}
	}
	// Only a decimal place of a second is a digit in a date, so the letters after any other are a unit.
	text, _, _ := strings.Cut(string(symbols), "s.0")
	switch clock := strings.ContainsAny(string(symbols), "hs"); {
	case strings.ContainsAny(text, "0#?"), strings.Contains(text, "general"):
		return numberFormat{}
	case strings.ContainsAny(text, "dy"), !clock && strings.Contains(text, "m"):
		return numberFormat{shows: asDate}
	case clock:
		return numberFormat{shows: asClock}
	}
	return numberFormat{}
}

// Package excel knows what a workbook can hold. It needs no library, so the compiler can ask it too.
package excel

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/value"
)

// The limits of a sheet, a text in UTF-16 units, and a number in significant digits.
const (
	MaxRows    = 1 << 20
	MaxColumns = 1 << 14
	MaxText    = 1<<15 - 1
	MaxDigits  = 15
)

const (
	// Day1970 is the number that a workbook gives to 1970-01-01.
	Day1970 = 25569
	// firstDay is 1900-03-01, counted from 1970. Before it, spreadsheets disagree by a leap day that never was.
	firstDay = 61 - Day1970
	// MicrosPerDay is the length of a day on a wall clock.
	MicrosPerDay = 24 * 60 * 60 * 1_000_000

	beyondDigits = 1e15
)

// HoldsInt reports whether a cell keeps every digit of an int, or of a decimal without its point.
func HoldsInt(n int64) bool {
	for n <= -beyondDigits || n >= beyondDigits {
		if n%10 != 0 {
			return false
		}
		n /= 10
	}
	return true
}

// HoldsWide is [HoldsInt] for a decimal of over 18 digits.
func HoldsWide(n value.Int128) bool {
	if n == value.Widen(int64(n.Lo)) {
		return HoldsInt(int64(n.Lo))
	}
	var room [48]byte
	return len(strings.Trim(value.View(value.AppendWide(room[:0], n, 0)), "-0")) <= MaxDigits
}

// HoldsFloat is false for a NaN, an infinity, and a number so small that Excel takes it for 0.
func HoldsFloat(x float64) bool {
	const leastNormal = 0x1p-1022
	size := math.Abs(x)
	return size == 0 || leastNormal <= size && size <= math.MaxFloat64
}

// HoldsDate reports whether a workbook has a number for a day.
func HoldsDate(day int64) bool { return firstDay <= day && day <= value.LastDay }

// HoldsDay is [HoldsDate] for the day of a timestamp.
func HoldsDay(t int64, zone *value.Zone) bool {
	wall := zone.WallClock(t)
	return firstDay*MicrosPerDay <= wall && wall < (value.LastDay+1)*MicrosPerDay
}

// HoldsTime is false for a timestamp that is finer than a millisecond.
func HoldsTime(t int64) bool { return t%1000 == 0 }

// HoldsText reports whether a text is short enough for a cell.
func HoldsText(text string) bool { return len(text) <= MaxText || units(text) <= MaxText }

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// CheckSheet says why Excel would refuse the name of a sheet.
func CheckSheet(name string) error {
	const longest = 31
	switch at := strings.IndexAny(name, `:\/?*[]`); {
	case strings.TrimSpace(name) == "":
		return errors.New("the name of a sheet cannot be blank")
	case units(name) > longest:
		return fmt.Errorf("the name of a sheet can have at most %d characters", longest)
	case at >= 0:
		return fmt.Errorf(`the name of a sheet cannot have %c, nor any of : \ / ? * [ ]`, name[at])
	case strings.Trim(name, "'") != name:
		return errors.New("the name of a sheet cannot start or end with an apostrophe")
	case strings.EqualFold(name, "History"):
		return errors.New("the name History is one that Excel keeps for itself")
	case !isPlain(name):
		return errors.New("the name of a sheet must be UTF-8 text, with no control character and nothing like _x0041_")
	}
	return nil
}

// isPlain reports whether a text means itself in an attribute.
func isPlain(text string) bool {
	for i, r := range text {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF || StartsEscape(text[i:]) {
			return false
		}
	}
	return utf8.ValidString(text)
}

// StartsEscape reports whether some spreadsheet would read the start of a text as a character's code, like _x0041_.
func StartsEscape(text string) bool {
	if len(text) < 2 || text[0] != '_' || text[1]|0x20 != 'x' {
		return false
	}
	rest := strings.TrimLeft(text[2:min(len(text), len("_x0041_"))], "0123456789abcdefABCDEF")
	// A character that needs an escape of its own would bring the closing mark.
	closes := rest != "" && (rest[0] == '_' || rest[0] < ' ' || rest[0] == "\uFFFF"[0])
	return closes && len(text) > 3 && rest[0] != text[2]
}

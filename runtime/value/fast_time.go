package value

import "strings"

// FastDate reads a date spelled 2024-01-05. When it reports false, [ParseDate] decides.
func FastDate(s string) (int64, bool) {
	if len(s) != len("2024-01-05") {
		return 0, false
	}
	head, headOK := shape{0x2D30302D30303030, 0x7F76767F76767676}.match(loadWord(s))     // 0000-00-
	tail, tailOK := shape{0x30302D30302D3030, 0x76767F76767F7676}.match(loadWord(s[2:])) // 00-00-00
	head, tail = digitPairs(head), digitPairs(tail)
	year, month, day := int(byte(head))*100+int(byte(tail)), int(byte(tail>>24)), int(byte(tail>>48))
	if !headOK || !tailOK || !isOrdinaryDate(year, month, day) && !isLeapDay(year, month, day) {
		return 0, false
	}
	return joinDate(year, month, day), true
}

func isLeapDay(year, month, day int) bool {
	return month == 2 && day == 29 && year != 0 && isLeap(year)
}

// FastTimestamp reads a time in UTC spelled 2024-01-05 10:00:00, with a space or a T, up to six
// decimal places and an optional Z. It is not for fields in another zone. When it reports false,
// [ParseTimestamp] decides.
func FastTimestamp(s string) (int64, bool) { return isoWallClock(strings.TrimSuffix(s, "Z")) }

// FastTimestampIn is [FastTimestamp] for any zone. It also reads the other spellings that start as
// 2024-01-05 does, none of which shows a [Convention].
func FastTimestampIn(s string, z *Zone) (int64, bool) {
	if z == nil {
		if v, ok := FastTimestamp(s); ok {
			return v, true
		}
	}
	if len(s) < len("2024-01-05") || !allDigits(s[:4]) || !isDigit(s[5]) {
		return 0, false
	}
	v, fault := ParseTimestamp(s, nil, z)
	return v, fault == OK
}

func isoWallClock(s string) (int64, bool) {
	const wholeSeconds = len("2024-01-05 10:00:00")
	if len(s) < wholeSeconds || s[10] != ' ' && s[10] != 'T' {
		return 0, false
	}
	days, dateOK := FastDate(s[:10])
	clock, clockOK := shape{0x30303A30303A3030, 0x76767F76767F7676}.match(loadWord(s[11:])) // 00:00:00
	clock = digitPairs(clock)
	hour, minute, second := int(byte(clock)), int(byte(clock>>24)), int(byte(clock>>48))
	if !dateOK || !clockOK || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	wall := days*microsPerDay + joinTime(hour, minute, second)
	if len(s) == wholeSeconds {
		return wall, true
	}
	places := len(s) - wholeSeconds - 1
	if uint(places-1) >= 6 || s[wholeSeconds] != '.' {
		return 0, false
	}
	fraction := (loadWord(s[len(s)-8:]) ^ zeros) >> (-places * 8 & 63) << 16
	return wall + int64(wordValue(fraction)), nonDigits(fraction) == 0
}

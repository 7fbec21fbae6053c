package value

import (
	"encoding/binary"
	"strings"
)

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
	if v, ok := offsetTimestamp(s); ok {
		return v, true
	}
	if len(s) < len("2024-01-05") || !allDigits(s[:4]) || !isDigit(s[5]) {
		return 0, false
	}
	v, fault := ParseTimestamp(s, nil, z)
	return v, fault == OK
}

// offsetTimestamp reads a time that ends in an offset such as +01:00.
func offsetTimestamp(s string) (int64, bool) {
	at := len(s) - len("+01:00")
	if at < len("2024-01-05 10:00:00") || s[at] != '+' && s[at] != '-' {
		return 0, false
	}
	wall, wallOK := isoWallClock(s[:at])
	offset, offsetOK := shape{0x30303A3030, 0x76767F7676}.match(loadWord(s[len(s)-8:]) >> 24) // 00:00
	offset = digitPairs(offset)
	hours, minutes := int(byte(offset)), int(byte(offset>>24))
	v := wall - withSign(uint64(joinTime(hours, minutes, 0)), bit(s[at] == '-'))
	return v, wallOK && offsetOK && hours <= 23 && minutes <= 59 && v >= FirstMicro && v <= LastMicro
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

// A fixedLayout reads and writes a mask that has only numbers of fixed width, such as dd/MM/yyyy HH:mm.
type fixedLayout struct {
	template   string  // the text, with a zero for each digit
	head, tail shape   // the first and last eight characters
	middle     []shape // those between, eight at a time
	// Where each number starts; -1 if the mask lacks it.
	year, month, day, hour, minute, second, fraction int
	places                                           int
}

// newFixedLayout returns nil if the mask is not of that kind.
func newFixedLayout(tokens []token) *fixedLayout {
	l := &fixedLayout{year: -1, month: -1, day: -1, hour: -1, minute: -1, second: -1, fraction: -1}
	starts := map[byte]*int{
		'y': &l.year, 'M': &l.month, 'd': &l.day, 'H': &l.hour, 'm': &l.minute, 's': &l.second, 'S': &l.fraction,
	}
	var template, slack string
	for _, t := range tokens {
		if t.letter == 0 {
			template, slack = template+t.literal, slack+strings.Repeat("\x7f", len(t.literal))
			continue
		}
		fixed := t.width == 2
		switch t.letter {
		case 'y':
			fixed = t.width == 4
		case 'S':
			fixed, l.places = t.width <= 6, t.width
		}
		start := starts[t.letter]
		if !fixed || start == nil || *start >= 0 {
			return nil
		}
		*start = len(template)
		template, slack = template+strings.Repeat("0", t.width), slack+strings.Repeat("\x76", t.width)
	}
	if l.year < 0 || l.month < 0 || l.day < 0 {
		return nil
	}
	shapeAt := func(at int) shape { return shape{loadWord(template[at:]), loadWord(slack[at:])} }
	l.template, l.head, l.tail = template, shapeAt(0), shapeAt(len(template)-8)
	for at := 8; at+8 < len(template); at += 8 {
		l.middle = append(l.middle, shapeAt(at))
	}
	return l
}

// date checks the shape of all of s, and reads its date.
func (l *fixedLayout) date(s string) (int64, bool) {
	if len(s) != len(l.template) {
		return 0, false
	}
	_, headOK := l.head.match(loadWord(s))
	_, tailOK := l.tail.match(loadWord(s[len(s)-8:]))
	for i, middle := range l.middle {
		if _, ok := middle.match(loadWord(s[8+8*i:])); !ok {
			return 0, false
		}
	}
	year, month, day := twoDigits(s, l.year)*100+twoDigits(s, l.year+2), twoDigits(s, l.month), twoDigits(s, l.day)
	if !headOK || !tailOK || !isOrdinaryDate(year, month, day) {
		return 0, false
	}
	return joinDate(year, month, day), true
}

func (l *fixedLayout) wallClock(s string) (int64, bool) {
	days, ok := l.date(s)
	if !ok {
		return 0, false
	}
	optional := func(at int) int {
		if at < 0 {
			return 0
		}
		return twoDigits(s, at)
	}
	hour, minute, second := optional(l.hour), optional(l.minute), optional(l.second)
	wall := days*microsPerDay + joinTime(hour, minute, second)
	if l.fraction >= 0 {
		wall += int64(smallNumber(s[l.fraction:][:l.places]) * int(pow10[6-l.places]))
	}
	return wall, hour <= 23 && minute <= 59 && second <= 59
}

func (l *fixedLayout) append(dst []byte, wall int64) []byte {
	dst = append(dst, l.template...)
	text := dst[len(dst)-len(l.template):]
	put := func(at int, pair uint64) {
		if at >= 0 {
			binary.LittleEndian.PutUint16(text[at:], uint16(pair))
		}
	}
	days, clock := splitDay(wall)
	w := dateWord(splitDate(days)) | zeros
	put(l.year, w)
	put(l.year+2, w>>16)
	put(l.month, w>>32)
	put(l.day, w>>48)
	if clock == 0 {
		return dst
	}
	hour, minute, second, micro := splitTime(clock)
	w = clockWord(hour, minute, second) | zeros
	put(l.hour, w)
	put(l.minute, w>>16)
	put(l.second, w>>32)
	for i, w := 0, digitWord(uint64(micro))>>16; i < l.places; i, w = i+1, w>>8 {
		text[l.fraction+i] += byte(w)
	}
	return dst
}

func twoDigits(s string, at int) int { return int(s[at])*10 + int(s[at+1]) - 11*'0' }

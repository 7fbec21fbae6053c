package value

import (
	"cmp"
	"strings"
)

// pivotYear is the earliest year that yy stands for, unless one is declared. As in POSIX, it never moves.
const pivotYear = 1969

// field returns the field that a token of one or two digits holds.
func (t token) field() field {
	switch t.letter {
	case 'M':
		return fieldMonth
	case 'd':
		return fieldDay
	case 'H':
		return fieldHour
	case 'h':
		return fieldHour12
	case 'm':
		return fieldMinute
	}
	return fieldSecond
}

// separator returns what an offset has between its hours and minutes.
func (t token) separator() string {
	if t.letter == 'X' && t.width == 3 {
		return ":"
	}
	return ""
}

// needsMinutes reports whether an offset has minutes even when they are zero.
func (t token) needsMinutes() bool { return t.letter == 'Z' || t.width > 1 }

func (r *dateScanner) scanMask(s string, m *DateMask) Fault {
	if m.partial {
		return PartialFormat
	}
	r.rest = s
	if !m.padded {
		r.rest = strings.TrimSpace(s)
	}
	for i, t := range m.tokens {
		if !r.token(t, m) {
			return WrongFormat
		}
		if m.Names != "" && t.isName() {
			r.abbreviationPoint(m.literalAt(i + 1))
		}
	}
	if r.rest != "" {
		return WrongFormat
	}
	// Without a day, a weekday has nothing to agree with.
	if !r.has(fieldDay) && !r.has(fieldDayOfYear) {
		r.seen &^= 1 << fieldWeekday
	}
	return OK
}

func (t token) isName() bool { return t.letter == 'E' || t.letter == 'M' && t.width > 2 }

func (m *DateMask) literalAt(i int) string {
	if i < len(m.tokens) {
		return m.tokens[i].literal
	}
	return ""
}

func (r *dateScanner) token(t token, m *DateMask) bool {
	switch {
	case t.letter == 0:
		return r.literal(t.literal)
	case t.letter == 'M' && t.width > 2:
		return r.name(fieldMonth, m.months, t.width == 4)
	}
	switch t.letter {
	case 'y':
		if t.width == 4 {
			return r.number(fieldYear, 4, 4)
		}
		digits, first := r.digits(2), cmp.Or(m.FirstYear, pivotYear)
		return len(digits) == 2 && r.set(fieldYear, first+(smallNumber(digits)+100-first%100)%100)
	case 'D':
		return r.number(fieldDayOfYear, 3, 3)
	case 'E':
		return r.name(fieldWeekday, m.days, t.width == 4)
	case 'S':
		return r.fraction(t.width, t.width)
	case 'a':
		return r.halfOfDay()
	case 'z':
		return r.zone()
	case 'X', 'Z':
		if t.letter == 'X' && r.literal("Z") {
			return r.set(fieldOffset, 0)
		}
		return r.offset(t.separator(), t.needsMinutes())
	}
	return r.number(t.field(), t.width, 2)
}

// AppendDate appends a date in the mask's format, at midnight UTC. A nil mask is [AppendDate].
func (m *DateMask) AppendDate(dst []byte, days int64) []byte {
	if !m.hasFormat() {
		return AppendDate(dst, days)
	}
	return m.AppendTimestamp(dst, days*microsPerDay, nil)
}

// AppendTimestamp appends the time in z, in the mask's format. A nil mask is [AppendTimestamp].
func (m *DateMask) AppendTimestamp(dst []byte, micros int64, z *Zone) []byte {
	if !m.hasFormat() {
		return AppendTimestamp(dst, micros, z)
	}
	wall := z.wallClock(micros)
	if m.fixed != nil && wall <= LastMicro {
		return m.fixed.append(dst, wall)
	}
	days, clock := splitDay(wall)
	var p [fieldCount]int
	var micro int
	p[fieldYear], p[fieldMonth], p[fieldDay] = splitDate(days)
	p[fieldHour], p[fieldMinute], p[fieldSecond], micro = splitTime(clock)
	p[fieldHour12] = (p[fieldHour]+11)%12 + 1

	for i := range m.tokens {
		switch t := &m.tokens[i]; t.letter {
		case 0:
			if len(t.literal) == 1 {
				dst = append(dst, t.literal[0])
			} else {
				dst = append(dst, t.literal...)
			}
		case 'y':
			if t.width == 4 {
				dst = appendYear(dst, p[fieldYear])
			} else {
				dst = appendTwoDigits(dst, p[fieldYear]%100)
			}
		case 'D':
			dst = appendPadded(dst, uint64(DayOfYear(days)), 3)
		case 'E':
			dst = append(dst, m.days.list(t.width == 4)[Weekday(days)-1]...)
		case 'S':
			dst = appendPadded(dst, uint64(micro)*1000, 9)[:len(dst)+t.width]
		case 'a':
			dst = append(dst, "AP"[p[fieldHour]/12], 'M')
		case 'z':
			dst = append(dst, z.abbreviationAt(micros)...)
		case 'X', 'Z':
			if t.letter == 'X' && wall == micros {
				dst = append(dst, 'Z')
			} else {
				dst = appendOffset(dst, wall-micros, t.separator(), t.needsMinutes())
			}
		default:
			switch v := p[t.field()]; {
			case t.width > 2:
				dst = append(dst, m.months.list(t.width == 4)[v-1]...)
			case t.width == 2 || v >= 10:
				dst = appendTwoDigits(dst, v)
			default:
				dst = append(dst, byte('0'+v))
			}
		}
	}
	return dst
}

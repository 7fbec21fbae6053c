package value

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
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
	wall := z.WallClock(micros)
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

// names are those of the months, or of the days from Monday, in one language.
type names struct {
	full, short []string
	// spellings holds every form in which each name is read, without a final point. It is nil for English, which is
	// read only in full or in three letters.
	spellings [][]string
}

var (
	englishMonths = names{
		full: []string{
			"January", "February", "March", "April", "May", "June",
			"July", "August", "September", "October", "November", "December",
		},
		short: []string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
	}
	englishDays = names{
		full:  []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"},
		short: []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"},
	}
)

// newNames takes two of the lists of [spec.Spelling].
func newNames(full, short string) *names {
	n := &names{full: strings.Split(full, ","), short: strings.Split(short, ",")}
	for i, both := range n.short {
		n.short[i], _, _ = strings.Cut(both, "|")
		spellings := append(strings.Split(both, "|"), n.full[i])
		for j, spelling := range spellings {
			spellings[j] = strings.TrimSuffix(spelling, ".")
		}
		n.spellings = append(n.spellings, spellings)
	}
	return n
}

func (n *names) list(full bool) []string {
	if full {
		return n.full
	}
	return n.short
}

// name takes one of the names, and records its number, from 1.
func (r *dateScanner) name(p field, n *names, full bool) bool {
	if n.spellings != nil {
		return r.localName(p, n)
	}
	for i, name := range n.list(full) {
		if r.word(name) {
			return r.set(p, i+1)
		}
	}
	return false
}

// shortestName is the fewest letters to which a name may be cut.
const shortestName = 3

// localName takes a name or any unambiguous start of one, since programs shorten the names of most languages in
// different ways. It leaves any point that follows.
func (r *dateScanner) localName(p field, n *names) bool {
	var found, best, size int
	for i, spellings := range n.spellings {
		for _, spelling := range spellings {
			length, letters, whole := sharedStart(r.rest, spelling)
			next, _ := utf8.DecodeRuneInString(r.rest[length:])
			if unicode.IsLetter(next) || letters < shortestName && !whole {
				continue
			}
			switch score := 2*length + int(bit(whole)); {
			case score > best:
				found, best, size = i+1, score, length
			case score == best && found != i+1:
				found = 0
			}
		}
	}
	if found == 0 {
		return false
	}
	r.rest = r.rest[size:]
	return r.set(p, found)
}

// sharedStart returns how many bytes and letters of s start a name, in any case, and whether they are all of it.
func sharedStart(s, name string) (length, letters int, whole bool) {
	fold := func(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) } // also the four i's of Turkish
	for _, want := range name {
		have, size := utf8.DecodeRuneInString(s[length:])
		if fold(have) != fold(want) {
			return length, letters, false
		}
		length, letters = length+size, letters+1
	}
	return length, letters, true
}

// abbreviationPoint takes the point after a local name, unless the literal that comes next needs it.
func (r *dateScanner) abbreviationPoint(next string) {
	if after, found := strings.CutPrefix(r.rest, "."); found && strings.HasPrefix(after, next) {
		r.rest = after
	}
}

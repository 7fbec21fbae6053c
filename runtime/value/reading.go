package value

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// A part is one of the numbers in the text of a date or time.
type part uint8

const (
	partYear part = iota
	partMonth
	partDay
	partDayOfYear
	partWeekday // Monday is 1
	partHour
	partHour12
	partAfternoon // 0 or 1
	partMinute
	partSecond
	partNano
	partOffset // seconds ahead of UTC
	partCount
)

// A reading gathers the parts of a date and time from its text. Its methods take something from
// the start of rest, and report whether it was there.
type reading struct {
	rest         string
	parts        [partCount]int
	seen         uint16 // a bit for each part
	abbreviation string
	tooFine      bool // there are digits past the nanoseconds
}

func (r *reading) has(p part) bool { return r.seen>>p&1 != 0 }

// set records a part, and reports whether it agrees with any earlier mention.
func (r *reading) set(p part, v int) bool {
	agrees := !r.has(p) || r.parts[p] == v
	r.parts[p], r.seen = v, r.seen|1<<p
	return agrees
}

func (r *reading) scan(s string, m *DateMask, malformed Fault) Fault {
	if m.hasFormat() {
		return r.scanMask(s, m)
	}
	r.rest = strings.TrimSpace(s)
	return r.scanAny(m, malformed)
}

// wallClock checks the parts and puts them together, down to the microsecond. A missing date is 1970-01-01.
func (r *reading) wallClock(extra spec.ExtraDigits) (int64, Fault) {
	days, fault := r.date()
	if fault != OK {
		return 0, fault
	}
	p := &r.parts
	if r.has(partHour12) && (p[partHour12] < 1 || p[partHour12] > 12 || !r.set(partHour, p[partHour12]%12+12*p[partAfternoon])) {
		return 0, NoSuchTime
	}
	endOfDay := p[partHour] == 24 && p[partMinute]|p[partSecond]|p[partNano] == 0 && !r.tooFine && !r.has(partAfternoon)
	if p[partHour] > 23 && !endOfDay || p[partMinute] > 59 || p[partSecond] > 59 || !r.set(partAfternoon, p[partHour]/12) {
		return 0, NoSuchTime
	}
	if extra == spec.RejectDigits && (r.tooFine || p[partNano]%1000 != 0) {
		return 0, FinerThanMicros
	}
	return days*microsPerDay + joinTime(p[partHour], p[partMinute], p[partSecond]) + int64(p[partNano]/1000), OK
}

func (r *reading) date() (int64, Fault) {
	or := func(p part, missing int64) int64 {
		if r.has(p) {
			return int64(r.parts[p])
		}
		return missing
	}
	year := or(partYear, 1970)
	days, fault := MakeDate(year, or(partMonth, 1), or(partDay, 1))
	if fault != OK {
		return 0, fault
	}
	days += or(partDayOfYear, 1) - 1
	if r.has(partDayOfYear) && Year(days) != year || r.has(partWeekday) && !r.set(partWeekday, int(Weekday(days))) {
		return 0, NoSuchDate
	}
	return days, OK
}

func (r *reading) literal(s string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, s)
	return found
}

// digits takes up to most digits.
func (r *reading) digits(most int) string {
	digits := r.rest[:countDigits(r.rest[:min(most, len(r.rest))])]
	r.rest = r.rest[len(digits):]
	return digits
}

func (r *reading) number(p part, fewest, most int) bool {
	digits := r.digits(most)
	return len(digits) >= fewest && r.set(p, smallNumber(digits))
}

func smallNumber(digits string) int {
	n := 0
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

// fraction takes the decimal places of a second.
func (r *reading) fraction(fewest, most int) bool {
	digits := r.digits(most)
	if len(digits) > 9 {
		digits, r.tooFine = digits[:9], strings.Trim(digits[9:], "0") != ""
	}
	return len(digits) >= fewest && r.set(partNano, smallNumber(digits)*int(pow10[9-len(digits)]))
}

// word takes some letters, in any case.
func (r *reading) word(letters string) bool {
	if len(r.rest) < len(letters) {
		return false
	}
	for i := range len(letters) {
		if r.rest[i]|0x20 != letters[i]|0x20 {
			return false
		}
	}
	r.rest = r.rest[len(letters):]
	return true
}

func (r *reading) halfOfDay() bool {
	return r.word("AM") && r.set(partAfternoon, 0) || r.word("PM") && r.set(partAfternoon, 1)
}

// offset takes a sign and hours, then any minutes and seconds, each after the separator.
func (r *reading) offset(separator string, needMinutes bool) bool {
	sign := 1
	if r.literal("-") {
		sign = -1
	} else if !r.literal("+") {
		return false
	}
	hours := r.digits(2)
	if len(hours) != 2 || hours > "23" {
		return false
	}
	seconds := smallNumber(hours) * 3600
	for _, unit := range [...]int{60, 1} {
		after, separated := strings.CutPrefix(r.rest, separator)
		if !separated || len(after) < 2 || !allDigits(after[:2]) || after[0] > '5' {
			break
		}
		seconds, r.rest, needMinutes = seconds+twoDigits(after, 0)*unit, after[2:], false
	}
	return !needMinutes && r.set(partOffset, sign*seconds)
}

// zone takes Z, an offset in any style, UTC or GMT with an optional offset, or an abbreviation.
func (r *reading) zone() bool {
	letters := 0
	for letters < len(r.rest) && isLetter(r.rest[letters]) {
		letters++
	}
	name := r.rest[:letters]
	r.rest = r.rest[letters:]
	switch name {
	case "Z", "z":
		return r.set(partOffset, 0)
	case "UTC", "GMT":
		if len(r.rest) < 2 || r.rest[0] != '+' && r.rest[0] != '-' {
			return r.set(partOffset, 0)
		}
	case "":
	default:
		r.abbreviation = name
		return letters >= 3 && letters <= 5 && name[0] <= 'Z' && name[letters-1] <= 'Z'
	}
	if len(r.rest) > 3 && r.rest[3] == ':' {
		return r.offset(":", true)
	}
	return r.offset("", false)
}

package value

import (
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// scanAny reads a date, and perhaps a time, for which no format is declared.
func (r *dateScanner) scanAny(m *DateMask, malformed Fault) Fault {
	// A weekday is tried on a copy, since it may turn out to be a month: in Spanish, mar is both.
	if after := *r; after.anyName(fieldWeekday, m.days) {
		after.literal(",")
		after.spaces()
		if fault := after.anyDateAndTime(m.months, malformed); fault != malformed {
			*r = after
			return fault
		}
	}
	return r.anyDateAndTime(m.months, malformed)
}

func (r *dateScanner) anyDateAndTime(months *names, malformed Fault) Fault {
	fault := r.anyDate(months, malformed)
	if fault != malformed && r.rest != "" && (!r.anyTime() || r.rest != "") {
		return malformed
	}
	return fault
}

func (r *dateScanner) spaces() bool {
	before := len(r.rest)
	r.rest = strings.TrimLeft(r.rest, " ")
	return len(r.rest) < before
}

func (r *dateScanner) anyName(p field, n *names) bool {
	switch {
	case r.rest == "" || isDigit(r.rest[0]):
		return false
	case n.spellings != nil:
		found := r.localName(p, n)
		if found && p == fieldWeekday {
			r.abbreviationPoint("")
		}
		return found
	}
	return r.name(p, n, true) || p == fieldMonth && r.word("Sept") && r.set(p, 9) || r.name(p, n, false)
}

// datePieces takes three numbers, or two and the name of a month, which it records.
func (r *dateScanner) datePieces(months *names) (numbers [3]string, ok bool) {
	var gaps [2]string
	count := 0
	for i := range 3 {
		if digits := r.digits(4); digits != "" {
			numbers[count] = digits
			count++
			if i < 2 && len(digits) <= 2 {
				_ = r.word("st") || r.word("nd") || r.word("rd") || r.word("th")
			}
		} else if i == 2 || r.has(fieldMonth) || !r.anyName(fieldMonth, months) {
			return numbers, false
		}
		if i < 2 {
			after := strings.TrimLeft(r.rest, "-/., ")
			gaps[i], r.rest = r.rest[:len(r.rest)-len(after)], after
		}
	}
	if r.has(fieldMonth) {
		apart := gaps[1] != "" || gaps[0] == "" && len(numbers[0]) <= 2 // two numbers must not touch, as in Jan 52024
		return numbers, apart && len(gaps[0]) <= 2 && len(gaps[1]) <= 2
	}
	return numbers, gaps[0] == gaps[1] && (gaps[0] == "-" || gaps[0] == "/" || gaps[0] == "." || gaps[0] == ". ")
}

func (r *dateScanner) anyDate(months *names, malformed Fault) Fault {
	if countDigits(r.rest) == len("yyyyMMdd") {
		// Read with the year last, such digits would fall before the year 1232.
		if century := r.rest[:2]; century != "19" && century != "20" {
			return malformed
		}
		r.number(fieldYear, 4, 4)
		r.number(fieldMonth, 2, 2)
		r.number(fieldDay, 2, 2)
		return OK
	}
	numbers, ok := r.datePieces(months)
	if !ok {
		return malformed
	}
	year, others := numbers[0], numbers[1:]
	yearFirst := len(year) == 4
	if !yearFirst {
		last := 2 - BoolToInt(r.has(fieldMonth))
		year, others = numbers[last], numbers[:last]
	}
	if len(others[0]) > 2 || len(others[len(others)-1]) > 2 || len(year)%2 != 0 {
		return malformed
	}
	if len(year) == 2 {
		return AmbiguousYear
	}
	r.set(fieldYear, smallNumber(year))
	if r.has(fieldMonth) {
		r.set(fieldDay, smallNumber(others[0]))
		return OK
	}
	month, day := smallNumber(others[0]), smallNumber(others[1])
	switch {
	case yearFirst:
	case month > 12:
		month, day = day, month
	case day <= 12 && day != month && day*month != 0:
		return AmbiguousDate
	}
	r.set(fieldMonth, month)
	r.set(fieldDay, day)
	return OK
}

// anyTime takes what follows a date: a T or spaces, the time, and any zone.
func (r *dateScanner) anyTime() bool {
	if !r.word("T") {
		r.literal(",")
		if !r.spaces() {
			return false
		}
	}
	separator := ":"
	if countDigits(r.rest) == len("HHmmss") {
		separator = ""
	}
	hour := r.digits(2)
	if hour == "" || !r.literal(separator) || !r.number(fieldMinute, 2, 2) {
		return false
	}
	if r.literal(separator) {
		if !r.number(fieldSecond, 2, 2) || (r.literal(".") || r.literal(",")) && !r.fraction(1, len(r.rest)) {
			return false
		}
	}
	r.spaces()
	// AMT and PMDT are zones.
	if (len(r.rest) == 2 || len(r.rest) > 2 && r.rest[2] == ' ') && r.halfOfDay() {
		r.set(fieldHour12, smallNumber(hour))
		r.spaces()
	} else {
		r.set(fieldHour, smallNumber(hour))
	}
	return r.rest == "" || r.zone()
}

// knownFormats are those in which DB2, Oracle, Java and web servers write timestamps.
var knownFormats = []string{
	"yyyy-MM-dd-HH.mm.ss", "yyyy-MM-dd-HH.mm.ss.SSS", "yyyy-MM-dd-HH.mm.ss.SSSSSS", "yyyy-MM-dd-HH.mm.ss.SSSSSSSSS",
	"dd-MMM-yy hh.mm.ss a", "dd-MMM-yy hh.mm.ss.SSSSSS a", "dd-MMM-yy hh.mm.ss.SSSSSSSSS a",
	"dd-MMM-yy hh.mm.ss.SSSSSS a XXX", "dd-MMM-yy hh.mm.ss.SSSSSSSSS a XXX",
	"dd-MMM-yyyy hh.mm.ss a", "dd-MMM-yyyy hh.mm.ss.SSSSSS a", "dd-MMM-yyyy hh.mm.ss.SSSSSSSSS a",
	"EEE MMM dd HH:mm:ss z yyyy", "dd/MMM/yyyy:HH:mm:ss Z",
}

var knownMasks = sync.OnceValue(func() (masks []*DateMask) {
	for _, format := range knownFormats {
		masks = append(masks, MustDates(format, spec.Spelling{ExtraDigits: spec.TruncateDigits}))
	}
	return masks
})

// KnownFormat returns the format of a timestamp that is spelled as some well-known program does, or "".
func KnownFormat(text string) string {
	for i, mask := range knownMasks() {
		if _, fault := ParseTimestamp(text, mask, nil); fault == OK || fault == ForeignZone {
			return knownFormats[i]
		}
	}
	return ""
}

package value

import (
	"cmp"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// ParseDate reads a date in the mask's format or, if that is nil, in any spelling that can mean
// only one day. A time of day is allowed if it is midnight.
func ParseDate(s string, m *DateMask) (int64, Fault) {
	if m != nil && m.fixed != nil && !m.hasTime {
		if days, ok := m.fixed.date(s); ok {
			return days, OK
		}
	}
	return parseDate(s, cmp.Or(m, &undeclared))
}

func parseDate(s string, m *DateMask) (int64, Fault) {
	if m.hasFormat() && !m.hasDate {
		return 0, PartialFormat
	}
	var r dateScanner
	if fault := r.scan(s, m, NotDate); fault != OK {
		return 0, fault
	}
	wall, fault := r.wallClock(spec.RejectDigits)
	if fault == FinerThanMicros || wall%microsPerDay != 0 {
		return 0, NotMidnight
	}
	if fault != OK {
		return 0, fault
	}
	return checkDate(wall / microsPerDay)
}

// ParseTimestamp reads a date and time in the mask's format or, if that is nil, in any
// spelling that can mean only one instant. Text that has no offset is a time in z.
func ParseTimestamp(s string, m *DateMask, z *Zone) (int64, Fault) {
	wall, ok := int64(0), false
	m = cmp.Or(m, &undeclared)
	if !m.hasFormat() {
		wall, ok = isoWallClock(s)
	} else if m.fixed != nil {
		wall, ok = m.fixed.wallClock(s)
	}
	if ok {
		return z.chosenInstant(wall, m.RepeatedHour)
	}
	return parseTimestamp(s, m, z)
}

func parseTimestamp(s string, m *DateMask, z *Zone) (int64, Fault) {
	var r dateScanner
	if fault := r.scan(s, m, NotTimestamp); fault != OK {
		return 0, fault
	}
	t, fault := r.wallClock(m.ExtraDigits)
	switch {
	case fault != OK:
	case r.has(fieldOffset):
		t, fault = checkTimestamp(t - int64(r.fields[fieldOffset])*microsPerSecond)
	case r.abbreviation != "":
		t, fault = z.namedInstant(t, r.abbreviation, m.RepeatedHour)
	default:
		t, fault = z.chosenInstant(t, m.RepeatedHour)
	}
	// The instant is rounded, and not the clock, which could then show a time that is skipped.
	if fault == OK && m.ExtraDigits == spec.RoundDigits && r.fields[fieldNano]%1000 >= 500 {
		return checkTimestamp(t + 1)
	}
	return t, fault
}

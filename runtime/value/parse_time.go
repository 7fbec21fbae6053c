package value

// ParseDate reads a date as the mask spells it or, if that is nil, in any spelling that can mean
// only one day. A time of day is allowed if it is midnight.
func ParseDate(s string, m *DateMask) (int64, Fault) {
	if m != nil && m.fixed != nil && !m.hasTime {
		if days, ok := m.fixed.date(s); ok {
			return days, OK
		}
	}
	return parseDate(s, m)
}

func parseDate(s string, m *DateMask) (int64, Fault) {
	if m != nil && !m.hasDate {
		return 0, PartialFormat
	}
	var r reading
	if fault := r.scan(s, m, NotDate); fault != OK {
		return 0, fault
	}
	wall, fault := r.wallClock()
	if fault != OK {
		return 0, fault
	}
	if wall%microsPerDay != 0 {
		return 0, NotMidnight
	}
	return wall / microsPerDay, OK
}

// ParseTimestamp reads a date and time as the mask spells them or, if that is nil, in any
// spelling that can mean only one instant. Text that has no offset is a time in z.
func ParseTimestamp(s string, m *DateMask, z *Zone) (int64, Fault) {
	wall, ok := int64(0), false
	if m == nil {
		wall, ok = isoWallClock(s)
	} else if m.fixed != nil {
		wall, ok = m.fixed.wallClock(s)
	}
	if ok {
		return z.instant(wall)
	}
	return parseTimestamp(s, m, z)
}

func parseTimestamp(s string, m *DateMask, z *Zone) (int64, Fault) {
	var r reading
	if fault := r.scan(s, m, NotTimestamp); fault != OK {
		return 0, fault
	}
	wall, fault := r.wallClock()
	switch {
	case fault != OK:
		return 0, fault
	case r.has(partOffset):
		return checkTimestamp(wall - int64(r.parts[partOffset])*microsPerSecond)
	case r.abbreviation != "":
		return z.namedInstant(wall, r.abbreviation)
	}
	return z.instant(wall)
}

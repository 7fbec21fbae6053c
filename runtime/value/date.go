package value

// MakeDate returns the date of a year, a month and a day. Nothing rolls over.
func MakeDate(year, month, day int64) (int64, Fault) {
	if year < 1 || year > 9999 {
		return 0, OutOfCalendar
	}
	if month < 1 || month > 12 || day < 1 || day > int64(daysInMonth(int(year), int(month))) {
		return 0, NoSuchDate
	}
	return joinDate(int(year), int(month), int(day)), OK
}

// Year returns the year of a date.
func Year(days int64) int64 {
	year, _, _ := splitDate(days)
	return int64(year)
}

// Quarter returns the quarter of a date, from 1 to 4.
func Quarter(days int64) int64 { return (Month(days) + 2) / 3 }

// Month returns the month of a date, from 1 to 12.
func Month(days int64) int64 {
	_, month, _ := splitDate(days)
	return int64(month)
}

// Day returns the day of the month, from 1.
func Day(days int64) int64 {
	_, _, day := splitDate(days)
	return int64(day)
}

// Weekday returns 1 for Monday, up to 7 for Sunday.
func Weekday(days int64) int64 { return (days+daysBefore+2)%7 + 1 }

// DayOfYear returns 1 for 1 January, up to 366.
func DayOfYear(days int64) int64 { return days - StartOfYear(days) + 1 }

// Week returns the ISO 8601 week, from 1 to 53. A week belongs to the year of its Thursday.
func Week(days int64) int64 { return (DayOfYear(StartOfWeek(days)+3) + 6) / 7 }

// AddDays returns the date n days later.
func AddDays(days, n int64) (int64, Fault) { return checkDate(days + clampStep(n, LastDay-FirstDay)) }

// SubDays returns the date n days earlier.
func SubDays(days, n int64) (int64, Fault) { return checkDate(days - clampStep(n, LastDay-FirstDay)) }

// AddMonths returns the date n months later, or the end of that month if it is too short.
func AddMonths(days, n int64) (int64, Fault) {
	year, month, day := splitDate(days)
	months := year*12 + month - 1 + int(clampStep(n, 12*9999))
	year, month = months/12, months%12+1
	return MakeDate(int64(year), int64(month), int64(min(day, daysInMonth(year, month))))
}

// AddYears returns the date n years later. A leap day may become 28 February.
func AddYears(days, n int64) (int64, Fault) { return AddMonths(days, 12*clampStep(n, 9999)) }

// DaysBetween returns the days from one date to another, negative if that is earlier.
func DaysBetween(from, to int64) int64 { return to - from }

// MonthsBetween returns the most months that [AddMonths] can add to the earlier date without
// passing the later, negative if to is the earlier.
func MonthsBetween(from, to int64) int64 {
	if to < from {
		return -MonthsBetween(to, from)
	}
	fromYear, fromMonth, fromDay := splitDate(from)
	toYear, toMonth, toDay := splitDate(to)
	months := int64((toYear-fromYear)*12 + toMonth - fromMonth)
	return months - BoolToInt(min(fromDay, daysInMonth(toYear, toMonth)) > toDay)
}

// StartOfWeek returns the Monday on or before a date.
func StartOfWeek(days int64) int64 { return days - Weekday(days) + 1 }

// StartOfMonth returns the first day of a date's month.
func StartOfMonth(days int64) int64 { return days - Day(days) + 1 }

// EndOfMonth returns the last day of a date's month.
func EndOfMonth(days int64) int64 {
	year, month, day := splitDate(days)
	return days + int64(daysInMonth(year, month)-day)
}

// StartOfQuarter returns the first day of a date's quarter.
func StartOfQuarter(days int64) int64 {
	year, month, _ := splitDate(days)
	return joinDate(year, month-(month-1)%3, 1)
}

// StartOfYear returns 1 January of a date's year.
func StartOfYear(days int64) int64 { return joinDate(int(Year(days)), 1, 1) }

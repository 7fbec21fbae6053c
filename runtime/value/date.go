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

// The calendar is the Gregorian one, also before its adoption. It has no leap seconds.
const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = 24 * microsPerHour

	// Counting starts on 1 March of the year -400: then a leap day ends its year, and nothing is
	// negative, not even on a wall clock that is some hours before the year 1.
	yearsBefore = 400
	daysBefore  = 719468 + 146097
)

// The range of dates, and of timestamps.
const (
	FirstDay   = -719162 // 0001-01-01
	LastDay    = 2932896 // 9999-12-31
	FirstMicro = FirstDay * microsPerDay
	LastMicro  = (LastDay+1)*microsPerDay - 1
)

// The tables of months have 16 entries, so that four bits index them without a bounds check.
var (
	monthLengths   = [16]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	daysSinceMarch = [16]uint16{1: 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

func isLeap(year int) bool { return year&3 == 0 && (year%100 != 0 || year&15 == 0) }

func daysInMonth(year, month int) int {
	if month == 2 && isLeap(year) {
		return 29
	}
	return int(monthLengths[month&15])
}

// isOrdinaryDate reports whether a date is valid and not a leap day. No argument is negative.
func isOrdinaryDate(year, month, day int) bool {
	return year != 0 && month <= 12 && uint(day-1) < uint(monthLengths[month&15])
}

// joinDate returns the days since 1970 of a valid date.
func joinDate(year, month, day int) int64 {
	y := uint32(year+yearsBefore) - uint32(month-3)>>31
	centuries := y / 100
	return int64(y*1461/4-centuries+centuries/4) + int64(daysSinceMarch[month&15]) + int64(day) - daysBefore - 1
}

// splitDate undoes joinDate, by Neri and Schneider's "Euclidean affine functions".
func splitDate(days int64) (year, month, day int) {
	quarters := 4*uint32(days+daysBefore) + 3
	years := 2939745 * uint64(quarters%146097|3)
	months := 2141*(uint32(years)/(2939745*4)) + 197913
	month = int(months >> 16) // from 3 to 14
	nextYear := (month + 3) >> 4
	return int(quarters/146097*100) + int(years>>32) + nextYear - yearsBefore,
		month - 12*nextYear, int(months&0xFFFF/2141) + 1
}

// splitDay returns the day of a wall clock time, and the microseconds since its midnight.
func splitDay(micros int64) (days, sinceMidnight int64) {
	days = int64(uint64(micros+daysBefore*microsPerDay)/microsPerDay) - daysBefore
	return days, micros - days*microsPerDay
}

func joinTime(hour, minute, second int) int64 {
	return int64(hour*3600+minute*60+second) * microsPerSecond
}

func splitTime(sinceMidnight int64) (hour, minute, second, micro int) {
	seconds := uint32(uint64(sinceMidnight) / microsPerSecond)
	return int(seconds / 3600), int(seconds / 60 % 60), int(seconds % 60), int(uint64(sinceMidnight) % microsPerSecond)
}

func checkDate(days int64) (int64, Fault) {
	if days < FirstDay || days > LastDay {
		return 0, OutOfCalendar
	}
	return days, OK
}

func checkTimestamp(micros int64) (int64, Fault) {
	if micros < FirstMicro || micros > LastMicro {
		return 0, OutOfCalendar
	}
	return micros, OK
}

// clampStep limits a number of units to just over the calendar's span, so that adding it cannot
// wrap around.
func clampStep(n, span int64) int64 { return min(max(n, -span-1), span+1) }

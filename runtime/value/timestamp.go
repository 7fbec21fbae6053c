package value

// MakeTimestamp returns the instant at which the clocks of z show a date and time.
func MakeTimestamp(z *Zone, year, month, day, hour, minute, second int64) (int64, Fault) {
	days, fault := MakeDate(year, month, day)
	if fault != OK {
		return 0, fault
	}
	if uint64(hour) > 23 || uint64(minute) > 59 || uint64(second) > 59 {
		return 0, NoSuchTime
	}
	return z.instant(days*microsPerDay + joinTime(int(hour), int(minute), int(second)))
}

func sinceMidnight(z *Zone, t int64) int64 {
	_, micros := splitDay(z.wallClock(t))
	return micros
}

// Hour returns the hour in z, from 0 to 23.
func Hour(z *Zone, t int64) int64 { return sinceMidnight(z, t) / microsPerHour }

// Minute returns the minute in z, from 0 to 59.
func Minute(z *Zone, t int64) int64 { return sinceMidnight(z, t) / microsPerMinute % 60 }

// Second returns the second in z, from 0 to 59.
func Second(z *Zone, t int64) int64 { return sinceMidnight(z, t) / microsPerSecond % 60 }

// StartOfHour returns t less the minutes and seconds that the clocks of z show.
func StartOfHour(z *Zone, t int64) int64 { return t - sinceMidnight(z, t)%microsPerHour }

func addElapsed(t, n, unit int64) (int64, Fault) {
	return checkTimestamp(t + clampStep(n, (LastMicro-FirstMicro)/unit)*unit)
}

// AddSeconds returns the instant n seconds later.
func AddSeconds(t, n int64) (int64, Fault) { return addElapsed(t, n, microsPerSecond) }

// AddMinutes returns the instant n minutes later.
func AddMinutes(t, n int64) (int64, Fault) { return addElapsed(t, n, microsPerMinute) }

// AddHours returns the instant n hours later.
func AddHours(t, n int64) (int64, Fault) { return addElapsed(t, n, microsPerHour) }

// moveDate changes the date of t in z, and keeps its time of day.
func moveDate(z *Zone, t, n int64, add func(days, n int64) (int64, Fault)) (int64, Fault) {
	if n == 0 {
		return t, OK // even in the hour that happens twice
	}
	days, micros := splitDay(z.wallClock(t))
	days, fault := add(days, n)
	if fault != OK {
		return 0, fault
	}
	return z.instant(days*microsPerDay + micros)
}

// AddDaysAt returns the same time of day in z, n days later.
func AddDaysAt(z *Zone, t, n int64) (int64, Fault) { return moveDate(z, t, n, AddDays) }

// AddMonthsAt returns the same time of day in z, on the date that [AddMonths] gives.
func AddMonthsAt(z *Zone, t, n int64) (int64, Fault) { return moveDate(z, t, n, AddMonths) }

// AddYearsAt returns the same time of day in z, on the date that [AddYears] gives.
func AddYearsAt(z *Zone, t, n int64) (int64, Fault) { return moveDate(z, t, n, AddYears) }

// SecondsBetween returns the whole seconds from one instant to another.
func SecondsBetween(from, to int64) int64 { return (to - from) / microsPerSecond }

// MinutesBetween returns the whole minutes from one instant to another.
func MinutesBetween(from, to int64) int64 { return (to - from) / microsPerMinute }

// HoursBetween returns the whole hours from one instant to another.
func HoursBetween(from, to int64) int64 { return (to - from) / microsPerHour }

// UnixSeconds returns the seconds since 1970-01-01 00:00 UTC, rounded down.
func UnixSeconds(t int64) int64 { return t/microsPerSecond + t%microsPerSecond>>63 }

// FromUnixSeconds returns the instant n seconds after 1970-01-01 00:00 UTC.
func FromUnixSeconds(n int64) (int64, Fault) { return AddSeconds(0, n) }

// UnixMillis returns the whole milliseconds since 1970-01-01 00:00 UTC, rounded down.
func UnixMillis(t int64) int64 { return t/1000 + t%1000>>63 }

// FromUnixMillis returns the instant n milliseconds after 1970-01-01 00:00 UTC.
func FromUnixMillis(n int64) (int64, Fault) { return addElapsed(0, n, 1000) }

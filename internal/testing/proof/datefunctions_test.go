package proof

import (
	"math"
	"math/big"
	"time"
)

func (l *library) edgeDates() *domain {
	d := &domain{typ: dateType, declared: "date"}
	for _, text := range []string{
		"0001-01-01", "0004-02-29", "1582-10-10", "1900-02-28", "1969-12-31", "1970-01-01", "2000-02-29", "2020-12-31",
		"2021-01-03", "2023-01-31", "2023-02-28", "2024-02-29", "2024-03-30", "2024-12-30", "2026-05-20", "9999-12-31",
	} {
		day, _ := time.Parse(time.DateOnly, text)
		d.edges = append(d.edges, day)
	}
	for _, change := range l.changes {
		d.edges = append(d.edges, change.date(), change.date().AddDate(0, 0, -1))
	}
	return d
}

func (l *library) edgeInstants() *domain {
	d := &domain{typ: timestampType, declared: "timestamp"}
	add := func(t time.Time) { d.edges = append(d.edges, instant{t.In(l.zone)}) }
	for _, text := range []string{
		"0001-01-02 00:00:00", "1890-01-01 12:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00",
		"2024-01-31 23:30:00.12", "2024-02-29 12:00:00", "2100-07-01 00:00:00", "9999-12-30 23:59:59.999999",
	} {
		t, _ := time.Parse(wallLayout, text)
		add(t)
	}
	for _, change := range l.changes {
		const while = 10 * time.Minute
		for _, distance := range []time.Duration{-time.Hour, -while, -time.Microsecond, 0, while} {
			add(change.Add(distance))
		}
		// A day, a month or a year from these, the clocks skip or repeat the time.
		for _, t := range []time.Time{change.UTC().Add(-while), change.UTC().Add(while)} {
			add(t.AddDate(0, 0, -1))
			add(t.AddDate(0, 1, 0))
			add(t.AddDate(-1, 0, 0))
		}
	}
	return d
}

var (
	distances = intsOf(0, 1, -1, 2, 12, -13, 24, 60, 365, -3600, 7975, 100_000, 1<<32, 1<<32+1, 1<<58,
		math.MaxInt64, math.MinInt64)
	epochCounts = intsOf(0, 1, -1, 1500, -1500, 1_521_939_600, 1_540_688_400_000, 253_402_200_000, 253_402_300_800,
		-62_135_500_000, -62_135_596_801, 253_402_300_800_000, 1<<58, math.MaxInt64, math.MinInt64)

	years   = intsOf(0, 1, 1900, 2018, 2024, 9999, 10_000, 1<<32+2024).drawnAs(smallInt)
	months  = intsOf(0, 1, 2, 12, 13, -1, 1<<32+1).drawnAs(smallInt)
	days    = intsOf(0, 1, 28, 29, 30, 31, 32, 1<<32+1).drawnAs(smallInt)
	hours   = intsOf(-1, 0, 1, 2, 23, 25, 1<<32).drawnAs(smallInt)
	minutes = intsOf(-1, 0, 15, 45, 59, 60).drawnAs(smallInt)
)

func (l *library) dateFunctions() []function {
	all := []function{
		define1("hour(%s)", intType, l.instants, instant.Hour),
		define1("minute(%s)", intType, l.instants, instant.Minute),
		define1("second(%s)", intType, l.instants, instant.Second),
		define1("unix_seconds(%s)", intType, l.instants, instant.Unix),
		define1("unix_millis(%s)", intType, l.instants, instant.UnixMilli),
		define1("start_of_hour(%s)", timestampType, l.instants, startOfHour),
		define1("from_unix_seconds(%s)", timestampType, epochCounts, func(n int64) value {
			return elapse(instant{time.Unix(0, 0).In(l.zone)}, n, time.Second)
		}),
		define1("from_unix_millis(%s)", timestampType, epochCounts, func(n int64) value {
			return elapse(instant{time.Unix(0, 0).In(l.zone)}, n, time.Millisecond)
		}),
		define2("days_between(%s, %s)", intType, l.dates, l.dates, daysBetween),
		define2("months_between(%s, %s)", intType, l.dates, l.dates, monthsBetween),
		define2("(%s - %s)", intType, l.dates, l.dates, func(to, from time.Time) int64 {
			return daysBetween(from, to)
		}),
		define2("(%s + %s)", dateType, l.dates, distances, addDays),
		define2("(%s - %s)", dateType, l.dates, distances, func(day time.Time, n int64) value {
			return addDays(day, -n)
		}),
		define3("make_date(%s, %s, %s)", dateType, years, months, days, makeDate),
	}
	for _, part := range calendarParts {
		result := intType
		if _, isDate := part.of(firstDay).(time.Time); isDate {
			result = dateType
		}
		all = append(all,
			define1(part.name+"(%s)", result, l.dates, part.of),
			define1(part.name+"(%s)", result, l.instants, func(t instant) any { return part.of(t.date()) }),
		)
	}
	for _, unit := range calendarUnits {
		all = append(all,
			define2("add_"+unit.name+"(%s, %s)", dateType, l.dates, distances, unit.add),
			define2("add_"+unit.name+"(%s, %s)", timestampType, l.instants, distances, func(t instant, n int64) value {
				return keepingTime(t, unit.add(t.date(), n))
			}),
		)
	}
	for _, unit := range clockUnits {
		all = append(all,
			define2("add_"+unit.name+"(%s, %s)", timestampType, l.instants, distances, func(t instant, n int64) value {
				return elapse(t, n, unit.length)
			}),
			define2(unit.name+"_between(%s, %s)", intType, l.instants, l.instants, func(from, to instant) int64 {
				return (to.UnixMicro() - from.UnixMicro()) / unit.length.Microseconds()
			}),
		)
	}
	return append(all, l.makeTimestamps()...)
}

var calendarParts = []struct {
	name string
	of   func(day time.Time) any
}{
	{"year", func(d time.Time) any { return d.Year() }},
	{"quarter", func(d time.Time) any { return (int(d.Month()) + 2) / 3 }},
	{"month", func(d time.Time) any { return int(d.Month()) }},
	{"week", func(d time.Time) any { _, week := d.ISOWeek(); return week }},
	{"day", func(d time.Time) any { return d.Day() }},
	{"weekday", func(d time.Time) any { return daysSinceMonday(d) + 1 }},
	{"day_of_year", func(d time.Time) any { return d.YearDay() }},
	{"start_of_week", func(d time.Time) any { return d.AddDate(0, 0, -daysSinceMonday(d)) }},
	{"start_of_month", func(d time.Time) any { return dateOf(d.Year(), d.Month(), 1) }},
	{"end_of_month", func(d time.Time) any { return dateOf(d.Year(), d.Month()+1, 0) }},
	{"start_of_quarter", func(d time.Time) any { return dateOf(d.Year(), d.Month()-(d.Month()-1)%3, 1) }},
	{"start_of_year", func(d time.Time) any { return dateOf(d.Year(), time.January, 1) }},
}

var calendarUnits = []struct {
	name string
	add  func(day time.Time, n int64) value
}{
	{"days", addDays},
	{"months", addMonths},
	{"years", func(day time.Time, n int64) value { return addMonths(day, 12*limited(n)) }},
}

var clockUnits = []struct {
	name   string
	length time.Duration
}{{"hours", time.Hour}, {"minutes", time.Minute}, {"seconds", time.Second}}

func daysSinceMonday(day time.Time) int { return (int(day.Weekday()) + 6) % 7 }

// limited keeps a number of days, months or years within what package time can add. It still leaves the calendar.
func limited(n int64) int64 { return min(max(n, -10_000_000), 10_000_000) }

func addDays(day time.Time, n int64) value {
	return asDate(day.AddDate(0, 0, int(limited(n))))
}

func addMonths(day time.Time, n int64) value {
	last := dateOf(day.Year(), day.Month()+time.Month(limited(n))+1, 0)
	return asDate(dateOf(last.Year(), last.Month(), min(day.Day(), last.Day())))
}

// keepingTime moves an instant to the same time of another day.
func keepingTime(t instant, day value) value {
	if failed(day) {
		return day
	}
	if t.date().Equal(day.(time.Time)) {
		return t
	}
	return whenClocksShow(day.(time.Time).Add(t.wall().Sub(t.date())), t.Location())
}

func elapse(t instant, n int64, unit time.Duration) value {
	micros := new(big.Int).Mul(big.NewInt(n), big.NewInt(unit.Microseconds()))
	micros.Add(micros, big.NewInt(t.UnixMicro()))
	if !micros.IsInt64() {
		return outOfRange
	}
	return asInstant(time.UnixMicro(micros.Int64()), t.Location())
}

func startOfHour(t instant) instant {
	return instant{t.Add(-t.wall().Sub(t.wall().Truncate(time.Hour)))}
}

func daysBetween(from, to time.Time) int64 { return (to.Unix() - from.Unix()) / (24 * 60 * 60) }

// monthsBetween counts the months that add_months can add to the earlier date without passing the later.
func monthsBetween(from, to time.Time) int64 {
	if to.Before(from) {
		return -monthsBetween(to, from)
	}
	n := int64(12*(to.Year()-from.Year()) + int(to.Month()-from.Month()))
	if addMonths(from, n).(time.Time).After(to) {
		n--
	}
	return n
}

func makeDate(year, month, day int64) value {
	switch {
	case year < 1 || year > 9999:
		return outOfRange + " " + notDate
	case month < 1 || month > 12 || day < 1 || day > int64(dateOf(int(year), time.Month(month+1), 0).Day()):
		return notDate
	}
	return dateOf(int(year), time.Month(month), int(day))
}

// makeTimestamps has one call with any date, and one for each day on which the clocks change.
func (l *library) makeTimestamps() []function {
	const format = "make_timestamp(%s, %s, %s, %s, %s, %s)"
	apply := func(v []value) value {
		day := makeDate(v[0].(int64), v[1].(int64), v[2].(int64))
		hour, minute, second := v[3].(int64), v[4].(int64), v[5].(int64)
		if failed(day) || min(hour, minute, second) < 0 || hour > 23 || max(minute, second) > 59 {
			return outOfRange + " " + notDate + " " + notTimestamp
		}
		return whenClocksShow(day.(time.Time).Add(time.Duration(3600*hour+60*minute+second)*time.Second), l.zone)
	}
	all := []function{define(format, timestampType, []*domain{years, months, days, hours, minutes, minutes}, apply)}
	for _, change := range l.changes {
		year, month, day := change.Add(-time.Microsecond).Date()
		twoDays := intsOf(int64(day), int64(day+1)).drawnAs(smallInt)
		all = append(all, ternary(twoDays, hours, minutes, func(d, h, m expr) expr {
			number := func(n int) expr { return literal(intType, int64(n)) }
			return strict(format, timestampType, apply, number(year), number(int(month)), d, h, m, number(0))
		}))
	}
	return all
}

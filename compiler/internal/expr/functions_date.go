package expr

import (
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value"
)

func dateFunctions() []Function {
	return []Function{
		fixed("year", "date", "The year.", value.Year, Int, Date),
		fixed("quarter", "date", "The quarter, from 1 to 4.", value.Quarter, Int, Date),
		fixed("month", "date", "The month, from 1 to 12.", value.Month, Int, Date),
		fixed("week", "date", "The ISO week of the year.", value.Week, Int, Date),
		fixed("day", "date", "The day of the month.", value.Day, Int, Date),
		fixed("weekday", "date", "The day of the week: Monday is 1 and Sunday 7.", value.Weekday, Int, Date),
		fixed("day_of_year", "date", "The day of the year, from 1.", value.DayOfYear, Int, Date),
		fixed("hour", "timestamp", "The hour, from 0 to 23.", value.Hour, Int, Timestamp),
		fixed("minute", "timestamp", "The minute.", value.Minute, Int, Timestamp),
		fixed("second", "timestamp", "The second.", value.Second, Int, Timestamp),
		function("add_days", "date, n", "The date or timestamp n days later.", shift(value.AddDays, value.AddDaysAt)),
		function("add_months", "date, n", "The same day n months later, or that month's last.",
			shift(value.AddMonths, value.AddMonthsAt)),
		function("add_years", "date, n", "The same day n years later, or that month's last.",
			shift(value.AddYears, value.AddYearsAt)),
		fixed("add_hours", "timestamp, n", "The instant n hours later.", value.AddHours, Timestamp, Timestamp, Int),
		fixed("add_minutes", "timestamp, n", "The instant n minutes later.",
			value.AddMinutes, Timestamp, Timestamp, Int),
		fixed("add_seconds", "timestamp, n", "The instant n seconds later.",
			value.AddSeconds, Timestamp, Timestamp, Int),
		fixed("days_between", "from, to", "The days from one date to another.", value.DaysBetween, Int, Date, Date),
		fixed("months_between", "from, to", "The whole months from one date to another.",
			value.MonthsBetween, Int, Date, Date),
		fixed("hours_between", "from, to", "The whole hours from one instant to another.",
			value.HoursBetween, Int, Timestamp, Timestamp),
		fixed("minutes_between", "from, to", "The whole minutes from one instant to another.",
			value.MinutesBetween, Int, Timestamp, Timestamp),
		fixed("seconds_between", "from, to", "The whole seconds from one instant to another.",
			value.SecondsBetween, Int, Timestamp, Timestamp),
		fixed("start_of_hour", "timestamp", "The start of the hour.", value.StartOfHour, Timestamp, Timestamp),
		fixed("start_of_week", "date", "The Monday of the week.", value.StartOfWeek, Date, Date),
		fixed("start_of_month", "date", "The first day of the month.", value.StartOfMonth, Date, Date),
		fixed("end_of_month", "date", "The last day of the month.", value.EndOfMonth, Date, Date),
		fixed("start_of_quarter", "date", "The first day of the quarter.", value.StartOfQuarter, Date, Date),
		fixed("start_of_year", "date", "The first day of the year.", value.StartOfYear, Date, Date),
		fixed("make_date", "year, month, day", "That date.", value.MakeDate, Date, Int, Int, Int),
		fixed("make_timestamp", "year, month, day, hour, minute, second", "That time in the pipeline's zone.",
			value.MakeTimestamp, Timestamp, Int, Int, Int, Int, Int, Int),
		fixed("unix_seconds", "timestamp", "The seconds since 1970 began in UTC.", value.UnixSeconds, Int, Timestamp),
		fixed("from_unix_seconds", "n", "The instant n seconds after 1970 began in UTC.",
			value.FromUnixSeconds, Timestamp, Int),
		fixed("unix_millis", "timestamp", "The milliseconds since 1970 began in UTC.",
			value.UnixMillis, Int, Timestamp),
		fixed("from_unix_millis", "n", "The instant n milliseconds after 1970 began in UTC.",
			value.FromUnixMillis, Timestamp, Int),
		function("today", "", "The run's date, as ${run.date} gives it.", today),
		function("now", "", "The instant at which the run started.", now),
	}
}

func shift(dates, timestamps any) applier {
	return func(c *Call, args []*plan.Expr) (*plan.Expr, error) {
		if args[0].Type == Timestamp {
			return c.direct(timestamps, Timestamp, args, Timestamp, Int)
		}
		return c.direct(dates, Date, args, Date, Int)
	}
}

func today(c *Call, _ []*plan.Expr) (*plan.Expr, error) {
	return c.Share("today", Date, 0, plan.Invoke{Name: "Params.Date", Args: []any{"run.date"}}), nil
}

func now(c *Call, _ []*plan.Expr) (*plan.Expr, error) {
	return c.Share("now", Timestamp, 0, plan.Invoke{Name: "Params.Now"}), nil
}

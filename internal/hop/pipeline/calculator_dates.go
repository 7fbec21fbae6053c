package pipeline

import (
	"fmt"

	"github.com/sluice-etl/sluice/internal/hop/formula"
)

var (
	dateParts = map[string]string{
		"YEAR_OF_DATE": "year", "QUARTER_OF_DATE": "quarter", "MONTH_OF_DATE": "month",
		"DAY_OF_YEAR": "day_of_year", "DAY_OF_MONTH": "day",
		"WEEK_OF_YEAR_ISO8601": "week", "HOUR_OF_DAY": "hour", "MINUTE_OF_HOUR": "minute", "SECOND_OF_MINUTE": "second",
	}
	dateShifts = map[string]string{
		"ADD_DAYS": "add_days", "ADD_MONTHS": "add_months", "ADD_HOURS": "add_hours",
		"ADD_MINUTES": "add_minutes", "ADD_SECONDS": "add_seconds",
	}
	dateSpans = map[string]string{
		"DATE_DIFF_HR": "hours_between", "DATE_DIFF_MN": "minutes_between", "DATE_DIFF_SEC": "seconds_between",
	}
)

// instant returns an operand that is a date or a timestamp.
func (c calculation) instant(letter string) operand {
	o := c.operand(letter, timestampType)
	if !o.Kind.IsTime() {
		to := o.Type
		to.Kind = formula.Timestamp
		return operand{expression: o.as(to), Type: timestampType}
	}
	return o
}

func (c calculation) calendar(function string) (operand, bool) {
	if part, known := dateParts[function]; known {
		return intResult(formula.Call(part, c.instant("a").expression)), true
	}
	if span, known := dateSpans[function]; known {
		return intResult(formula.Call(span, c.instant("b").expression, c.instant("a").expression)), true
	}
	if shift, known := dateShifts[function]; known {
		a := c.instant("a")
		a.expression = formula.Call(shift, a.expression, c.operand("b", intType).as(intType))
		if shift != "add_days" && shift != "add_months" {
			a.Kind = formula.Timestamp
		}
		return a, true
	}
	switch function {
	case "DAY_OF_WEEK":
		return intResult(sundayFirst(c.instant("a").expression)), true
	case "WEEK_OF_YEAR":
		// Week 1 is the one that holds 1 January, so a week belongs to the year of its Saturday.
		c.Differsf("weeks start on Sunday, as in the United States, whatever the machine's locale")
		a := c.instant("a").expression
		saturday := formula.Call("add_days", a, formula.Infix("-", "7", sundayFirst(a)))
		return intResult(formula.Call("div", formula.Call("day_of_year", saturday)+" + 6", "7")), true
	case "YEAR_OF_DATE_ISO8601":
		thursday := formula.Call("add_days", formula.Call("start_of_week", c.instant("a").expression), "3")
		return intResult(formula.Call("year", thursday)), true
	case "REMOVE_TIME_FROM_DATE":
		return operand{expression: c.instant("a").as(dateType), Type: dateType}, true
	case "FIRST_DAY_OF_MONTH", "LAST_DAY_OF_MONTH":
		a := c.instant("a")
		day := formula.Call("start_of_month", a.expression)
		if function == "LAST_DAY_OF_MONTH" {
			day = formula.Call("end_of_month", a.expression)
		}
		if a.Kind == formula.Timestamp { // the time of day stays
			day = formula.Call("add_days", a.expression, formula.Call("days_between", a.expression, day))
		}
		return operand{expression: day, Type: a.Type}, true
	case "DATE_DIFF":
		a, b := c.instant("a"), c.instant("b")
		if a.Kind == formula.Date && b.Kind == formula.Date {
			return intResult(formula.Call("days_between", b.expression, a.expression)), true
		}
		return intResult(formula.Call("div", formula.Call("hours_between", b.expression, a.expression), "24")), true
	case "DATE_WORKING_DIFF":
		a, b := c.instant("a").as(dateType), c.instant("b").as(dateType)
		span := func(from, to string) string {
			return formula.Infix("-", weekdaysBefore(formula.Call("add_days", to, "1")), weekdaysBefore(from))
		}
		return intResult(formula.If(formula.Infix("<", a, b), formula.Infix("-", "0", span(a, b)), span(b, a))), true
	case "DATE_DIFF_MSEC":
		return intResult(formula.Infix("-", c.instant("a").as(intType), c.instant("b").as(intType))), true
	case "ADD_TIME_TO_DATE":
		text := formula.Infix("+", formula.Call("format", c.instant("a").expression, `"yyyy-MM-dd"`),
			`" "`, c.operand("b", textType).as(textType))
		return operand{expression: formula.Call("timestamp", text), Type: timestampType}, true
	}
	return operand{}, false
}

func sundayFirst(date string) string { return formula.Call("weekday", date) + " % 7 + 1" }

// weekdaysBefore counts the days from Monday to Friday since the calendar began, which was on a Monday.
func weekdaysBefore(date string) string {
	return fmt.Sprintf(`5 * div(days_between("0001-01-01", %s), 7) + least(weekday(%[1]s) - 1, 5)`, date)
}

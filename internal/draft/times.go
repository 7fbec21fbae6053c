package draft

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// The parts of the formats that are tried, the likeliest first. A date whose year comes first needs no format.
var (
	dayFirstDates = []string{
		"dd/MM/yyyy", "d/M/yyyy", "dd.MM.yyyy", "d.M.yyyy", "dd-MM-yyyy", "d-M-yyyy", "dd/MM/yy", "d/M/yy", "dd.MM.yy", "dd-MM-yy",
		"dd-MMM-yy", "d-MMM-yy", "d MMM yy",
	}
	monthFirstDates = []string{"MM/dd/yyyy", "M/d/yyyy", "MM-dd-yyyy", "M-d-yyyy", "MM.dd.yyyy", "MM/dd/yy", "M/d/yy", "MM-dd-yy"}
	clocks          = []string{" HH:mm", " H:mm", " HH:mm:ss", " H:mm:ss", " h:mm a", " h:mm:ss a", " HH:mm:ss.SSS", " HH:mm:ss.SSSSSS"}
)

var (
	// dayAndMonth matches the start of whatever those formats read.
	dayAndMonth = regexp.MustCompile(`^\d\d?[-/. ]\w{1,3}[-/. ]\d\d`)
	// Only under such a name is 20240105 taken for a date.
	dateName = regexp.MustCompile(`(^|_)(date|day|dt|datum|fecha)(_|$)`)
)

func (v *values) namedAsDate() bool { return dateName.MatchString(identifier(v.name, "")) }

func (v *values) timeKind() spec.Kind {
	clocks := 0
	for _, text := range v.texts {
		if strings.Contains(text, ":") {
			clocks++
		}
	}
	if clocks > len(v.texts)/100 {
		return spec.Timestamp
	}
	return spec.Date
}

func (v *values) tryTime(kind spec.Kind, format string) *reading {
	var mask *value.DateMask
	if format != "" {
		mask = value.MustDateMask(format)
	}
	named := v.namedAsDate()
	return v.try(kind, format, func(text string) bool {
		var fault value.Fault
		if kind == spec.Date {
			_, fault = value.ParseDate(text, mask)
		} else {
			_, fault = value.ParseTimestamp(text, mask, nil)
		}
		return fault == value.OK && (named || !value.IsDigits(text))
	})
}

// bestFormat returns the best reading that starts with one of some formats, or nil.
func (v *values) bestFormat(dates []string) (best *reading) {
	if v.origin == native || v.try(spec.Date, "", dayAndMonth.MatchString) == nil {
		return nil
	}
	kind, endings := v.timeKind(), clocks
	if kind == spec.Date {
		endings = []string{""}
	}
	for _, date := range dates {
		for _, ending := range endings {
			if best = better(best, v.tryTime(kind, date+ending)); best != nil && best.misfits == nil {
				return best
			}
		}
	}
	return best
}

// dateOrder finds whether the day or the month comes first, from the columns that can be read only one way.
func dateOrder(columns []values) (monthFirst, known bool) {
	dayFirst := false
	for i := range columns {
		v := &columns[i]
		day, month := v.bestFormat(dayFirstDates), v.bestFormat(monthFirstDates)
		dayFirst = dayFirst || v.tolerates(day) && !v.tolerates(month) && !strings.Contains(day.Format, "MMM")
		monthFirst = monthFirst || v.tolerates(month) && !v.tolerates(day)
	}
	return monthFirst && !dayFirst, monthFirst != dayFirst
}

// asTime returns the best reading as a date or a timestamp, or nil.
func (v *values) asTime(monthFirst, orderKnown bool) *reading {
	likely, other := v.bestFormat(dayFirstDates), v.bestFormat(monthFirstDates)
	if monthFirst {
		likely, other = other, likely
	}
	best := better(likely, other)
	if best != likely {
		other, orderKnown = likely, false
	}
	switch {
	case best == nil:
	case !orderKnown && v.tolerates(other) && !strings.Contains(best.Format, "M.y"): // points go with the day first
		best.remark = doubt("the sample also fits %s", other.Format)
	case !strings.Contains(best.Format, "yyyy"):
		best.remark = doubt("two-digit years are taken to come last, and to mean 1969 to 2068")
	}
	if v.tolerates(best) {
		return best
	}
	free := v.tryTime(v.timeKind(), "")
	if free != nil && v.mixesOrders() {
		free.remark = doubt("some dates have the day first, and others the month")
	}
	return better(best, free)
}

var dayMonthYear = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.]\d{4}`)

func (v *values) mixesOrders() bool {
	var dayFirst, monthFirst bool
	for _, text := range v.texts {
		if parts := dayMonthYear.FindStringSubmatch(text); parts != nil {
			first, _ := strconv.Atoi(parts[1])
			second, _ := strconv.Atoi(parts[2])
			dayFirst, monthFirst = dayFirst || first > 12, monthFirst || second > 12
		}
	}
	return dayFirst && monthFirst
}

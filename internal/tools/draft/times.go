package draft

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/internal/locale"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// The parts of the formats that are tried, the likeliest first. A date whose year comes first needs no format.
var (
	dayFirstDates = []string{
		"dd/MM/yyyy", "d/M/yyyy", "dd.MM.yyyy", "d.M.yyyy", "dd-MM-yyyy", "d-M-yyyy",
		"dd/MM/yy", "d/M/yy", "dd.MM.yy", "dd-MM-yy", "dd-MMM-yy", "d-MMM-yy", "d MMM yy",
	}
	monthFirstDates = []string{
		"MM/dd/yyyy", "M/d/yyyy", "MM-dd-yyyy", "M-d-yyyy", "MM.dd.yyyy", "MM/dd/yy", "M/d/yy", "MM-dd-yy",
	}
	clocks = []string{
		" HH:mm", " H:mm", " HH:mm:ss", " H:mm:ss", " h:mm a", " h:mm:ss a", " HH:mm:ss.SSS", " HH:mm:ss.SSSSSS",
		" HH:mm:ss.SSSSSSS", ", h:mm a", ", h:mm:ss a", ", HH:mm", ", HH:mm:ss", " hh.mm.ss.SSSSSS a",
	}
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

// tryTime reads under a format and the names of a locale, of which either may be empty.
func (v *values) tryTime(kind spec.Kind, format, names string) *reading {
	plain := value.MustDates(format, spec.Spelling{Names: names})
	lenient := plain.With(spec.Spelling{Names: names, ExtraDigits: spec.TruncateDigits, RepeatedHour: spec.EarlierHour})
	named := v.namedAsDate()
	var shown value.Convention
	var fine, twice bool
	r := v.try(kind, format, func(text string) bool {
		var fault value.Fault
		if kind == spec.Date {
			_, fault = value.ParseDate(text, plain)
		} else {
			_, fault = value.ParseTimestamp(text, plain, v.zone)
		}
		if fault == value.FinerThanMicros || fault == value.AmbiguousTime {
			fine, twice = fine || fault == value.FinerThanMicros, twice || fault == value.AmbiguousTime
			_, fault = value.ParseTimestamp(text, lenient, v.zone)
		}
		return fault == value.OK && (named || !value.IsDigits(text)) &&
			(format != "" || agrees(&shown, value.DateConvention(text)))
	})
	if r != nil && fine {
		r.truncateDigits()
	}
	if r != nil && twice {
		r.takeEarlierHour()
	}
	return r
}

func (f *field) truncateDigits() {
	f.Spelling.ExtraDigits = spec.TruncateDigits
	f.remark = f.and(doubt("digits past the microsecond are cut; extra_digits may also be round"))
}

func (f *field) takeEarlierHour() {
	f.Spelling.RepeatedHour = spec.EarlierHour
	f.remark = f.and(doubt("some times came twice, as the clocks went back; repeated_hour may also be later"))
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
			best = better(best, v.tryTime(kind, date+ending, ""))
			if best != nil && best.misfits == nil {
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
	if best != nil && !orderKnown && v.tolerates(other) && !strings.Contains(best.Format, "M.y") {
		// Points go with the day first.
		best.remark = best.and(doubt("the sample also fits %s", other.Format))
	}
	if best == nil || best.misfits != nil {
		best = better(better(best, v.tryTime(v.timeKind(), "", "")), v.inOtherLanguage())
	}
	if format := value.KnownFormat(v.texts[0]); best == nil && format != "" {
		best = v.tryTime(spec.Timestamp, format, "")
	}
	if best == nil {
		return v.almostTime()
	}
	if best.Format != "" && !strings.Contains(best.Format, "yyyy") {
		v.chooseCentury(&best.field)
	}
	return best
}

var birthName = regexp.MustCompile(`birth|(^|_)(dob|born)(_|$)|geburt|geboorte|naissance|nacimiento|nasci`)

func (v *values) chooseCentury(f *field) {
	first := 1969
	if birthName.MatchString(identifier(v.name, "")) {
		first = time.Now().Year() - 99
		f.Spelling.FirstYear = first
	}
	const words = "two-digit years are taken to come last, and to mean %d to %d; first_year sets the century"
	f.remark = f.and(doubt(words, first, first+99))
}

var namedMonth = regexp.MustCompile(`^(\pL+\.?,? )?\d\d?[-/. ]+\pL{3,}[-/. ]+\d\d`)

// inOtherLanguage returns the best reading under a locale, or nil. Of those that do as well, a common one is taken.
func (v *values) inOtherLanguage() (best *reading) {
	if v.try(spec.Date, "", namedMonth.MatchString) == nil {
		return nil
	}
	kind := v.timeKind()
	var alike []string
	for _, tag := range append([]string{"de", "fr", "es", "it", "pt", "nl"}, locale.Tags()...) {
		names, _ := locale.Names(tag) // each of its tags has them
		var r *reading
		for _, format := range []string{"", "dd-MMM-yy", "d-MMM-yy", "d MMM yy", "d. MMM yy"} {
			r = better(r, v.tryTime(kind, format, names))
		}
		switch {
		case r == nil:
		case better(best, r) == r:
			best, r.locale, alike = r, tag, nil
		case len(r.misfits) == len(best.misfits) && tag != best.locale && !slices.Contains(alike, tag):
			alike = append(alike, tag)
		}
	}
	if alike != nil {
		best.remark = best.and(doubt("the sample also fits the locale %s", strings.Join(alike, ", ")))
	}
	return best
}

// almostTime explains a column that is a string only because its dates cannot be read alike. It is nil for any other.
func (v *values) almostTime() *reading {
	var shown value.Convention
	var zoned bool
	r := v.try(spec.String, "", func(text string) bool {
		_, fault := value.ParseTimestamp(text, nil, v.zone)
		if fault == value.OK {
			shown |= value.DateConvention(text)
		}
		zoned = zoned || fault == value.ForeignZone
		return fault == value.OK || fault == value.ForeignZone || fault == value.AmbiguousDate
	})
	switch {
	case r == nil:
		return nil
	case zoned:
		r.remark = doubt("has abbreviations of a time zone; for a timestamp, draft again with --timezone")
	case shown == value.DayFirst|value.MonthFirst:
		r.remark = doubt("some dates have the day first, and others the month")
	default:
		return nil
	}
	r.misfits = nil
	return r
}

var endsInZone = regexp.MustCompile(`:\d\d(\.\d+)? ?([-+]\d|Z|[A-Z]{3})`)

// hasLocalTimes reports whether a column of timestamps has one that names no zone.
func (c *column) hasLocalTimes() bool {
	return slices.ContainsFunc(c.cells, func(text string) bool {
		return strings.Contains(text, ":") && !isNullText(text) && !endsInZone.MatchString(text)
	})
}

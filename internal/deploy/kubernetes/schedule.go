package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/sluice-etl/sluice/runtime/value/zone"
)

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

var cronFields = []struct {
	what      string
	option    cron.ParseOption
	low, high int
}{
	{"minute", cron.Minute, 0, 59},
	{"hour", cron.Hour, 0, 23},
	{"day of the month", cron.Dom, 1, 31},
	{"month", cron.Month, 1, 12},
	{"day of the week", cron.Dow, 0, 6},
}

// fieldsOf returns the fields of a schedule, or of the one that a word such as @daily stands for.
func fieldsOf(schedule string) []string {
	return strings.Fields(cmp.Or(shorthands[schedule], schedule))
}

func (o *Options) checkSchedule() error {
	if _, err := zone.Location(o.Zone); err != nil || isOffset(o.Zone) {
		return fmt.Errorf("--timezone is %q; give a name such as Europe/Paris", o.Zone)
	}
	if o.Schedule == "" {
		return nil
	}
	words := fieldsOf(o.Schedule)
	if len(words) != len(cronFields) {
		return fmt.Errorf("--schedule is %q; give cron's five fields in quotes, such as '30 4 * * *', or @daily",
			o.Schedule)
	}
	for i, field := range cronFields {
		for item := range strings.SplitSeq(words[i], ",") {
			// The zone only keeps the parser from looking for one in the item.
			if _, err := cron.NewParser(field.option).Parse("TZ=UTC " + item); err != nil {
				return fmt.Errorf("--schedule has %q for the %s; give *, or numbers and ranges from %d to %d",
					item, field.what, field.low, field.high)
			}
		}
	}
	return nil
}

// planSchedule gives a CronJob its zone and its deadline, and refuses one that would lose a run or make it twice.
// The zone defaults to the definition's, so that the schedule and ${run.date} agree on the day.
func (d *Deployment) planSchedule(definitionZone string, now time.Time) error {
	d.Zone = cmp.Or(d.Zone, definitionZone, "Z")
	if d.Zone == "Z" {
		d.Zone = "Etc/UTC"
	}
	if isOffset(d.Zone) {
		return fmt.Errorf("the definition's time zone is %s, and a CronJob takes no offset; "+
			"give --timezone with a name such as Europe/Paris", d.Zone)
	}
	t, err := newTimetable(d.Schedule, d.Zone, definitionZone, now)
	if err != nil {
		return err
	}
	if t.Next(now).IsZero() {
		return fmt.Errorf("--schedule %q never starts, since none of its months has such a day", d.Schedule)
	}
	if problem := t.problem(); problem != "" {
		return fmt.Errorf("in %s, --schedule %q %s; give %s",
			d.Zone, d.Schedule, problem, d.remedies(definitionZone, now))
	}
	// Of the starts that a run has held up, the controller makes only the last.
	d.Deadline = cmp.Or(d.Deadline, t.fewestDaysApart())
	return nil
}

// remedies names the nearest hour, and a zone, in which the schedule is safe.
func (d *Deployment) remedies(definitionZone string, now time.Time) string {
	isSafe := func(schedule, in string) bool {
		t, err := newTimetable(schedule, in, definitionZone, now)
		return err == nil && t.problem() == ""
	}
	advice := "other hours"
	for _, schedule := range atOtherHours(d.Schedule) {
		if isSafe(schedule, d.Zone) {
			advice = "--schedule '" + schedule + "'"
			break
		}
	}
	for _, other := range []string{"UTC", definitionZone} {
		if !isOffset(other) && isSafe(d.Schedule, other) {
			return advice + ", or --timezone " + other
		}
	}
	return advice
}

// atOtherHours moves a schedule that has one hour to each other hour of the day, the nearest first.
func atOtherHours(schedule string) (moved []string) {
	fields := fieldsOf(schedule)
	hour, err := strconv.Atoi(fields[1])
	if err != nil {
		return nil
	}
	for distance := 1; distance < 24; distance++ {
		for _, other := range []int{hour + distance, hour - distance} {
			if 0 <= other && other < 24 {
				fields[1] = strconv.Itoa(other)
				moved = append(moved, strings.Join(fields, " "))
			}
		}
	}
	return moved
}

func isOffset(name string) bool { return strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") }

const (
	// yearsAhead is long enough for each day of a month to fall on each day of the week.
	yearsAhead = 12

	day       = 24 * time.Hour
	everyHour = 1<<24 - 1
	minute    = "2006-01-02 15:04"
)

// A timetable is a schedule in a zone. Its starts come from the library that the CronJob controller uses, quirks
// included: after a change of half an hour, that one also passes over starts that are hours away.
type timetable struct {
	cron.SpecSchedule
	// dates is the definition's zone, which ${run.date} goes by.
	dates    *time.Location
	from, to time.Time
}

func newTimetable(schedule, scheduleZone, definitionZone string, now time.Time) (*timetable, error) {
	parsed, parseErr := cron.ParseStandard(schedule)
	location, zoneErr := zone.Location(scheduleZone)
	dates, datesErr := zone.Location(definitionZone)
	if err := errors.Join(parseErr, zoneErr, datesErr); err != nil {
		return nil, err
	}
	t := &timetable{*parsed.(*cron.SpecSchedule), dates, now, now.AddDate(yearsAhead, 0, 0)}
	t.Location = location
	return t, nil
}

// asWritten returns the schedule on a clock that never changes.
func (t *timetable) asWritten() *cron.SpecSchedule {
	written := t.SpecSchedule
	written.Location = time.UTC
	return &written
}

// problem says what the first change of the clocks that harms the schedule does to it, or is empty.
func (t *timetable) problem() string {
	if t.Hour&everyHour == everyHour {
		return "" // whatever the clocks show, there is a start in each hour that passes
	}
	for _, change := range t.changes(t.Location) {
		if problem := t.problemOfStarts(change); problem != "" {
			return problem
		}
	}
	if bits.OnesCount64(t.Hour&everyHour) > 1 {
		return "" // such runs share their dates anyway
	}
	return t.problemOfDates()
}

// changes returns, for each change of a zone's clocks, an instant within a day of it.
func (t *timetable) changes(location *time.Location) (changes []time.Time) {
	for at := t.from; at.Before(t.to); at = at.Add(day) {
		_, before := at.In(location).Zone()
		_, after := at.Add(day).In(location).Zone()
		if before != after {
			changes = append(changes, at)
		}
	}
	return changes
}

// problemOfStarts compares the starts that the controller makes around a change with those that are written.
func (t *timetable) problemOfStarts(change time.Time) string {
	written := t.asWritten()
	start := change.Add(-2 * day)
	due := wallClock(start, t.Location)
	for start.Before(change.Add(2 * day)) {
		start, due = t.Next(start), written.Next(due)
		switch made := wallClock(start, t.Location); {
		case due.IsZero():
			return ""
		case start.IsZero() || made.After(due):
			return fmt.Sprintf("would not start on %s, as the clocks change", due.Format(minute))
		case made.Before(due):
			return fmt.Sprintf("would start twice on %s, as the clocks go back", made.Format(minute))
		}
	}
	return ""
}

// problemOfDates looks for a start that a change moves across midnight in the definition's zone.
func (t *timetable) problemOfDates() string {
	shift := func(start time.Time) time.Duration {
		return wallClock(start, t.dates).Truncate(day).Sub(wallClock(start, t.Location).Truncate(day))
	}
	last := t.Next(t.from)
	for start := last; !start.IsZero() && start.Before(t.to); last, start = start, t.Next(start) {
		if shift(start) != shift(last) && start.Sub(last) > time.Hour {
			return fmt.Sprintf("would start on %s and then on %s in the definition's zone, %s, "+
				"so ${run.date} would skip a day or repeat one",
				last.In(t.dates).Format(minute), start.In(t.dates).Format(minute), t.dates)
		}
	}
	return ""
}

// fewestDaysApart returns the shortest time from one day that has starts to the next.
func (t *timetable) fewestDaysApart() time.Duration {
	written, fewest := t.asWritten(), t.to.Sub(t.from)
	written.Hour, written.Minute = 1, 1 // the bits of 00:00
	for this := written.Next(t.from); this.Before(t.to); {
		next := written.Next(this)
		if next.IsZero() {
			break
		}
		this, fewest = next, min(fewest, next.Sub(this))
	}
	return fewest
}

// wallClock returns what a zone's clocks show at an instant, as a time in UTC.
func wallClock(at time.Time, location *time.Location) time.Time {
	_, offset := at.In(location).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

package kubernetes

import (
	"cmp"
	"fmt"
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

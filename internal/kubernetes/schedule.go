package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/zone"
)

var shorthands = strings.Fields("@hourly @daily @midnight @weekly @monthly @yearly @annually")

// cronField is one of the five fields of a schedule. Its names stand for the numbers from low on.
type cronField struct {
	what      string
	low, high int
	names     string
}

var cronFields = []cronField{
	{"minute", 0, 59, ""},
	{"hour", 0, 23, ""},
	{"day of the month", 1, 31, ""},
	{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
	{"day of the week", 0, 6, "sun mon tue wed thu fri sat"},
}

func (o *Options) checkSchedule() error {
	if _, err := zone.Load(o.Zone); err != nil || isOffset(o.Zone) {
		return fmt.Errorf("--timezone is %q; give a name such as Europe/Paris", o.Zone)
	}
	if o.Schedule == "" || slices.Contains(shorthands, o.Schedule) {
		return nil
	}
	words := strings.Fields(o.Schedule)
	if len(words) != len(cronFields) {
		return fmt.Errorf("--schedule is %q; give cron's five fields in quotes, such as '30 2 * * *', or @daily", o.Schedule)
	}
	for i, field := range cronFields {
		for item := range strings.SplitSeq(words[i], ",") {
			if !field.takes(item) {
				return fmt.Errorf("--schedule has %q for the %s; give *, or numbers and ranges from %d to %d", item, field.what, field.low, field.high)
			}
		}
	}
	return nil
}

// takes reports whether an item is *, a value or a range, with or without a /step.
func (f cronField) takes(item string) bool {
	span, step, stepped := strings.Cut(item, "/")
	if n, err := strconv.Atoi(step); stepped && (err != nil || n < 1) {
		return false
	}
	if span == "*" || span == "?" {
		return true
	}
	from, to, ranged := strings.Cut(span, "-")
	if !ranged {
		to = from
	}
	return f.low <= f.number(from) && f.number(from) <= f.number(to) && f.number(to) <= f.high
}

// number returns -1 for what is neither a number nor a name.
func (f cronField) number(text string) int {
	if i := slices.Index(strings.Fields(f.names), strings.ToLower(text)); i >= 0 {
		return f.low + i
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return -1
}

// scheduleZone defaults to the definition's zone, so that the schedule and ${run.date} agree on the day.
func (o *Options) scheduleZone(ofDefinition string) (string, error) {
	name := cmp.Or(o.Zone, ofDefinition, "Z")
	switch {
	case name == "Z":
		return "Etc/UTC", nil
	case isOffset(name):
		return "", fmt.Errorf("the definition's time zone is %s, and a CronJob takes no offset; give --timezone with a name such as Europe/Paris", name)
	}
	return name, nil
}

func isOffset(name string) bool { return strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") }

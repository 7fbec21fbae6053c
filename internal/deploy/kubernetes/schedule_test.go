package kubernetes

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func settled(schedule, scheduleZone, definitionZone string) (*Deployment, error) {
	d := &Deployment{Options: Options{Schedule: schedule, Zone: scheduleZone}}
	if err := d.checkSchedule(); err != nil {
		return nil, err
	}
	return d, d.planSchedule(definitionZone, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
}

func TestClockChanges(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches years of schedules")
	}
	advice := regexp.MustCompile(`--schedule '(.*)'|--timezone (\S+)`)
	for _, c := range []struct {
		schedule, flag, definition string
		want                       string // empty if the schedule is safe
	}{
		{"30 2 * * *", "", "Europe/Paris", "not start on 2026-03-29 02:30, as the clocks change; " +
			"give --schedule '30 3 * * *', or --timezone UTC"},
		{"30 2 * oct *", "", "Europe/Paris", "twice on 2026-10-25 02:30"},
		{"0 2 * * sun", "", "Europe/Paris", "not start on 2026-03-29 02:00"},
		{"0 */2 * * *", "", "Europe/Paris", "give other hours, or --timezone UTC"},
		{"30 2 25 3 *", "", "Europe/Paris", "not start on 2029-03-25"},
		{"30 2 1 * sun", "", "Europe/Paris", "not start on 2026-03-29"}, // either day will do
		{"30 1 * * *", "", "America/New_York", "twice on 2026-11-01 01:30, as the clocks go back; " +
			"give --schedule '30 0 "},
		{"30 2 * * *", "", "Australia/Sydney", "twice on 2026-04-05 02:30"},
		{"@daily", "", "America/Havana", "not start on 2026-03-08 00:00"},
		{"@weekly", "", "America/Santiago", "not start on 2026-09-06 00:00"},
		{"30 23 * * sat", "", "America/Santiago", "twice on 2026-04-04 23:30"},
		{"0 0 * * fri", "", "Africa/Cairo", "not start on 2026-04-24 00:00"},
		{"45 1 * * *", "", "Australia/Lord_Howe", "twice on 2026-04-05 01:45"},
		{"0 4 * * *", "", "Australia/Lord_Howe", "not start on 2026-04-05 04:00"},
		{"30 22 * * *", "UTC", "Europe/Paris", "on 2026-03-28 23:30 and then on 2026-03-30 00:30"},
		{"30 1 * * *", "Europe/Paris", "", "${run.date} would skip a day"},
		{"0 0 31 2,4 *", "", "", "never starts"},
		{"0 0 * * *", "", "+05:30", "takes no offset"},

		{"30 2 * * *", "", "", ""},
		{"30 2 * * *", "", "Asia/Tokyo", ""},
		{"30 2 * * *", "Asia/Kolkata", "+05:30", ""},
		{"0 3 * * *", "", "Europe/Paris", ""},
		{"59 1 * * *", "", "Europe/Paris", ""},
		{"@daily", "", "Europe/Paris", ""},
		{"@monthly", "", "Europe/Paris", ""},
		{"@hourly", "", "America/Havana", ""},
		{"*/5 0-23 * * *", "UTC", "Europe/Paris", ""},
		{"0 */6 * * *", "", "Europe/Paris", ""},
		{"30 2 * * mon-sat", "", "Europe/Paris", ""},
		{"30 2 1-24 * *", "", "Europe/Paris", ""},
		{"30 2 * 4-9 *", "", "Europe/Paris", ""},
		{"0 0 29 feb *", "", "Europe/Paris", ""},
	} {
		_, err := settled(c.schedule, c.flag, c.definition)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		if err == nil || !strings.Contains(err.Error(), "would") {
			continue
		}
		for _, remedy := range advice.FindAllStringSubmatch(err.Error(), -1) {
			schedule, flag := remedy[1], c.flag
			if schedule == "" {
				schedule, flag = c.schedule, remedy[2]
			}
			if _, err := settled(schedule, flag, c.definition); err != nil {
				t.Errorf("%+v: %s is no remedy: %v", c, remedy[0], err)
			}
		}
	}
}

func TestDeadlineOfSchedule(t *testing.T) {
	for schedule, days := range map[string]int{
		"*/5 * * * *": 1, "0 4 * * mon-fri": 1, "0 4 * * mon,thu": 3, "@weekly": 7, "@monthly": 28,
	} {
		d, err := settled(schedule, "", "Europe/Paris")
		if err != nil || d.Deadline != time.Duration(days)*day {
			t.Errorf("%s: got %v, %v; want %d days", schedule, d.Deadline, err, days)
		}
	}
}

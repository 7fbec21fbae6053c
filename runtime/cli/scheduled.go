package cli

import (
	"strconv"
	"strings"
	"time"
)

// scheduledJobVariable holds the name of the Job in the pods of a Kubernetes CronJob.
const scheduledJobVariable = "SLUICE_SCHEDULED_JOB"

// scheduledTime returns when a CronJob's Job was due, or the zero time, which stands for the clock. The controller
// ends the Job's name in the minutes since 1970. A name that a person chose, such as night-20260227, may end in a
// number too, but not in one of the last year's minutes.
func scheduledTime(job string, now time.Time) time.Time {
	const clockSkew = time.Hour
	minutes, err := strconv.ParseInt(job[strings.LastIndexByte(job, '-')+1:], 10, 32)
	due := time.Unix(minutes*60, 0)
	if err != nil || due.Before(now.AddDate(-1, 0, 0)) || due.After(now.Add(clockSkew)) {
		return time.Time{}
	}
	return due
}

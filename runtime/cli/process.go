package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// echoTime is how long a further signal counts as the same one: timeout(1) and some supervisors signal both the
// process and its group.
const echoTime = 100 * time.Millisecond

// interruptible returns a context that the first signal cancels. A second signal exits at once.
func interruptible() context.Context {
	// With a listener, a write to a closed pipe is an error, and no longer kills the process before it cleans up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	names := map[os.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM"}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		names[syscall.SIGHUP] = "SIGHUP"
	}
	signals := make(chan os.Signal, 1)
	for s := range names {
		signal.Notify(signals, s)
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cancel(errors.New("received " + names[<-signals]))
		first := time.Now()
		for s := range signals {
			if time.Since(first) > echoTime {
				fmt.Fprintf(os.Stderr, "received %s while stopping: exiting without cleaning up\n", names[s])
				os.Exit(ExitFailure)
			}
		}
	}()
	return ctx
}

const mebibyte = 1 << 20

// defaultMemory returns half of the container's limit, or else half of the machine's memory.
func defaultMemory() int64 {
	bytes, err := memlimit.FromSystem()
	if err != nil {
		return 1024 * mebibyte
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, limit)
	}
	return int64(bytes / 2)
}

// limitRuntime sets the threads, and makes the garbage collector keep the process near a budget, unless GOMEMLIMIT has
// set a limit. The headroom keeps a small budget from being spent on collecting: blocks in flight are outside it.
func limitRuntime(threads int, budget int64) {
	if threads != runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(threads)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + max(budget/4, 64*mebibyte, int64(threads)*4*mebibyte))
	}
}

// scheduledJobVariable holds the name of the Job in the pods of a Kubernetes CronJob.
const scheduledJobVariable = "SLUICE_SCHEDULED_JOB"

// scheduledTime returns when a CronJob's Job was due, or the zero time, which stands for the clock. The controller
// ends the Job's name in the minutes since 1970. A name that a person chose, such as rerun-20260227, may end in a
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

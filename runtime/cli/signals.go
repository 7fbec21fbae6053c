package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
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

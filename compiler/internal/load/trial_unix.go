//go:build unix

package load

import (
	"syscall"
	"time"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // only bad arguments fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

package load

import (
	"syscall"
	"time"
)

func processorTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()                               // a constant
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // only bad arguments fail
	span := func(t syscall.Filetime) time.Duration {
		return 100 * (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime))
	}
	return span(kernel) + span(user)
}

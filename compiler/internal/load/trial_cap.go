//go:build linux && !race

package load

import "syscall"

// capMemory has the kernel refuse one huge value, which can be filled before the watch on memory gets its turn.
func capMemory() {
	const most = maxMemory + maxMemory/4
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: most, Max: most}) // a lower cap will do as well
}

//go:build unix

package statetest

import (
	"syscall"
	"testing"
)

// Limit lowers a limit of the process, as ulimit does, until the end of a test.
func Limit(t testing.TB, resource int, most uint32) {
	t.Helper()
	var before syscall.Rlimit
	if err := syscall.Getrlimit(resource, &before); err != nil {
		t.Fatal(err)
	}
	set := func(limit syscall.Rlimit) {
		if err := syscall.Setrlimit(resource, &limit); err != nil {
			t.Fatal(err)
		}
	}
	lowered := before
	assign(&lowered.Cur, most)
	set(lowered)
	t.Cleanup(func() { set(before) })
}

// assign exists because a limit is signed on some systems.
func assign[T int64 | uint64](limit *T, v uint32) { *limit = T(v) }

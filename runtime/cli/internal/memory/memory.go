// Package memory works out how much memory a run may use, and holds the Go runtime to it.
package memory

import (
	"os"
	"runtime/debug"
)

const (
	mebibyte = 1 << 20
	// fallback serves on a system that does not tell its memory.
	fallback = 1 << 30
)

// Default returns half of the container's limit, or else half of the machine's memory.
func Default() int64 {
	if bytes := available(); bytes > 0 {
		return bytes / 2
	}
	return fallback
}

// LimitHeap makes the garbage collector keep the process near a budget, unless GOMEMLIMIT has already set a limit.
// The headroom keeps a small budget from being spent on collecting: blocks in flight are outside it.
func LimitHeap(budget int64, threads int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + max(budget/4, 64*mebibyte, int64(threads)*4*mebibyte))
	}
}

package cli

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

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

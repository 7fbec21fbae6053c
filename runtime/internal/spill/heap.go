package spill

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// hugeHeapBytes is about what the pages of a few large Parquet files take, with their garbage.
const hugeHeapBytes = 64 << 20

var (
	hugeHeap sync.Once
	// ballast is never touched, and so takes no memory. It spares a small heap the collections that each doubling would
	// start, in which every string of every page is visited.
	ballast []byte //nolint:unused // only the collector looks at it
)

// PreferHugeHeap is for a part that is about to fill tens of megabytes of Go's heap, which would take a fault for each
// small page. It marks a stretch that nothing has touched, and frees it. The heap then grows into that stretch.
func PreferHugeHeap(memory int64) {
	if !hasHugePages || memory < 8*hugeHeapBytes {
		return
	}
	hugeHeap.Do(func() {
		percent := debug.SetGCPercent(-1) // or each of the two would start a collection of its own
		ballast = make([]byte, hugeHeapBytes/4)
		PreferHugePages(make([]byte, hugeHeapBytes))
		runtime.GC()
		debug.SetGCPercent(percent)
	})
}

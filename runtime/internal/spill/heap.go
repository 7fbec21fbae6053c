package spill

import (
	"runtime"
	"sync"
)

// hugeHeapBytes is about what the pages of a few large Parquet files take, with their garbage.
const hugeHeapBytes = 64 << 20

var hugeHeap sync.Once

// PreferHugeHeap is for a part that is about to fill tens of megabytes of Go's heap, which would take a fault for each
// small page. It marks a stretch that nothing has touched, and frees it. The heap then grows into that stretch.
func PreferHugeHeap(memory int64) {
	if !hasHugePages || memory < 8*hugeHeapBytes {
		return
	}
	hugeHeap.Do(func() {
		PreferHugePages(make([]byte, hugeHeapBytes))
		runtime.GC()
	})
}

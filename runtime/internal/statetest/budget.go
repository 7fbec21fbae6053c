package statetest

import (
	"sync"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// RunInOneMiB runs phases that hold several times that in rows, and checks that no block finds much more
// booked. The excess is what a step cannot do without.
func RunInOneMiB(t *testing.T, build func(*engine.Run) []engine.Phase) {
	t.Helper()
	const memory = 1 << 20
	var (
		mu   sync.Mutex
		peak int64
	)
	account := Run(t, engine.Config{Threads: 2, RowSetSize: 200, Memory: memory}, func(run *engine.Run) []engine.Phase {
		phases := build(run)
		for i, phase := range phases {
			phases[i].Worker = func(b *engine.Block) func() {
				b.OnReset(func() {
					mu.Lock()
					defer mu.Unlock()
					peak = max(peak, run.Pool.Used())
				})
				return phase.Worker(b)
			}
		}
		return phases
	})
	if peak > memory+memory/4 || account.SpilledBytes < 3*memory {
		t.Errorf("%d bytes were booked at once, and %d spilled", peak, account.SpilledBytes)
	}
}

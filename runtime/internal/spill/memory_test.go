package spill_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
)

func TestEnlargeKeepsTheElementsAndTheBooks(t *testing.T) {
	const size = 300_000
	statetest.Run(t, engine.Config{Memory: 1 << 30}, func(run *engine.Run) []engine.Phase {
		space := spill.New(run, run.Pool.Limit())
		slice := spill.Make[int64](space, size)
		slice[size-1] = 7
		if larger, ok := spill.Enlarge(space, slice, 3*size); ok {
			slice = larger
			if len(slice) != size || slice[size-1] != 7 || slice[:3*size][3*size-1] != 0 {
				t.Error("the elements have changed")
			}
		}
		if spill.Free(space, slice); run.Pool.Used() != 0 {
			t.Errorf("%d bytes are still booked", run.Pool.Used())
		}
		return nil
	})
}

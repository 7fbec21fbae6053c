package runs_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
)

func TestPopGivesWhatWasPushed(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
			spool, pushed := runs.NewSpool(spill.New(run, 0)), make([][]byte, 300)
			for i := range pushed {
				pushed[i] = bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(20)))
				if err := spool.Push(len(pushed)-i, pushed[i]); err != nil {
					t.Fatal(err)
				}
			}
			for i, want := range slices.Concat(pushed, [][]byte{nil}) {
				rows, data, err := spool.Pop(nil)
				if err != nil || rows != len(pushed)-i || !bytes.Equal(data, want) {
					t.Fatalf("%d: got %d rows in %d bytes, and %v; want %d bytes", i, rows, len(data), err, len(want))
				}
			}
			return nil
		})
	})
}

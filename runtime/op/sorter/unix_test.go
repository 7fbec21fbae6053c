//go:build unix

package sorter_test

import (
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
)

func TestAThousandRunsAreMergedInPasses(t *testing.T) {
	statetest.Limit(t, syscall.RLIMIT_NOFILE, 64)
	// Each row is in its key too, and so a block of two fills a run.
	rows, padding := randomRows(rand.New(rand.NewPCG(1, 1)), 2000, 30), strings.Repeat("x", 6000)
	for i := range rows {
		rows[i].text = statetest.Text{Value: rows[i].text.Value + padding}
	}
	var got []row
	account := statetest.Run(t, engine.Config{Threads: 2, RowSetSize: 2, Memory: 1 << 20}, sortInto(&got, rows, -1))
	statetest.Equal(t, got, sorted(rows))
	if once := int64(2 * len(rows) * len(padding)); account.SpilledBytes < 2*once {
		t.Errorf("%d bytes were spilled, which is not several passes over %d", account.SpilledBytes, once)
	}
}

package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// cutOff is an output that is interrupted while it waits for the server's answer.
type cutOff context.CancelFunc

func (cutOff) Describe() report.File { return report.File{Path: "log.csv"} }
func (cutOff) Reversible() bool      { return false }
func (cutOff) Undo() error           { return nil }

func (c cutOff) Apply(bool) error {
	c()
	return fmt.Errorf("cannot write log.csv: %w; %w", context.Canceled, storage.ErrUnsure)
}

func TestAnInterruptionNamesTheOutputInDoubt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pipeline := engine.Pipeline{
		Pipeline: spec.Pipeline{Name: "p", Steps: []spec.Step{{Name: "log"}}},
		Build:    func(run *engine.Run) []engine.Phase { run.Publisher.Stage(0, cutOff(cancel)); return nil },
	}
	account := pipeline.Run(ctx, engine.Config{Threads: 1})
	if cause := account.Cause; !account.Committed || cause.Kind != report.Interrupted || !strings.Contains(cause.Message, "log.csv") {
		t.Errorf("committed is %t, and the cause %+v", account.Committed, cause)
	}
}

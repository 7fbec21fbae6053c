//go:build unix

package workflow

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestSignalReachesTheChildrenOfACommand(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancelCause(t.Context())
	script := `(trap 'touch ended; exit' TERM; touch ready; while :; do sleep 0.05; done) & wait`
	signal := TaskFunc(func(*Attempt) error { cancel(errors.New("received SIGTERM")); return nil })
	o := playWith(ctx, Workflow{Actions: []Action{
		act("fork", succeed, "always:run", "always:ready").parallel(), act("run", Command(spec.Command{Args: []string{"sh", "-c", script}})),
		act("ready", FileExists(spec.FileExists{Path: "ready", Wait: "1m", Poll: "5ms"}), "always:signal"), act("signal", signal),
	}}, engine.Config{}, "")
	o.wantCause(t, report.Interrupted, "run", "received SIGTERM")
	if _, err := os.Stat("ended"); err != nil {
		t.Error(err)
	}
}

func TestMissingProgram(t *testing.T) {
	play(t, act("run", Command(spec.Command{Args: []string{"./no-such-program"}}))).wantCause(t, report.System, "run", "cannot run ./no-such-program")
}

package load

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime/metrics"
	"time"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/interrupt"
)

// CUE's evaluator has no limits and cannot be stopped, and a few lines can keep it busy for hours. So a definition is
// first evaluated on trial, by a copy of this process that ends itself when it passes a limit.

// trialVariable holds the definition's path in that copy.
const trialVariable = "SLUICE_TRY_CUE"

// The exit codes of a trial. The Go runtime's own, for a crash, is 2.
const (
	tookTooLong = 3
	tookTooMuch = 4
)

// A trial starts here, and not in main, so that it works in any program that links this package.
func init() {
	path, isTrial := os.LookupEnv(trialVariable)
	if !isTrial {
		return
	}
	capMemory()
	go enforceLimits()
	readCUE(path, &reporter{diags: new(diag.List)})
	os.Exit(0)
}

// enforceLimits goes by the processor's time, which a busy machine does not stretch.
func enforceLimits() {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(memory)
		switch {
		case memory[0].Value.Uint64() > maxMemory:
			os.Exit(tookTooMuch)
		case processorTime() > maxTime:
			os.Exit(tookTooLong)
		}
	}
}

// passesTrial reports whether a CUE definition can be evaluated within the limits, rightly or not.
func passesTrial(path string, r *reporter) bool {
	self, err := os.Executable()
	if err == nil {
		cmd := exec.CommandContext(context.Background(), self)
		cmd.Env = append(os.Environ(), trialVariable+"="+path, "GOGC=100")
		err = interrupt.Run(cmd)
	}
	const fix = "loops inside loops, repeats and disjunctions multiply: use fewer or shorter ones, or " + shrinkFix
	switch exit, ran := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return true
	case !ran:
		r.errorf(whole(path), diag.Unreadable, "the process that evaluates CUE cannot be started: %v", err).
			Fixf("let sluice run a copy of itself, or write the definition in YAML")
	case exit.ExitCode() == tookTooLong:
		r.errorf(whole(path), diag.TooLarge, "evaluating this takes more than %v of processor time", maxTime).Fixf(fix)
	case exit.ExitCode() == tookTooMuch:
		r.errorf(whole(path), diag.TooLarge, "evaluating this takes more than %d GiB of memory", maxMemory>>30).Fixf(fix)
	default:
		r.errorf(whole(path), diag.TooLarge, "CUE crashed on this, as it does on a value of over %d GiB", maxMemory>>30).
			Fixf(fix)
	}
	return false
}

package load

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/interrupt"
)

// CUE's evaluator has no limits and cannot be stopped, and a few lines can keep it busy for hours. So a definition is
// first evaluated on trial, by a copy of this process that ends itself when it passes a limit. Starting that copy takes
// longer than most trials, so it reads one path after another, and sends each back once it has been evaluated.

// trialVariable is set in that copy.
const trialVariable = "SLUICE_TRY_CUE"

// The exit codes of a trial. The Go runtime's own, for a crash, is 2.
const (
	tookTooLong = 3
	tookTooMuch = 4
)

// A trial starts here, and not in main, so that it works in any program that links this package.
func init() {
	if os.Getenv(trialVariable) == "" {
		return
	}
	capMemory()
	go enforceLimits()
	requests, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	idle := time.AfterFunc(time.Minute, func() { os.Exit(0) })
	for {
		var path string
		if requests.Decode(&path) != nil {
			os.Exit(0)
		}
		idle.Stop()
		readCUE(path, &reporter{diags: new(diag.List)})
		_ = answers.Encode(path) // if nobody listens, the next read fails
		idle.Reset(time.Second)
	}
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

// A trialProcess is a running copy of this program.
type trialProcess struct {
	requests *gob.Encoder
	answers  *gob.Decoder
	ended    chan error
}

// trials holds the latest copy, which may have ended since.
var trials struct {
	sync.Mutex
	process *trialProcess
}

func startTrials() (*trialProcess, error) {
	self, err := os.Executable()
	cmd := exec.CommandContext(context.Background(), self)
	cmd.Env = append(os.Environ(), trialVariable+"=1", "GOGC=100")
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(err, inputErr, outputErr); err != nil {
		return nil, err
	}
	p := &trialProcess{gob.NewEncoder(input), gob.NewDecoder(output), make(chan error, 1)}
	go func() { p.ended <- interrupt.Run(cmd) }()
	return p, nil
}

func (p *trialProcess) survives(path string) bool {
	return p != nil && p.requests.Encode(absolute(path)) == nil && p.answers.Decode(new(string)) == nil
}

// try returns the error with which a copy has ended over a definition, or nil.
func try(path string) (err error) {
	trials.Lock()
	defer trials.Unlock()
	// An old copy may have been idle, or have used up its limits on others. Only a new one's end is this file's doing.
	if trials.process.survives(path) {
		return nil
	}
	if trials.process, err = startTrials(); err != nil || trials.process.survives(path) {
		return err
	}
	return cmp.Or(<-trials.process.ended, io.ErrUnexpectedEOF)
}

// passesTrial reports whether a CUE definition can be evaluated within the limits, with or without mistakes.
func passesTrial(path string, r *reporter) bool {
	err := try(path)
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
		r.errorf(whole(path), diag.TooLarge, "evaluating this takes more than %d GiB of memory", maxMemory>>30).
			Fixf(fix)
	default:
		r.errorf(whole(path), diag.TooLarge,
			"CUE crashed on this, as it does on a value of over %d GiB", maxMemory>>30).Fixf(fix)
	}
	return false
}

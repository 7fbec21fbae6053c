package workflow

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const (
	// grace is how long a command that was asked to end has, before it is killed.
	grace = 5 * time.Second
	// longestLine is the most of one line of a command's output that is logged.
	longestLine = 64 << 10
)

// Command returns the task of a command action.
func Command(options spec.Command) Task {
	return TaskFunc(func(a *Attempt) error {
		var args []string
		for _, arg := range options.Args {
			args = append(args, a.Expand(arg))
		}
		cmd := exec.CommandContext(a.Context, args[0], args[1:]...)
		cmd.Dir = a.Expand(options.Dir)
		cmd.Env = cmd.Environ()
		for _, variable := range options.Env {
			cmd.Env = append(cmd.Env, variable.Name+"="+a.Expand(variable.Value))
		}
		output := &lineLog{attempt: a}
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, grace
		killRest := cancelWithChildren(cmd)
		err := cmd.Run()
		output.flush()
		if a.Context.Err() != nil && cmd.Process != nil {
			killRest()
		}
		switch exit, exited := errors.AsType[*exec.ExitError](err); {
		case err == nil, errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a child running
			return nil
		case !exited:
			return report.Errorf("cannot run %s: %w", report.Safe(args[0]), err)
		case output.last == "":
			return report.Errorf("%s ended with %s", report.Safe(args[0]), report.Safe(exit.String()))
		default:
			return report.Errorf("%s ended with %s: %s", report.Safe(args[0]), report.Safe(exit.String()), output.last)
		}
	})
}

// lineLog logs a command's output by whole lines, so that a secret is never cut in two before it is masked.
type lineLog struct {
	attempt *Attempt
	line    []byte
	last    string
}

func (l *lineLog) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.line = append(l.line, piece[:min(len(piece), longestLine-len(l.line))]...)
		if piece[len(piece)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lineLog) flush() {
	if text := strings.TrimRight(string(l.line), " \t\r\n"); text != "" {
		l.attempt.Logf(logs.Basic, "%s", text)
		l.last = text
	}
	l.line = l.line[:0]
}

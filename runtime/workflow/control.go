package workflow

import (
	"cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Abort returns the task that fails the workflow, and ends all its branches.
func Abort(message spec.Message) Task {
	return TaskFunc(func(a *Attempt) error {
		a.aborts = true
		const usual = "the workflow was aborted"
		text, public := cmp.Or(a.expandForLog(message.Text), usual), cmp.Or(a.Expand(message.Text), usual)
		a.Logf(level(message), "%s", text)
		return &causeError{Cause: report.Cause{Kind: report.Abort, Message: text, Public: public}, logged: true}
	})
}

// Success returns the task that forgives the failures on the path to it.
func Success() Task {
	return TaskFunc(func(a *Attempt) error {
		a.run.mu.Lock()
		defer a.run.mu.Unlock()
		for _, f := range a.behind {
			f.forgiven = true
		}
		return nil
	})
}

// Log returns the task of a log action.
func Log(message spec.Message) Task {
	return TaskFunc(func(a *Attempt) error {
		a.Logf(level(message), "%s", a.expandForLog(message.Text))
		return nil
	})
}

// expandForLog keeps the details of a failure, since the log stays on the machine.
func (a *Attempt) expandForLog(template string) string {
	return spec.Expand(template, func(name string) string {
		if name == "failure.message" {
			name = "failure.details"
		}
		return a.Value(name)
	})
}

func level(message spec.Message) logs.Level {
	parsed, _ := logs.ParseLevel(message.Level) // the compiler has checked it
	return parsed
}

// Expression is compiled code, which notes its faults on the block.
type Expression[T string | bool] func(Scope, *engine.Block) T

func (e Expression[T]) evaluate(a *Attempt) (T, error) {
	var b engine.Block
	v := e(Scope{a.run.params, a.run}, &b)
	if err := b.Err(); err != nil {
		return v, failf(report.BadInput, "%v", err)
	}
	return v, nil
}

// Assignment gives a variable the value of an expression if it has one, and else that of a template.
type Assignment struct {
	Name, Template string
	Compute        Expression[string]
}

// Set returns the task of a set action. Each assignment sees those before it.
func Set(assignments ...Assignment) Task {
	return TaskFunc(func(a *Attempt) (err error) {
		for _, assignment := range assignments {
			text := a.Expand(assignment.Template)
			if assignment.Compute != nil {
				text, err = assignment.Compute.evaluate(a)
				if err != nil {
					return err
				}
			}
			a.set(assignment.Name, text)
		}
		return nil
	})
}

// Check returns the task of a check action. The message is a template for the cause, should a false be a failure.
func Check(condition Expression[bool], message string) Task {
	return TaskFunc(func(a *Attempt) error {
		holds, err := condition.evaluate(a)
		if err != nil {
			return err
		}
		return a.answer(holds, a.Expand(message))
	})
}

// answer ends an action that asks a question. A no is a failure unless a hop expects it.
func (a *Attempt) answer(yes bool, whyNot string) error {
	switch {
	case yes:
		a.outcome = spec.OnTrue
	case a.action.has(spec.OnFalse):
		a.outcome = spec.OnFalse
	default:
		return failf(report.Check, "%s", report.Safe(whyNot))
	}
	return nil
}

// StandIn returns a task for tests, which does nothing and ends as failed, stopped, true, false, or else in success.
func StandIn(outcome string) Task {
	return TaskFunc(func(a *Attempt) error {
		switch outcome {
		case "failed":
			return failf(report.System, "the test makes this action fail")
		case "true", "false":
			return a.answer(outcome == "true", "the test makes this action false")
		case "stopped":
			a.outcome = spec.OnStopped
		}
		return nil
	})
}

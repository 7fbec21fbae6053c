package workflow

import (
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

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

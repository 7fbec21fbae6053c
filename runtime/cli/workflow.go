package cli

import (
	"context"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Workflow is a compiled workflow. It is an interface so that a pipeline's binary links none of that code.
type Workflow interface {
	Describe() spec.Workflow
	TimeZone() *value.Zone
	Run(ctx context.Context, config engine.Config, startAction string,
		watch func(*engine.Run) (ended func())) *report.Run
}

func (s *session) runWorkflow(ctx context.Context, w Workflow) *report.Run {
	config := s.config()
	s.limit(config.Threads, config.Memory)
	s.logStart(config)
	account := w.Run(ctx, config, s.startAction, s.showProgress)
	if exitCode(account) == ExitUsage {
		return account
	}
	if s.log.Enabled(logs.Basic) {
		s.summarizeWorkflow(account)
	}
	if cause := account.Cause; cause != nil && cause.Action != "" {
		s.log.Printf(logs.Error, s.subject, "the workflow failed at action %s: %s", cause.Action, cause.Message)
	}
	return account
}

// eachAction visits the actions of a workflow and, below each, those of the last run of a workflow that it called.
func eachAction(actions []report.Action, prefix string, visit func(name string, action report.Action)) {
	for _, action := range actions {
		visit(prefix+action.Name, action)
		if n := len(action.Runs); n > 0 {
			eachAction(action.Runs[n-1].Actions, prefix+action.Name+"/", visit)
		}
	}
}

func (s *session) summarizeWorkflow(account *report.Run) {
	if s.jsonLog {
		eachAction(account.Actions, "", func(name string, a report.Action) {
			s.log.Printf(logs.Basic, name, "status=%s attempts=%d seconds=%.3f read=%d written=%d rejected=%d",
				a.Status, a.Attempts, a.Seconds, a.Read, a.Written, a.Rejected)
		})
		s.logRecords(account)
		s.logOutcome(account)
		return
	}
	var tables []string
	actions := table{figures: []int{3, 4, 5, 6, 7}}
	actions.add("action", "kind", "status", "attempts", "time", "read", "written", "rejected")
	eachAction(account.Actions, "", func(name string, a report.Action) {
		row := []string{name, a.Kind, a.Outcome()}
		if a.Attempts > 0 {
			row = append(row, fmt.Sprint(a.Attempts), report.Seconds(a.Seconds))
		}
		if len(a.Runs) > 0 {
			row = append(row, report.Count(a.Read), report.Count(a.Written), report.Count(a.Rejected))
		}
		actions.add(row...)
		if len(a.Runs) == 1 && a.Runs[0].Steps != nil {
			tables = append(tables, stepTable(name+"/", a.Runs[0].Steps, false), sideTable(name+"/", a.Runs[0].Steps))
		}
	})
	s.printTables(append(tables, actions.String(), fileTable(account.Files))...)
	s.logOutcome(account)
}

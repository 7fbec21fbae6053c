package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// preflight checks what a run with the same command line would need. The files of the report and the log are that
// run's, so they are only looked at.
func (s *session) preflight(ctx context.Context, p Program) int {
	logfile := s.logfile
	s.logfile = ""
	closeLog, _ := s.openLog() // only a file can fail
	defer closeLog()

	findings := engine.NewPreflight(s.log)
	note := func(kind report.CauseKind, err error) {
		findings.Note(s.subject, err, func(err error) *report.Cause {
			return &report.Cause{Kind: kind, Message: s.log.Mask(err.Error())}
		})
	}
	if s.report != standardOutput {
		note(report.System, reportError(s.report, mayWrite(s.report, storage.MayReplace)))
	}
	if err := mayWrite(logfile, storage.MayAppend); err != nil {
		note(report.System, fmt.Errorf("cannot open the log file %s: %w", logfile, err))
	}
	if err := s.applyEnvironment(p.definition()); err != nil {
		note(report.BadUsage, err)
	} else {
		s.walk(ctx, p, findings)
	}

	account := findings.Report(ctx)
	account.ID, account.Pipeline = s.runID, s.subject
	if p.Workflow != nil {
		account.Pipeline, account.Workflow = "", s.subject
	}
	s.logFindings(account)
	if s.report == standardOutput {
		if err := writeReport(s.report, account, s.stdout); err != nil {
			s.log.Printf(logs.Error, s.subject, "%v", err)
		}
	}
	return exitCode(account)
}

// walk builds each pipeline that a run would, for the findings to check or visit.
func (s *session) walk(ctx context.Context, p Program, findings *engine.Preflight) {
	config := s.configure()
	config.Preflight = findings
	if p.Workflow != nil {
		p.Workflow.RunPreflight(ctx, config, s.startAction)
	} else {
		p.Pipeline.RunPreflight(ctx, config, nil)
	}
}

func mayWrite(path string, check func(string) error) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New("it is a folder")
	}
	if path == "" || isStream(path) {
		return nil
	}
	return check(path)
}

func (s *session) logFindings(account *report.Run) {
	level, outcome := logs.Basic, "the preflight found no problem"
	if n := len(account.Problems); n > 0 {
		level, outcome = logs.Error, "the preflight found "+report.Plural(int64(n), "problem")
	}
	if n := len(account.Unchecked); n > 0 {
		outcome += ", and could not check " + report.Plural(int64(n), "thing")
	}
	s.log.Printf(level, s.subject, "%s", outcome)
}

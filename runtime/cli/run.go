package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// session is one invocation of a binary: the options, and the log that they ask for.
type session struct {
	*options
	process
	subject string
	adjust  func(*engine.Config)
	now     time.Time
	// reportTemplate is the path of the report as it was given.
	reportTemplate string
	// values holds the parameters of the environment file.
	values  map[string]string
	console *console
	// out takes the log: the console, and the log file if there is one.
	out io.Writer
	log *logs.Logger
}

func (p Program) run(ctx context.Context, opts *options, task *shard.Task, proc process) int {
	d := p.definition()
	s := &session{options: opts, process: proc, subject: d.name, adjust: p.Adjust, console: newConsole(proc)}
	if task != nil && task.Round != spec.FinishRound {
		s.report = "" // all the rounds may then have one command line
	}
	job, _ := s.getenv(scheduledJobVariable)
	s.now = scheduledTime(job, time.Now())
	s.fillInPaths(d.zone)
	closeLog, logErr := s.openLog()
	defer closeLog()

	// A report or log that cannot be written is found out now, and not after a long load.
	reportErr := checkReport(s.report)
	var account *report.Run
	var retry bool
	if err := errors.Join(logErr, reportErr); err != nil {
		account = s.refuse(p, report.System, err)
	} else if err := s.applyEnvironment(d); err != nil {
		account = s.refuse(p, report.BadUsage, err)
	} else {
		account, retry = s.perform(ctx, p, task)
	}

	// The exit code is the run's own even if the report is lost, or a scheduler would load what is published again.
	if s.report != "" && reportErr == nil {
		if err := writeReport(s.report, account, s.stdout); err != nil {
			s.log.Printf(logs.Error, s.subject, "%v; the run itself ended with status %s", err, account.Status)
		}
	}
	if retry {
		return ExitRetry
	}
	return exitCode(account)
}

func (s *session) perform(ctx context.Context, p Program, task *shard.Task) (account *report.Run, retry bool) {
	switch {
	case p.Workflow != nil:
		return s.runWorkflow(ctx, p.Workflow), false
	case task != nil:
		return s.runShard(ctx, p, *task)
	}
	return s.runPipeline(ctx, p), false
}

// refuse logs why a run could not start, and returns its report.
func (s *session) refuse(p Program, kind report.CauseKind, err error) *report.Run {
	s.log.Printf(logs.Error, s.subject, "%v", err)
	now := time.Now().UTC()
	account := &report.Run{
		Status: report.Failed, ID: s.runID, Started: now, Finished: now,
		Cause: &report.Cause{Kind: kind, Message: err.Error()}, Files: []report.File{},
	}
	if p.Workflow != nil {
		account.Workflow, account.Actions = s.subject, []report.Action{}
	} else {
		account.Pipeline, account.Steps = s.subject, []report.Step{}
		account.Hops, account.Stages = []report.Hop{}, []report.Stage{}
	}
	return account
}

func (s *session) logStart(config engine.Config) {
	s.log.Printf(logs.Basic, s.subject, "started on %s, with up to %s of memory",
		report.Plural(int64(config.Threads), "thread"), report.Bytes(config.Memory))
}

func (s *session) config() engine.Config {
	config := engine.Config{
		Given: s.params, Environment: s.values, Getenv: s.getenv,
		Threads: cmp.Or(s.threads, runtime.GOMAXPROCS(0)), RowSetSize: s.rowSetSize, Memory: s.memory,
		TempDir: s.tempDir, Project: s.project, RunDate: s.runDate, RunID: s.runID, Now: s.now,
		Stdin: s.stdin, Stdout: s.console.share(s.stdout), Log: s.log, Reserve: s.reservePaths(),
	}
	if config.Memory == 0 {
		config.Memory = defaultMemory()
	}
	if s.adjust != nil {
		s.adjust(&config)
	}
	return config
}

func (s *session) runPipeline(ctx context.Context, p Program) *report.Run {
	config := s.config()
	s.limit(config.Threads, config.Memory)
	run := p.Pipeline.Start(ctx, config)
	s.logStart(config)

	stopProfile := s.startProfile(p.Lines)
	stopProgress := s.showProgress(run)
	for run.Next() {
	}
	stopProgress()
	account := run.Finish()
	stopProfile(account)

	if exitCode(account) != ExitUsage {
		s.summarize(account)
	}
	return account
}

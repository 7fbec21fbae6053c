package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// indexVariable is where an Indexed Job of Kubernetes puts the number of a pod.
const indexVariable = "JOB_COMPLETION_INDEX"

// sharding holds the flags of a sharded run.
type sharding struct {
	shards int
	// shard is text, since it is checked only once the number of shards is known.
	shard, phase, work string
}

// task returns what the flags ask of one process of a sharded run, or nil if the run has no shards.
func (p Program) task(o *options, getenv func(string) (string, bool)) (*shard.Task, error) {
	if o.sharding == (sharding{}) {
		return nil, nil
	}
	given := map[string]bool{
		"--shards": o.shards > 0, "--phase": o.phase != "", "--work": o.work != "", "--run-id": o.runID != "",
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(flag string) bool { return given[flag] })
	switch {
	case p.Workflow != nil:
		return nil, errors.New("a workflow runs in one process; build the pipeline that needs shards by itself")
	case len(missing) > 0:
		return nil, fmt.Errorf("a sharded run also needs %s; its phases are %s",
			strings.Join(missing, ", "), p.roundList())
	case !slices.Contains(p.Pipeline.Sharding.Rounds(), o.phase) && o.phase != spec.ScanRound(1) &&
		o.phase != spec.MergeRound:
		return nil, fmt.Errorf("there is no phase %q; the phases are %s", o.phase, p.roundList())
	}
	task := &shard.Task{
		Shards: o.shards, Round: o.phase, Work: o.work, RunID: o.runID,
		Build: fmt.Sprintf("%s (sluice %s, definition %.16s)", p.Pipeline.Name, p.Compiler, p.Hash),
	}
	if o.phase == spec.FinishRound {
		return task, nil
	}
	source, text := "--shard", o.shard
	if text == "" {
		var set bool
		text, set = getenv(indexVariable)
		if !set {
			return nil, fmt.Errorf("give --shard, from 0 to %d, or set %s", o.shards-1, indexVariable)
		}
		source = indexVariable
	}
	var err error
	task.Shard, err = strconv.Atoi(text)
	if err != nil || task.Shard < 0 || task.Shard >= o.shards {
		return nil, fmt.Errorf("%s is %q; with %s, give a number from 0 to %d",
			source, text, report.Plural(int64(o.shards), "shard"), o.shards-1)
	}
	return task, nil
}

func (p Program) roundList() string { return strings.Join(p.Pipeline.Sharding.Rounds(), ", ") }

func runID(text string) (string, error) {
	if !spec.IsRunID(text) {
		return "", errors.New("give up to 64 letters, digits, hyphens, underscores and dots, the first not a dot")
	}
	return text, nil
}

// runShard returns no report for a shard that has done its part.
func (s *session) runShard(ctx context.Context, p Program, task shard.Task) (account *report.Run, retry bool) {
	config := s.configure()
	task.Watch = func(run *engine.Run) (stop func()) {
		s.logStart(config)
		return s.showProgress(run)
	}
	task.Agreed = func(run *engine.Run) { s.report = run.Params.Expand(s.reportTemplate) }
	result := shard.Run(ctx, p.Pipeline, config, task)
	account = result.Report
	switch {
	case result.Cause != nil:
		message := strings.TrimPrefix(result.Cause.Step+": "+result.Cause.Message, ": ")
		account = s.refuse(p, result.Cause.Kind, errors.New(message))
	case account != nil && !result.Repeated:
		s.summarize(account)
	}
	if result.Retry {
		s.log.Printf(logs.Error, s.subject, "this attempt may be made again, with the same command")
	}
	return account, result.Retry
}

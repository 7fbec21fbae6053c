// Package shard runs one process of a sharded run. The processes never meet: each reads what earlier rounds left in
// the work folder, writes files of its own, and makes them count by creating a manifest that only one attempt can.
package shard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Task is one shard of one round.
type Task struct {
	Shards, Shard      int
	Round, Work, RunID string
	// Build tells the binary from any that another definition or compiler would give.
	Build string
	// Watch is shown the run before its work begins. The function that it returns is called when that is done.
	Watch func(*engine.Run) (stop func())
	// Agreed, if set, is shown the run once it has the parameters and the clock that all its processes share.
	Agreed func(*engine.Run)
}

// Result is how a task ended.
type Result struct {
	// Report is that of the whole run, if the last round has one to give. If not, Cause says why the task failed.
	Report *report.Run
	Cause  *report.Cause
	// Retry says that another attempt may succeed.
	Retry bool
	// Repeated says that the report is that of an earlier attempt.
	Repeated bool
}

// attempt is one process's try at a task.
type attempt struct {
	Task
	ctx      context.Context
	pipeline *engine.Pipeline
	config   engine.Config
	// name is in the names of the attempt's own files.
	name  string
	store storage.Store
	root  string
	terms terms
	// inputs holds the fixed files of each phase.
	inputs map[int][]storage.Object
}

// Run does a task, unless it has been done. The configuration must have a log.
func Run(ctx context.Context, pipeline *engine.Pipeline, config engine.Config, task Task) Result {
	a := &attempt{
		Task: task, ctx: ctx, pipeline: pipeline, config: config, name: strings.ToLower(rand.Text()),
		store: folder{}, root: strings.TrimRight(task.Work, "/") + "/" + task.RunID + "/",
	}
	a.config.RunID = task.RunID
	if !slices.Contains(pipeline.Sharding.Rounds(), task.Round) {
		a.logf(logs.Basic, "this pipeline has nothing to do in the phase %s", task.Round)
		return Result{}
	}
	if storage.Remote(task.Work) {
		var err error
		if a.store, err = pipeline.Store(config, task.Work); err != nil {
			return a.failed(usageError{err})
		}
	}
	run, err := a.start()
	if err != nil {
		return a.failed(err)
	}
	if task.Agreed != nil {
		task.Agreed(run)
	}
	if task.Round == spec.FinishRound {
		return a.finish(run)
	}
	return a.failed(a.contribute(run))
}

func (a *attempt) logf(level logs.Level, format string, args ...any) {
	a.config.Log.Printf(level, a.pipeline.Name, format, args...)
}

// usageError is a command line that cannot serve for the run.
type usageError struct{ error }

// causeError is a cause that the engine has found.
type causeError struct{ *report.Cause }

func (e causeError) Error() string { return e.Message }

// leave ends a run that publishes nothing.
func leave(run *engine.Run) error {
	if cause := run.Leave(); cause != nil {
		return causeError{cause}
	}
	return nil
}

// failed returns the result for an error, which may be nil.
func (a *attempt) failed(err error) Result {
	if err == nil {
		return Result{}
	}
	message := a.config.Log.Mask(err.Error())
	cause := &report.Cause{Kind: report.System, Message: message, Transient: storage.MayPass(err)}
	if known, ok := errors.AsType[causeError](err); ok {
		cause = known.Cause
	} else if _, ok := errors.AsType[usageError](err); ok {
		cause.Kind = report.BadUsage
	} else if _, ok := errors.AsType[*exchange.DamageError](err); ok {
		cause.Kind = report.BadInput
	} else if a.ctx.Err() != nil {
		cause.Kind, cause.Transient = report.Interrupted, true
		cause.Message = fmt.Sprint("interrupted: ", context.Cause(a.ctx))
	}
	return Result{Cause: cause, Retry: cause.Transient}
}

// contribute does a shard's part of any round but the last.
func (a *attempt) contribute(run *engine.Run) error {
	began := time.Now()
	if a.done() {
		return leave(run)
	}
	m, err := a.produce(run)
	if err == nil {
		err = a.publish(m)
	}
	if err != nil {
		// Whatever went wrong does not matter if another attempt has got through meanwhile.
		if a.done() {
			return nil
		}
		return err
	}
	for _, scanned := range m.Scanned {
		if cause := scanned.Failure; cause != nil {
			a.logf(logs.Minimal, "%s: %s; the phase %s will judge the run", cause.Step, cause.Message, spec.FinishRound)
		}
	}
	a.logf(logs.Basic, "%s is done in %s, and has left %s", a.describe(a.Round, a.Shard),
		report.Seconds(time.Since(began).Seconds()), report.Bytes(m.Size))
	return nil
}

func (a *attempt) describe(round string, shard int) string {
	return fmt.Sprintf("shard %d of %d of the phase %s", shard, a.Shards, round)
}

func (a *attempt) done() bool {
	_, err := a.manifest(a.Round, a.Shard)
	if err == nil {
		a.logf(logs.Basic, "%s has been done by another attempt", a.describe(a.Round, a.Shard))
	}
	return err == nil
}

// produce does the work, and completes the attempt's data file.
func (a *attempt) produce(run *engine.Run) (_ *manifest, err error) {
	work, err := a.loadWork()
	if err != nil {
		return nil, errors.Join(err, leave(run))
	}
	process := Join(run, work)
	m := &manifest{Run: a.terms.Token, Round: a.Round, Shard: a.Shard}
	m.Data = fmt.Sprintf("%s/%d-%s%s", a.Round, a.Shard, a.name, dataSuffix)
	data := &dataFile{create: func() (storage.Upload, error) { return a.store.Create(a.ctx, a.root+m.Data) }}
	defer data.abort()
	packer := exchange.NewPacker(data)

	stop := a.Watch(run)
	switch a.Round {
	case spec.SplitRound:
		m.Marks = process.Split(a.Shard)
	case spec.MergeRound:
		process.Merge(a.Shard, packer)
	default:
		m.Scanned = process.Scan(slices.Index(a.pipeline.Sharding.Rounds(), a.Round), a.Shard, packer)
	}
	stop()
	m.undo = packer.Undo
	if err := leave(run); err != nil {
		m.undo()
		return nil, err
	}
	if m.Shipments, m.Size, err = packer.Close(); err != nil {
		return nil, err
	}
	return m, data.complete()
}

// dataFile is created by its first write, since many shards ship nothing.
type dataFile struct {
	create func() (storage.Upload, error)
	upload storage.Upload
}

func (d *dataFile) Write(p []byte) (_ int, err error) {
	if d.upload == nil {
		if d.upload, err = d.create(); err != nil {
			d.upload = nil
			return 0, err
		}
	}
	return d.upload.Write(p)
}

func (d *dataFile) complete() error {
	if d.upload == nil {
		return nil
	}
	return d.upload.Complete()
}

func (d *dataFile) abort() {
	if d.upload != nil {
		d.upload.Abort()
	}
}

package shard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

const (
	termsFile = "run.json"
	runDate   = "run.date"
)

// terms are what all the processes of a run must agree on. The first to arrive sets them.
type terms struct {
	// Token is in every other file of the run.
	Token  string `json:"token"`
	Build  string `json:"build"`
	RunID  string `json:"run_id"`
	Shards int    `json:"shards"`

	Now        time.Time `json:"now"`
	AutoCopies int       `json:"auto_copies"`
	RunDate    string    `json:"run_date"`
	// Params and the paths of Inputs are quoted, since JSON cannot hold every byte. Neither has a secret.
	Params map[string]string        `json:"params"`
	Inputs map[int][]storage.Object `json:"inputs"`
}

// start returns a run on the terms of the work folder.
func (a *attempt) start() (*engine.Run, error) {
	err := a.read(termsFile, &a.terms)
	proposing := errors.Is(err, fs.ErrNotExist) && a.Round == spec.SplitRound
	if proposing {
		if err = a.proposeTerms(); err == nil || errors.Is(err, fs.ErrExist) {
			err = a.read(termsFile, &a.terms)
		}
	}
	t := &a.terms
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, a.damage(termsFile, "is missing; run the phase %s first, with the same --work and --run-id",
			spec.SplitRound)
	case err != nil:
		return nil, err
	case t.Build != a.Build:
		return nil, a.damage(termsFile, "belongs to %s, and this binary is %s; "+
			"for a changed definition, use a new --run-id", t.Build, a.Build)
	case t.RunID != a.RunID:
		return nil, a.damage(termsFile, "belongs to the run %s; give each run its own --run-id, "+
			"and copy no files between them", t.RunID)
	case t.Shards != a.Shards:
		return nil, usageError{fmt.Errorf("the run %s has %d shards, not %d; "+
			"for another number, use a new --run-id", a.RunID, t.Shards, a.Shards)}
	}

	a.config.Now, a.config.AutoCopies, a.config.RunDate = t.Now, t.AutoCopies, cmp.Or(a.config.RunDate, t.RunDate)
	run := a.pipeline.Start(a.ctx, a.config)
	if run.PublishesNothing() {
		return nil, leave(run)
	}
	params := a.paramsOf(run)
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if params[name] != t.Params[name] {
			run.Leave()
			return nil, usageError{fmt.Errorf("%s is %s here, but %s in the run %s; "+
				"give every phase the same parameters, or use a new --run-id", name, params[name], t.Params[name], a.RunID)}
		}
	}
	if err := a.checkStore(run); err != nil {
		run.Leave()
		return nil, err
	}
	a.inputs = mapPaths(t.Inputs, run.Concealer().Reveal)
	run.Publisher.Token = t.Token
	if a.Round == spec.SplitRound && !proposing {
		if err := a.checkInputs(run); err != nil {
			run.Leave()
			return nil, err
		}
	}
	return run, nil
}

// checkStore refuses a store on which two attempts could both make the claim, if the run needs one. It creates the
// terms a second time, which must fail. The last round relies on the answer; the first asks to spare the work between.
func (a *attempt) checkStore(run *engine.Run) error {
	if run.Publisher.Repeatable() || a.Round != spec.FinishRound && (a.Round != spec.SplitRound || a.Shard != 0) {
		return nil
	}
	err := a.create(a.ctx, termsFile, a.terms)
	if err == nil {
		return usageError{fmt.Errorf("the server of %s ignores If-None-Match, "+
			"so two attempts at the phase %s could both load the rows; "+
			"give --work a shared volume, or a bucket on another server", a.Work, spec.FinishRound)}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// checkInputs keeps a run on corrected files from passing for a retry of the old one. A file that has merely arrived
// is left out of a run that is under way.
func (a *attempt) checkInputs(run *engine.Run) error {
	_, err := a.store.Stat(a.ctx, a.root+outcomeFile)
	ended := err == nil
	for phase, files := range FixInputs(run) {
		present := map[storage.Object]bool{}
		for _, file := range files {
			present[file] = true
		}
		fixed := a.inputs[phase]
		changed := func(file storage.Object) bool { return !present[file] }
		differs := ended && len(files) != len(fixed) || slices.ContainsFunc(fixed, changed)
		if run.Phases[phase].Source.(exchange.Slicer).OnlyNew() { // it lists none that the run has loaded
			differs = ended && slices.ContainsFunc(files, func(f storage.Object) bool { return !slices.Contains(fixed, f) })
		}
		if differs {
			return usageError{fmt.Errorf("the input has changed since the run %s began; use a new --run-id", a.RunID)}
		}
	}
	return nil
}

func (a *attempt) proposeTerms() error {
	run := a.pipeline.Start(a.ctx, a.config)
	t := terms{
		Token: a.name, Build: a.Build, RunID: a.RunID, Shards: a.Shards,
		Now: run.Now, AutoCopies: run.AutoCopies, RunDate: run.Params.Text(runDate), Params: a.paramsOf(run),
		Inputs: mapPaths(FixInputs(run), run.Concealer().Conceal),
	}
	if err := leave(run); err != nil {
		return err
	}
	return a.create(a.ctx, termsFile, t)
}

func (a *attempt) paramsOf(run *engine.Run) map[string]string {
	params := map[string]string{runDate: strconv.Quote(run.Params.Text(runDate))}
	for _, p := range a.pipeline.Params {
		if !p.Secret {
			params[p.Name] = strconv.Quote(run.Log.Mask(run.Params.Text(p.Name)))
		}
	}
	return params
}

func mapPaths(inputs map[int][]storage.Object, path func(string) string) map[int][]storage.Object {
	for _, files := range inputs {
		for i := range files {
			files[i].Path = path(files[i].Path)
		}
	}
	return inputs
}

func (a *attempt) damage(name, format string, args ...any) error {
	return &exchange.DamageError{Path: a.root + name, Problem: fmt.Sprintf(format, args...)}
}

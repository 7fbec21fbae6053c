package shard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

const (
	claimFile   = "finish/claim.json"
	outcomeFile = "finish/outcome.json"
)

// claim is made before a change that must not be made twice, and is never given back.
type claim struct {
	Attempt string `json:"attempt"`
}

// outcome is how the run ended. Every later attempt at the last round repeats it.
type outcome struct {
	Run    string      `json:"run"`
	Report *report.Run `json:"report"`
}

// finish is the last round.
func (a *attempt) finish(run *engine.Run) Result {
	if result, ended := a.earlierOutcome(); ended {
		run.Leave()
		return result
	}
	work, err := a.loadWork()
	if err == nil {
		err = a.checkClaim()
	}
	if err != nil {
		run.Leave()
		return a.failed(err)
	}
	Join(run, work)
	stop := a.Watch(run)
	for run.Next() {
	}
	stop()
	account := run.Finish()
	account.Shards = a.Shards

	if run.Needless { // the attempt that did the work may be about to tell of it
		if result, ended := a.earlierOutcome(); ended {
			return result
		}
		a.sweep()
		return Result{Report: account}
	}

	// A run that has published nothing may be tried again once its cause is mended.
	open := run.PublishesNothing() && !work.claimed
	if !open {
		err = a.create(context.WithoutCancel(a.ctx), outcomeFile, outcome{a.terms.Token, account})
	}
	if open || errors.Is(err, fs.ErrExist) {
		if result, ended := a.earlierOutcome(); ended && result.Repeated {
			return result
		}
	}
	switch {
	case open:
		return Result{Report: account, Retry: account.Cause.Transient || work.claimErr != nil}
	case err != nil:
		a.logf(logs.Minimal, "WARNING: cannot record how the run ended, so its rows stay in %s: %v", a.root, err)
	default:
		a.sweep()
	}
	return Result{Report: account}
}

// earlierOutcome returns the result of the attempt that ended the run, or the reason for which it cannot be read.
func (a *attempt) earlierOutcome() (_ Result, ended bool) {
	var o outcome
	switch err := a.read(outcomeFile, &o); {
	case errors.Is(err, fs.ErrNotExist):
		return Result{}, false
	case err != nil:
		return a.failed(err), true
	case o.Run != a.terms.Token:
		return a.failed(a.foreign(outcomeFile)), true
	}
	level, how := logs.Minimal, ""
	if cause := o.Report.Cause; o.Report.Status == report.Failed {
		level, how = logs.Error, "\n"+strings.TrimPrefix(cause.Step+": "+cause.Message, ": ")
	}
	a.logf(level, "the run %s has already ended, so this attempt only repeats its report; "+
		"for a new run, use a new --run-id%s", a.RunID, how)
	a.sweep()
	return Result{Report: o.Report, Repeated: true}, true
}

// checkClaim fails if another attempt has made the claim.
func (a *attempt) checkClaim() error {
	var c claim
	err := a.read(claimFile, &c)
	if errors.Is(err, fs.ErrNotExist) || err == nil && c.Attempt == a.name {
		return nil
	}
	if err != nil {
		return err
	}
	return storage.Transient(fmt.Errorf("another attempt has begun to commit the run %s, "+
		"and has not said how that ended, so this one loads nothing; if that attempt is dead, look whether its rows "+
		"have arrived, and only if they have not, remove %s and run this phase again", a.RunID, a.root+claimFile))
}

func (w *work) Claim() error {
	w.claiming.Do(func() {
		// Once it is asked for, it is better to learn the answer.
		w.claimErr = w.create(context.WithoutCancel(w.ctx), claimFile, claim{w.name})
		if errors.Is(w.claimErr, fs.ErrExist) {
			w.claimErr = w.checkClaim()
		}
		w.claimed = w.claimErr == nil
	})
	return w.claimErr
}

// sweep removes the rows of a run that has ended, those of dead attempts too. The small files stay, to turn away
// attempts that come late.
func (a *attempt) sweep() {
	objects, err := a.store.List(context.WithoutCancel(a.ctx), a.root)
	if err != nil {
		a.logf(logs.Minimal, "WARNING: cannot list %s to remove the rows of the run: %v", a.root, err)
	}
	inParallel(len(objects), func(i int) {
		if path := objects[i].Path; strings.HasSuffix(strings.TrimSuffix(path, partSuffix), dataSuffix) {
			a.remove(path)
		}
	})
}

package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Next runs the next phase, and reports whether there was one.
//
// Once the run has failed or stopped, only its rejects are still carried to their sinks.
func (r *Run) Next() (ran bool) {
	if r.nextPhase == len(r.phases) || r.Torn() {
		return false
	}
	defer r.recoverPanic()
	number := r.nextPhase
	r.nextPhase++
	r.runPhase(number)
	if r.nextPhase == len(r.phases) && r.healthy() {
		r.checkSteps()
	}
	return true
}

// Torn reports whether the run has ended at no known row, and so publishes nothing at all.
func (r *Run) Torn() bool { return r.ending != nil && r.ending.torn }

// healthy reports whether the run is still on its way to publishing everything.
func (r *Run) healthy() bool { return r.ending == nil || r.ending.inputOnly }

func (r *Run) runPhase(number int) {
	phase := &r.phases[number]
	tablesBuilt := !slices.ContainsFunc(phase.Tables, func(table int) bool { return !r.completed[table] })
	active := r.healthy() || phase.OnlyRejects && tablesBuilt
	gathered := r.slicesOf(number) > 0
	if active {
		r.Logf(logs.Detailed, phase.Step, "phase %d of %d starts", number+1, len(r.phases))
		r.progress.begin(number, len(r.phases), r.steps[phase.Step].Name)
	}
	if active && !gathered {
		e := r.startSource(number, true)
		r.end(e)
		if active = e == nil; active {
			defer phase.Source.Stop()
		}
	}
	if !r.each(number, phase.RejectTargets, Target.Open) {
		return
	}
	if active && r.each(number, phase.Targets, Target.Open) {
		r.read(number, gathered)
		if r.healthy() {
			r.settle(number)
		}
		if r.healthy() {
			r.finish(number, phase.Targets)
		}
		r.completed[number] = r.healthy() || phase.OnlyRejects
	}
	r.finish(number, phase.RejectTargets)
}

// startSource starts the source of a phase, at the top of its input or else at a later slice.
func (r *Run) startSource(number int, top bool) *ending {
	phase := &r.phases[number]
	r.RowSetSize = r.blockRows(number)
	err := phase.Source.Start()
	if err == nil {
		return nil
	}
	e := r.endingBy(phase.Step, err, report.BadInput)
	// With no row read, the rejects of an earlier run are worth more than an empty file.
	e.torn = e.torn || number == 0 && top
	return e
}

// read fills the open targets of a phase.
func (r *Run) read(number int, gathered bool) {
	var e *ending
	if gathered {
		e = r.gather(number)
	} else {
		p := passOver(0, 1)
		e = r.work(number, &p)
	}
	if e == nil {
		if err := checkPoints(r.witnesses.of(number)); err != nil {
			e = r.endingBy(r.phases[number].Step, err, report.BadInput)
		}
	}
	if surveyor, surveys := r.phases[number].Source.(Surveyor); surveys && e == nil {
		surveyor.Conclude()
	}
	r.end(e)
	if e == nil || e.inputOnly {
		r.checkBalances(number)
	}
}

// each opens or finishes targets, and reports whether all of them did.
func (r *Run) each(phase int, targets []Output, do func(Target) error) bool {
	timed := len(r.stages) > 0 && r.stages[len(r.stages)-1].Phase == phase+1 // opening takes no time worth a line
	for _, target := range targets {
		if r.Context.Err() != nil {
			r.end(tornBy(r.interruption()))
		}
		if r.Torn() {
			return false
		}
		began := time.Now()
		err := do(target.Target)
		if timed {
			r.stageOf(phase, r.outputStage(target.Step), []int{target.Step}, false).Seconds += time.Since(began).Seconds()
		}
		if err != nil {
			r.end(r.endingBy(target.Step, err, report.System))
			return false
		}
	}
	return true
}

// settle applies the checks that wait for the end of a step's input.
func (r *Run) settle(phase int) {
	for s := range r.bases {
		if s.budget.lastPhase != phase {
			continue
		}
		if cause := s.settle(r); cause != nil {
			r.end(failure(cause))
			return
		}
	}
	for i := range r.steps {
		s := &r.steps[i]
		if s.lastPhase != phase {
			continue
		}
		var limit string
		switch written := sum(r.counts, s.Written); {
		case written < s.minRows:
			limit = fmt.Sprintf("wrote %d rows, under expect.min_rows: %d", written, s.minRows)
		case s.maxRows != unset && written > s.maxRows:
			limit = fmt.Sprintf("wrote %d rows, over expect.max_rows: %d", written, s.maxRows)
		default:
			continue
		}
		r.end(failure(r.cause(report.Expectation, i, Origin{}, limit)))
		return
	}
}

// end records what ended the run. The first failure stays the cause, and a later one becomes a warning.
func (r *Run) end(e *ending) {
	if e != nil && e.cause.Transient && r.sharing.work != nil {
		e.torn = true // it is for the next attempt to publish
	}
	switch {
	case e == nil:
	case r.ending == nil || r.ending.inputOnly && !e.inputOnly || r.ending.status == report.Stopped && e.status == report.Failed:
		r.ending = e
	case e.status == report.Failed:
		r.ending.torn = r.ending.torn || e.torn
		if first := r.ending.cause; e.cause.Step == first.Step && e.cause.Message == first.Message {
			return
		}
		r.Logf(logs.Error, noStep, "%s", strings.TrimPrefix(e.cause.Step+": "+e.cause.Message, ": "))
		r.keepWarning(e.cause.Step, e.cause.Message, e.cause.Public)
	}
}

func (r *Run) recoverPanic() {
	if thrown := recover(); thrown != nil {
		r.end(tornBy(r.panicked(thrown)))
	}
}

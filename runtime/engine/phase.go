package engine

import (
	"slices"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// perform runs the phase. After a failure only a phase that reads nothing but rejects is fed, but every target of
// rejects is still opened and finished.
func (p *Phase) perform() {
	r := p.run
	tablesBuilt := !slices.ContainsFunc(p.Tables, func(table int) bool { return !r.Phases[table].completed })
	active := r.healthy() || p.OnlyRejects && tablesBuilt
	if active {
		r.Logf(logs.Detailed, p.Step, "phase %d of %d starts", p.Number+1, len(r.Phases))
		p.ShowProgress()
		e := r.Feeder.Start(p)
		r.End(e)
		active = e == nil
	}
	if active {
		defer r.Feeder.Stop(p)
	}
	if !p.Open(p.RejectTargets) {
		return
	}
	if active && p.openTargets() {
		p.feed()
		if r.healthy() {
			r.End(r.Ledger.checkLimits(p.Number))
		}
		if r.healthy() {
			p.Finish(p.Targets)
		}
		p.completed = r.healthy() || p.OnlyRejects
	}
	p.Finish(p.RejectTargets)
}

func (p *Phase) openTargets() bool {
	if !p.openedEarly {
		return p.Open(p.Targets)
	}
	p.run.End(p.unopened)
	return p.unopened == nil
}

// StartSource starts the source. First says that nothing of its input has been read, by this process or another.
func (p *Phase) StartSource(first bool) *Ending {
	p.run.RowSetSize, p.run.SectionBytes = p.blockRows(), p.SectionBytes()
	began := time.Now()
	err := p.Source.Start()
	p.run.Ledger.serial += time.Since(began)
	if err == nil {
		return nil
	}
	e := p.run.EndingBy(p.Step, err, report.BadInput)
	// With no row read, the rejects of an earlier run are worth more than an empty file.
	e.publishNothing = e.publishNothing || p == p.run.order[0] && first
	return e
}

func (p *Phase) feed() {
	r := p.run
	e := p.catchUp()
	if e == nil {
		e = r.Feeder.Feed(p)
	}
	if e == nil || e.inputOnly {
		if err := checkPoints(r.Ledger.examples.of(p.Number)); err != nil {
			e = r.EndingBy(p.Step, err, report.BadInput)
		}
	}
	if source, concludes := p.Source.(Concluder); concludes && e == nil {
		source.Conclude()
	}
	r.End(e)
	if e == nil || e.inputOnly {
		r.End(r.Ledger.CheckBalances(p))
	}
}

// Outputs returns all the targets, those of rejects last.
func (p *Phase) Outputs() []Output { return slices.Concat(p.Targets, p.RejectTargets) }

// Open opens some of the targets, and reports whether all did. If not, the run has ended.
func (p *Phase) Open(outputs []Output) bool { return p.each(outputs, Target.Open) }

// Finish is Open for finishing them. It also checks that each has all the rows that it was given.
func (p *Phase) Finish(outputs []Output) bool {
	if !p.each(outputs, Target.Finish) {
		return false
	}
	e := p.run.Ledger.checkOutputs(outputs)
	p.run.End(e)
	return e == nil
}

func (p *Phase) each(outputs []Output, do func(Target) error) bool {
	r := p.run
	for _, output := range outputs {
		if r.Context.Err() != nil {
			r.End(fatal(r.interruption()))
		}
		if r.PublishesNothing() {
			return false
		}
		if e := p.apply(do, output); e != nil {
			r.End(e)
			return false
		}
	}
	return true
}

// apply opens or finishes a target, and returns the ending if that fails.
func (p *Phase) apply(do func(Target) error, output Output) *Ending {
	began := time.Now()
	err := do(output.Target)
	p.run.Ledger.timeOutput(p, output.Step, time.Since(began))
	if err != nil {
		return p.run.EndingBy(output.Step, err, report.System)
	}
	return nil
}

// A Feeder brings the rows of a phase to its targets. A single run has [Direct]. The last process of a sharded run has
// one that takes over the rows that the shards have made.
type Feeder interface {
	// Start comes before the targets are opened. Unless it ends the run, Stop follows at the end of the phase.
	Start(*Phase) *Ending
	// Feed fills the open targets, and returns what has ended the run, if anything has.
	Feed(*Phase) *Ending
	Stop(*Phase)
}

// Direct is the [Feeder] that reads the whole of a phase's own source.
type Direct struct{}

// Start implements [Feeder].
func (Direct) Start(p *Phase) *Ending { return p.StartSource(true) }

// Feed implements [Feeder].
func (Direct) Feed(p *Phase) *Ending { return p.Work(0, 1) }

// Stop implements [Feeder].
func (Direct) Stop(p *Phase) { p.Source.Stop() }

package shard

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// Start implements [engine.Feeder]. The source of a phase that shards have worked on is started only for a slice that
// must be read again.
func (p *Process) Start(phase *engine.Phase) *engine.Ending {
	if p.slicesOf(phase) == 0 {
		return engine.Direct{}.Start(phase)
	}
	if files, fixed := p.work.Files(phase.Number); fixed {
		if err := phase.Source.(exchange.Slicer).Load(files); err != nil {
			return p.run.FatalBy(phase.Step, err)
		}
	}
	return nil
}

// Stop implements [engine.Feeder].
func (p *Process) Stop(phase *engine.Phase) {
	if p.slicesOf(phase) == 0 {
		engine.Direct{}.Stop(phase)
	}
}

// Feed implements [engine.Feeder]. It goes through the slices in order. It takes over one that a shard has read without
// trouble, and reads any other again: only here are the counts before it known, and so the very row at which a single
// run would end.
func (p *Process) Feed(phase *engine.Phase) *engine.Ending {
	count := p.slicesOf(phase)
	if count == 0 {
		return engine.Direct{}.Feed(phase)
	}
	if e := p.inherit(phase); e != nil {
		return e
	}
	clean := p.run.Ledger.Admissible(phase.Number, p.tallies(phase, 0, count)...)
	var failure *report.Cause
	if clean < count {
		failure = certainFailure(p.work.Scanned(phase.Number, clean))
	}

	// A run that is bound to fail needs only its rejects.
	wanted := make([]bool, len(phase.Outputs()))
	for i, output := range phase.Outputs() {
		wanted[i] = failure == nil || i >= len(phase.Targets)
		if clean < count {
			continue // the groups that shards have completed hold rows of slices that may not count
		}
		for _, in := range p.work.Merged(phase.Number, i) {
			wanted[i] = false
			if err := output.Target.(exchange.Merger).Adopt(in); err != nil {
				return p.run.FatalBy(output.Step, err)
			}
		}
	}

	for slice := range count {
		e := p.feedSlice(phase, slice, wanted)
		if slice == clean && failure != nil && (e == nil || e.Status != report.Failed) {
			// The shard's failure did not recur, but it must stand: the results of the slices before were not taken.
			e = engine.Failure(failure)
		}
		if e != nil {
			return e
		}
	}
	return nil
}

// inherit tells the targets of all the files that shards have staged for them.
func (p *Process) inherit(phase *engine.Phase) *engine.Ending {
	for i, output := range phase.Outputs() {
		stager, stages := output.Target.(exchange.Stager)
		for slice := 0; stages && slice < p.slicesOf(phase); slice++ {
			if p.work.Scanned(phase.Number, slice) == nil {
				continue
			}
			if err := stager.Inherit(p.inbox(phase, i, slice)); err != nil {
				return p.run.FatalBy(output.Step, err)
			}
		}
	}
	return nil
}

// certainFailure returns the failure of a slice if reading it again is bound to fail too. That does not hold for bad
// input, since a file that was missing may have come back.
func certainFailure(scanned *Scanned) *report.Cause {
	if scanned == nil || scanned.Failure == nil || scanned.Failure.Kind == report.BadInput {
		return nil
	}
	return scanned.Failure
}

func (p *Process) feedSlice(phase *engine.Phase, slice int, wanted []bool) *engine.Ending {
	if p.run.Ledger.Admissible(phase.Number, p.tallies(phase, slice, slice+1)...) == 0 {
		p.run.Logf(logs.Basic, phase.Step, "reading slice %d of %d here, to find whether and where the run ends in it",
			slice, p.slicesOf(phase))
		return p.read(phase, slice, slice == 0)
	}
	scanned := p.work.Scanned(phase.Number, slice)
	p.run.Ledger.Add(phase.Number, scanned.Tally)
	if surveyor, surveys := phase.Source.(exchange.Surveyor); surveys {
		surveyor.Learn(scanned.Findings)
	}
	return p.receive(phase, slice, wanted)
}

package shard

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// Scan reads a shard's slice in each phase of one round, and ships the rows. It returns an account of each phase that
// it got to. Bad data ends it, and is left for the last process to judge.
func (p *Process) Scan(round, shard int, packer *exchange.Packer) map[int]*Scanned {
	run := p.run
	defer run.EndOnPanic()
	run.Ledger.KeepPartial()
	own := func(phase *engine.Phase) bool { return phase.Round == round && shard < p.slicesOf(phase) }
	needed := make([]bool, len(run.Phases))
	feeds := func(output engine.Output) bool {
		return slices.ContainsFunc(output.Feeds, func(number int) bool { return needed[number] })
	}
	for number, phase := range slices.Backward(run.Phases) {
		needed[number] = own(phase) || slices.ContainsFunc(phase.Outputs(), feeds)
	}

	accounts := map[int]*Scanned{}
	for number, phase := range run.Phases {
		switch {
		case run.Ending() != nil:
		case own(phase):
			accounts[number] = p.scanSlice(phase, shard, packer)
		case needed[number] && !p.prepare(phase, feeds):
			return accounts
		}
	}
	return accounts
}

func (p *Process) scanSlice(phase *engine.Phase, slice int, packer *exchange.Packer) *Scanned {
	run, outputs := p.run, phase.Outputs()
	phase.ShowProgress()
	var finishes []func() error
	for i, output := range outputs {
		receivers := 1
		if _, merges := output.Target.(exchange.Merger); merges {
			receivers = p.work.Shards()
		}
		finishes = append(finishes, output.Target.(exchange.Shipper).Ship(packer.Outbox(phase.Number, i, receivers)))
	}
	tally := run.Ledger.Tally(phase.Number, func() {
		run.End(p.read(phase, slice, false))
		for i := 0; i < len(finishes) && run.Ending() == nil; i++ {
			if err := finishes[i](); err != nil {
				run.End(run.FatalBy(outputs[i].Step, err))
			}
		}
	})

	scanned := &Scanned{}
	switch e := run.Ending(); {
	case e == nil:
		scanned.Tally = &tally
		if surveyor, surveys := phase.Source.(exchange.Surveyor); surveys {
			scanned.Findings = surveyor.Findings()
		}
	case e.Status == report.Failed:
		scanned.Failure = e.Cause
	}
	return scanned
}

// prepare fills the targets of an earlier phase that a shard's own work feeds on, and reports whether it could.
func (p *Process) prepare(phase *engine.Phase, feeds func(engine.Output) bool) bool {
	run := p.run
	if phase.Round > 0 && !p.allScanned(phase) {
		return false
	}
	var kept []engine.Output
	wanted := make([]bool, len(phase.Outputs()))
	for i, output := range phase.Outputs() {
		wanted[i] = feeds(output)
		if wanted[i] {
			kept = append(kept, output)
		} else {
			output.Target.(exchange.Shipper).Ship(exchange.Discard())
		}
	}
	if !phase.Open(kept) {
		return false
	}
	for slice := 0; slice < p.slicesOf(phase) && run.Ending() == nil; slice++ {
		run.Ledger.AddCounts(p.work.Scanned(phase.Number, slice).Tally)
		run.End(p.receive(phase, slice, wanted))
	}
	if phase.Round == 0 {
		run.End(p.read(phase, 0, false))
	}
	if run.Ending() == nil {
		run.End(run.Ledger.CheckBalances(phase))
	}
	return run.Ending() == nil && phase.Finish(kept)
}

// Merge completes the groups whose keys fall to a shard, and ships them.
func (p *Process) Merge(shard int, packer *exchange.Packer) {
	defer p.run.EndOnPanic()
	for _, phase := range p.run.Phases {
		for i, output := range phase.Outputs() {
			target, merges := output.Target.(exchange.Merger)
			if !merges || !p.allScanned(phase) || p.run.Ending() != nil {
				continue
			}
			err := output.Target.Open()
			for slice := 0; slice < p.slicesOf(phase) && err == nil; slice++ {
				err = target.Receive(p.inbox(phase, i, slice).For(shard))
			}
			if err == nil {
				err = target.ShipGroups(packer.Outbox(phase.Number, i, 1))
			}
			if err != nil {
				p.run.End(p.run.FatalBy(output.Step, err))
			}
		}
	}
}

package engine

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// Scan reads a shard's slice in each phase of one round, and ships the rows. It returns a tally for each phase that
// it got to. Bad data ends it, and is left for the last phase to judge.
func (r *Run) Scan(round, shard int, dock *exchange.Dock) map[int]*exchange.Tally {
	defer r.recoverPanic()
	r.sharing.partial = true
	for _, g := range r.budgets {
		g.partial = true
	}
	own := func(number int) bool { return r.phases[number].Round == round && shard < r.slicesOf(number) }
	needed := make([]bool, len(r.phases))
	feeds := func(output Output) bool {
		return slices.ContainsFunc(output.Feeds, func(number int) bool { return needed[number] })
	}
	for number, phase := range slices.Backward(r.phases) {
		needed[number] = own(number) || slices.ContainsFunc(phase.outputs(), feeds)
	}

	tallies := map[int]*exchange.Tally{}
	for number := 0; number < len(r.phases) && r.ending == nil; number++ {
		switch {
		case own(number):
			tallies[number] = r.scanSlice(number, shard, dock)
		case needed[number] && !r.prepare(number, feeds):
			return tallies
		}
	}
	return tallies
}

func (r *Run) scanSlice(number, slice int, dock *exchange.Dock) *exchange.Tally {
	prepared := slices.Clone(r.counts)
	defer copy(r.counts, prepared)
	r.resetTotals()
	phase := &r.phases[number]
	r.progress.begin(number, len(r.phases), r.steps[phase.Step].Name)
	var finishes []func() error
	for i, output := range phase.outputs() {
		lanes := 1
		if _, merges := output.Target.(Merger); merges {
			lanes = r.sharing.work.Shards()
		}
		finishes = append(finishes, output.Target.(Shipper).Ship(dock.Outbox(number, i, lanes)))
	}
	p := passOver(slice, r.slicesOf(number))
	if r.end(r.workOnSlice(number, slice, &p)); r.ending != nil {
		if r.ending.status == report.Failed {
			return &exchange.Tally{Failure: r.ending.cause}
		}
		return &exchange.Tally{}
	}
	for i, finish := range finishes {
		if err := finish(); err != nil {
			r.end(r.receiptFailed(phase.outputs()[i].Step, err))
		}
	}
	return r.tally(number)
}

// prepare fills the targets of an earlier phase that a shard's own work feeds on, and reports whether it could.
func (r *Run) prepare(number int, feeds func(Output) bool) bool {
	phase := &r.phases[number]
	if phase.Round > 0 && !r.tallied(number) {
		return false
	}
	var kept []Output
	wanted := make([]bool, len(phase.outputs()))
	for i, output := range phase.outputs() {
		if wanted[i] = feeds(output); wanted[i] {
			kept = append(kept, output)
		} else {
			output.Target.(Shipper).Ship(exchange.Discard())
		}
	}
	if !r.each(number, kept, Target.Open) {
		return false
	}
	for slice := 0; slice < r.slicesOf(number) && r.ending == nil; slice++ {
		addTo(r.counts, r.sharing.work.Tally(number, slice).Counts)
		r.end(r.receive(number, slice, wanted))
	}
	if phase.Round == 0 {
		p := passOver(0, 1)
		r.end(r.workOnSlice(number, 0, &p))
	}
	if r.ending == nil {
		r.checkBalances(number)
	}
	return r.ending == nil && r.finish(number, kept)
}

// Merge completes the groups whose keys fall to a shard, and ships them.
func (r *Run) Merge(shard int, dock *exchange.Dock) {
	defer r.recoverPanic()
	for number := range r.phases {
		for i, output := range r.phases[number].outputs() {
			target, merges := output.Target.(Merger)
			if !merges || !r.tallied(number) || r.ending != nil {
				continue
			}
			err := output.Target.Open()
			for slice := 0; slice < r.slicesOf(number) && err == nil; slice++ {
				err = target.Receive(r.inbox(number, i, slice).Lane(shard))
			}
			if err == nil {
				err = target.ShipGroups(dock.Outbox(number, i, 1))
			}
			if err != nil {
				r.end(r.receiptFailed(output.Step, err))
			}
		}
	}
}

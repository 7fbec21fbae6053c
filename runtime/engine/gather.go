package engine

import (
	"cmp"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// gather fills the open targets of a phase from its slices, in order. It takes over a slice that a shard has read
// without trouble, and reads any other again: only here are the counts before it known, and so the very row at which
// a single run would end.
func (r *Run) gather(number int) *ending {
	phase, work, count := &r.phases[number], r.sharing.work, r.slicesOf(number)
	smooth, doom := r.foresee(number)
	wanted := make([]bool, len(phase.outputs()))
	for i, output := range phase.outputs() {
		wanted[i] = doom == nil || i >= len(phase.Targets)
		if merged := work.Merged(number, i); smooth && merged != nil {
			wanted[i] = false
			for _, in := range merged {
				if err := output.Target.(Merger).Adopt(in); err != nil {
					return r.receiptFailed(output.Step, err)
				}
			}
		}
	}

	var blocks int64
	for slice := range count {
		tally := work.Tally(number, slice)
		var e *ending
		if r.admissible(tally) && !r.witnesses.contradict(number, tally.Witnesses) {
			r.admit(number, tally)
			e = r.receive(number, slice, wanted)
		} else {
			r.Logf(logs.Basic, phase.Step, "reading slice %d of %d here, to find whether and where the run ends in it", slice, count)
			p := passOver(slice, count)
			p.first = blocks
			e = r.workOnSlice(number, slice, &p)
			blocks = p.first
		}
		if doom != nil && tally != nil && tally.Failure == doom && (e == nil || e.status != report.Failed) {
			e = failure(doom) // it came by chance, but the rows before it have been passed over
		}
		if e != nil {
			return e
		}
	}
	return nil
}

// foresee reports whether every slice of a phase can be taken over. If not, it returns the failure of the first that
// cannot, provided that reading it again is bound to fail too.
func (r *Run) foresee(number int) (smooth bool, doom *report.Cause) {
	var known witnesses
	for slice := range r.slicesOf(number) {
		tally := r.sharing.work.Tally(number, slice)
		switch {
		case r.admissible(tally) && !known.contradict(number, tally.Witnesses):
			r.addToBudgets(tally, 1)
			defer r.addToBudgets(tally, -1)
			known.add(number, tally.Witnesses...)
		case tally != nil && tally.Failure != nil && tally.Failure.Kind != report.BadInput: // a file may have come back
			return false, tally.Failure
		default:
			return false, nil
		}
	}
	return true, nil
}

func (r *Run) admissible(tally *exchange.Tally) bool {
	return tally != nil && tally.Clean && !r.mayTrip(tally)
}

// receive gives the wanted targets of a phase what was shipped from one slice.
func (r *Run) receive(number, slice int, wanted []bool) *ending {
	for i, output := range r.phases[number].outputs() {
		if !wanted[i] {
			continue
		}
		if err := cmp.Or(r.Context.Err(), output.Target.(Shipper).Receive(r.inbox(number, i, slice))); err != nil {
			return r.receiptFailed(output.Step, err)
		}
	}
	return nil
}

func (r *Run) inbox(number, target, slice int) exchange.Inbox {
	in := r.sharing.work.Inbox(number, target, slice)
	in.First = passOver(slice, r.slicesOf(number)).base << positionShift
	return in
}

func (r *Run) receiptFailed(step int, err error) *ending {
	return tornBy(r.causeUnlessInterrupted(step, err, report.System))
}

// tallied reports whether shards have come to the end of every slice of a phase.
func (r *Run) tallied(number int) bool {
	count := r.slicesOf(number)
	for slice := range count {
		if tally := r.sharing.work.Tally(number, slice); tally == nil || !tally.Clean {
			return false
		}
	}
	return count > 0
}

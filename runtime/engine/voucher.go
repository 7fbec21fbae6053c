package engine

import "slices"

// A Voucher is a phase that counts those of its rows which a later lookup might reject. If it has found none, phases
// that follow it may drop rows early for a filter behind that lookup.
//
// A shard does not know the count, and takes it to be 0. The last round reads its slice again if that was wrong.
type Voucher struct{ Phase, Counter int }

// noteVouchers is called for each phase, once their order is known. A voucher counts only if it comes before every
// phase within which this one might run ahead, since whether it does depends on the memory.
func (l *Ledger) noteVouchers(p *Phase) {
	for _, v := range p.Vouchers {
		if p.run.Phases[v.Phase].turn() < p.firstLeft().turn() && !p.OnlyRejects {
			l.vouchers[p.Number] = append(l.vouchers[p.Number], v.Counter)
		}
	}
}

// trusted returns the counters of the vouchers that a phase can rely on.
func (l *Ledger) trusted(phase int) []int {
	return slices.DeleteFunc(slices.Clone(l.vouchers[phase]), func(counter int) bool { return l.counts[counter] > 0 })
}

// Doubts reports whether the block's phase cannot rely on the voucher that has a counter. It is for [Phase.Worker].
func (b *Block) Doubts(counter int) bool {
	return !slices.Contains(b.Run().Ledger.trusted(b.pass.Number), counter)
}

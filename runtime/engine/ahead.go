package engine

import (
	"slices"
)

// The phase of a join may run ahead of its turn, on the workers of the phase that gives its left rows, so that those
// need not be stored. Nobody must be able to tell. So it counts in a ledger of its own, and if it fails it only stops
// working. Its counts and its failure join the run's when its turn comes, unless the run has ended by then.

// Ahead is a phase that is running ahead.
type Ahead struct {
	pass *pass
	// blocks has one for each worker of the leading phase, in each of its passes.
	blocks []*Block
	// BlockRows is the most rows that a block of it should have.
	BlockRows int
}

// RunAhead opens the targets of the phase that reads a source, whose left rows are about to come. It returns nil if
// that phase must wait for its turn.
func (r *Run) RunAhead(source Source) *Ahead {
	at := slices.IndexFunc(r.Phases, func(p *Phase) bool { return p.Source == source })
	if at < 0 || !r.Phases[at].Ahead || !r.mayRunAhead || !r.healthy() {
		return nil
	}
	p := r.Phases[at]
	awaited := func(needed int) bool { return needed != p.Join.Left && !r.Phases[needed].completed }
	if slices.ContainsFunc(p.Needs, awaited) || slices.Contains(p.Tables, p.Join.Left) {
		return nil
	}
	p.openedEarly = true
	for _, output := range p.Targets {
		if p.unopened = p.apply(Target.Open, output); p.unopened != nil {
			return nil
		}
	}
	// Rows that are not staged would show, even if an earlier phase were to fail.
	if slices.ContainsFunc(p.Targets, func(output Output) bool { return r.Publisher.isBypassed(output.Step) }) {
		return nil
	}
	p.ahead = &Ahead{pass: p.newPass(r.Ledger.blank(), 0, 1), BlockRows: p.blockRows()}
	return p.ahead
}

// Attach returns the block that goes with one of the leading phase. Its source is not asked for rows.
func (a *Ahead) Attach(leader *Block) *Block {
	a.pass.spin = leader.pass.spin
	b := a.pass.newBlock()
	a.blocks = append(a.blocks, b)
	return b
}

// Carry takes a block through the phase, within the commit of its leader. The caller has set Number and Rows. It
// reports whether the phase goes on.
func (a *Ahead) Carry(leader, b *Block) (goOn bool) {
	began := elapsed()
	defer func() {
		b.clock.enter(sourceStage)
		leader.clock.discount(elapsed() - began)
		if thrown := recover(); thrown != nil && thrown != (halted{}) {
			panic(thrown)
		}
	}()
	b.clock.since = began
	if !a.pass.halted() {
		b.forget()
		b.carry()
	}
	return !a.pass.halted()
}

// catchUp adds what the phase has done ahead to the run, and returns what has ended it, if anything has.
func (p *Phase) catchUp() *Ending {
	if p.ahead == nil {
		return nil
	}
	l, own := p.run.Ledger, p.ahead.pass.ledger
	e := p.ahead.pass.conclude(p.ahead.blocks)
	l.addSteps(p.Number, own.tally(p.Number))
	l.serial += own.serial
	for step := range own.steps {
		l.steps[step].silenced += own.steps[step].silenced
	}
	return e
}

// blank returns a ledger of the same steps, with no count and no budget.
func (l *Ledger) blank() *Ledger {
	blank := newLedger(l.outcome)
	for step := range l.steps {
		blank.steps[step].partitions = make([]int64, len(l.steps[step].partitions))
	}
	return blank
}

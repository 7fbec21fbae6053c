package engine

import "github.com/sluice-etl/sluice/runtime/report"

// Transaction is what a run has written to a database, and nobody can see yet.
type Transaction interface {
	// Verify finds any reason for which Commit would refuse. Every transaction is verified before one is committed.
	Verify() error
	Commit() error
	// Close rolls back what is not committed.
	Close()
}

type enlisted struct {
	Transaction
	step int
}

type lateWrite struct {
	step int
	do   func() error
}

// Enlist hands over a transaction, to be committed before any file is published if the run earns it.
func (p *Publisher) Enlist(step int, t Transaction) {
	p.cleanup(t.Close)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enlisted = append(p.enlisted, enlisted{t, step})
}

// Afterwards registers the writing of a reject sink that must wait until every transaction has ended and every
// file is published.
func (p *Publisher) Afterwards(step int, do func() error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lateWrites = append(p.lateWrites, lateWrite{step, do})
}

func (p *Publisher) commit() {
	p.eachTransaction(Transaction.Verify)
	p.excludeOtherAttempts()
	p.eachTransaction(func(t Transaction) error {
		err := t.Commit()
		if err == nil {
			p.loaded = len(p.loading)
		}
		return err
	})
	for _, t := range p.enlisted {
		t.Close()
	}
	if !p.outcome.healthy() && p.loaded > 0 {
		p.tellVisible(p.outcome.ending.Cause)
	}
}

func (p *Publisher) eachTransaction(do func(Transaction) error) {
	for _, t := range p.enlisted {
		if !p.outcome.healthy() {
			return
		}
		if err := do(t); err != nil {
			p.outcome.End(Failure(p.outcome.causeOf(t.step, err, report.System)))
		}
	}
}

func (p *Publisher) writeLate() {
	if p.outcome.PublishesNothing() {
		return
	}
	for _, e := range p.lateWrites {
		if err := e.do(); err != nil {
			cause := p.outcome.causeOf(e.step, err, report.System)
			if p.outcome.healthy() {
				p.tellVisible(cause)
			}
			p.outcome.End(Failure(cause))
		}
	}
}

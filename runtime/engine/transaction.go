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

type epilogue struct {
	step int
	do   func() error
}

// Enlist hands over a transaction, to be committed before any file is published if the run earns it.
func (r *Run) Enlist(step int, t Transaction) {
	r.Cleanup(t.Close)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enlisted = append(r.enlisted, enlisted{t, step})
}

// Afterwards registers the writing of a reject sink that must wait until every transaction has ended and every
// file is published.
func (r *Run) Afterwards(step int, do func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.epilogues = append(r.epilogues, epilogue{step, do})
}

func (r *Run) commit() {
	r.eachTransaction(Transaction.Verify)
	r.excludeOtherAttempts()
	r.eachTransaction(func(t Transaction) error {
		err := t.Commit()
		if err == nil {
			r.loaded = len(r.loading)
		}
		return err
	})
	for _, t := range r.enlisted {
		t.Close()
	}
	r.holdRejects()
}

func (r *Run) eachTransaction(do func(Transaction) error) {
	for _, t := range r.enlisted {
		if !r.healthy() {
			return
		}
		if err := do(t); err != nil {
			r.end(failure(r.causeOf(t.step, err, report.System)))
		}
	}
}

func (r *Run) conclude() {
	if r.Torn() {
		return
	}
	for _, e := range r.epilogues {
		if err := e.do(); err != nil {
			cause := r.causeOf(e.step, err, report.System)
			if r.healthy() {
				r.tellVisible(cause)
			}
			r.end(failure(cause))
		}
	}
}

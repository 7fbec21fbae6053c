package engine

import (
	"errors"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/report"
)

// Change is the new content of a file, or its removal, which nobody can see yet.
type Change interface {
	// Describe says which file it is. The engine fills in the step.
	Describe() report.File
	// Reversible reports whether Undo can be expected to work, as it cannot in a bucket.
	Reversible() bool
	// Apply makes the change in one move. The last change of a run is never undone, and need not prepare for that.
	// An error that wraps [ErrNeedless] says that there was nothing to do.
	Apply(last bool) error
	// Undo puts back what was there before.
	Undo() error
}

// Bundle is a [Change] to many files, which Describe calls by their folder.
type Bundle interface {
	// Files returns those that it has published and removed.
	Files() (published, removed []report.File)
}

// ErrNeedless is how a [Change] withdraws.
var ErrNeedless = errors.New("the change is not needed")

// Publisher holds what a run is to make visible at its end, and how far it has got. Parts hand it their outputs from
// any goroutine. At the end it commits the transactions, then applies the changes to files, and then writes the
// rejects that go to tables.
type Publisher struct {
	// Exclude comes before any change that must not be made twice. It fails if another process may make the same
	// change. It may be replaced before the first phase.
	Exclude func() error
	// Token is the same in all the attempts at a sharded run, and in no other. It is empty without shards.
	Token string

	outcome *Outcome
	reserve func(step string, destination Destination) error
	written func(key string) bool

	mu     sync.Mutex
	claims map[string]int
	staged
	enlisted []enlisted
	// bypassed lists the steps whose rows are seen as they come.
	bypassed []int
	// loading lists the steps that have begun to commit rows. The commits of the first loaded of them are known to
	// have succeeded.
	loading []int
	loaded  int
	// unrepeatable is set if the run has a file that must not be published twice, and commits if it has a table.
	unrepeatable, commits bool
	// excluded says that other attempts are kept out already.
	excluded bool

	published, removed []report.File
	// committed says that results have become visible, or may have.
	committed bool
}

// staged is the work that waits for the end of the run, apart from transactions.
type staged struct {
	recoveries   []stepWork
	preparations []preparation
	changes      []*change
	lateWrites   []stepWork
	cleanups     []func()
}

func newPublisher(outcome *Outcome, config Config) *Publisher {
	return &Publisher{
		Exclude: func() error { return nil }, outcome: outcome, claims: map[string]int{},
		reserve: config.Reserve, written: config.Written,
	}
}

func (p *Publisher) isRejectSink(step int) bool { return p.outcome.Step(step).RejectSink }

type preparation struct {
	step int
	do   func() (release func(), err error)
}

type change struct {
	Change
	step             int
	removal, applied bool
}

// Stage hands over a step's finished output, to be published if the run earns it.
func (p *Publisher) Stage(step int, output Change) { p.stage(&change{Change: output, step: step}) }

// StageRemoval is Stage for a file that is to go, once all the outputs are published.
func (p *Publisher) StageRemoval(step int, removal Change) {
	p.stage(&change{Change: removal, step: step, removal: true})
}

func (p *Publisher) stage(c *change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changes = append(p.changes, c)
}

// Bypass says that a step has an output which cannot be staged, such as a pipe.
func (p *Publisher) Bypass(step int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bypassed = append(p.bypassed, step)
}

func (p *Publisher) isBypassed(step int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.bypassed, step)
}

// BeforeReading registers, while the run is built, the repair of what a killed run may have left at a step's
// destination. It comes before the first phase, since the destination may be an input too.
func (p *Publisher) BeforeReading(step int, repair func() error) {
	p.recoveries = append(p.recoveries, stepWork{step, repair})
}

// recoverOutputs reports whether the phases are to run.
func (r *Run) recoverOutputs() bool {
	for _, recovery := range r.Publisher.recoveries {
		if err := recovery.do(); err != nil {
			r.End(r.FatalBy(recovery.step, err))
			return false
		}
	}
	return true
}

// BeforePublishing registers a step's last look at its destination. It comes before any table is committed, and
// only if the step's outputs are to be published. It may stage more changes, and hold a lock until they are made.
func (p *Publisher) BeforePublishing(step int, prepare func() (release func(), err error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.preparations = append(p.preparations, preparation{step, prepare})
}

// prepare takes a step's last look, if its outputs are to be published.
func (p *Publisher) prepare(prepared preparation) (release func()) {
	if !p.Publishes(prepared.step) {
		return func() {}
	}
	release, err := prepared.do()
	if err != nil {
		p.outcome.End(fatal(p.outcome.causeOf(prepared.step, err, report.System)))
	}
	return release
}

// Publishes reports whether a step's outputs will be published, if nothing more goes wrong.
func (p *Publisher) Publishes(step int) bool {
	return !p.outcome.PublishesNothing() && (p.outcome.healthy() || p.isRejectSink(step))
}

// NoteCommit records that rows of a step have become visible in a table, or may have. Unless they are rejects, a
// workflow will then not run the pipeline again.
func (p *Publisher) NoteCommit(step int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isRejectSink(step) || slices.Contains(p.loading, step) {
		return
	}
	p.loading, p.committed = append(p.loading, step), true
}

// Unrepeatable says that publishing an output twice would not be the same as once, as for an append.
func (p *Publisher) Unrepeatable() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unrepeatable = true
}

// WillCommit says, while the run is built, that it writes a table.
func (p *Publisher) WillCommit() { p.commits = true }

// Repeatable reports whether two attempts at a run that has been started may both publish.
func (p *Publisher) Repeatable() bool { return !p.unrepeatable && !p.commits }

// excludeOtherAttempts comes before anything is published. A run that has failed needs it too: its rejects may be
// rows that another attempt has just committed.
func (p *Publisher) excludeOtherAttempts() {
	if p.outcome.PublishesNothing() || p.Repeatable() || p.excluded && p.outcome.healthy() {
		return
	}
	if err := p.Exclude(); err != nil {
		p.outcome.End(fatal(p.outcome.causeOf(noStep, err, report.System)))
	}
}

func (p *Publisher) cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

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

type stepWork struct {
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
	p.lateWrites = append(p.lateWrites, stepWork{step, do})
}

func (p *Publisher) commit() (reached Commit) {
	p.eachTransaction(Transaction.Verify)
	p.excludeOtherAttempts()
	p.eachTransaction(func(t Transaction) error {
		reached = MaybeCommitted
		err := t.Commit()
		if err == nil {
			p.loaded = len(p.loading)
		}
		return err
	})
	for _, t := range p.enlisted {
		t.Close()
	}
	if p.outcome.healthy() {
		return Committed
	}
	if p.loaded > 0 {
		p.tellVisible(p.outcome.ending.Cause)
	}
	return reached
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

// Package engine runs compiled pipelines.
//
// A [Run] is a sequence of phases. In a phase, each worker owns one [Block], and repeats three moves:
//
//  1. It fills the block from the phase's source, which numbers blocks from 0 in input order.
//  2. It calls the generated loops. They write only to memory that the worker owns, so they can be run again.
//  3. It takes the block through the judge, one block at a time by number. The judge applies thresholds and
//     aborts. If the run ends inside the block, the loops are replayed up to that row. Then the block's outputs
//     are committed, each through a [Turnstile] of its own.
//
// So nothing after the row that ends a run reaches an output or a count, at any parallelism.
//
// A run is made of these:
//
//   - [Params] holds the values of the parameters.
//   - [Ledger] holds the row counts, and the thresholds and balances that they must meet.
//   - [Publisher] holds the staged outputs, and makes them visible at the end.
//   - [Outcome] holds what has ended the run, and its warnings.
//   - [State] holds what the pipeline remembers from run to run, if anything.
//   - [Feeder] brings each phase its rows. Package shard has the only one but [Direct].
//
// The parts of a pipeline (readers, writers, tables) follow one pattern. A constructor takes the run and the step's
// index, and touches nothing. A method that takes the block returns the worker's own handle on the part, and hooks
// it in with [Block.ReadFrom], [Block.OnReset] and [Block.OnCommit].
package engine

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Run is one run of a pipeline. Its parts find their settings and the services that they share here.
type Run struct {
	Config
	*Outcome
	// Context ends when the run is interrupted. Long work outside the loops checks it.
	Context   context.Context
	Params    *Params
	Ledger    *Ledger
	Publisher *Publisher
	// Pool is the memory that steps may fill with rows before they spill.
	Pool Pool
	// Feeder brings each phase its rows. It may be replaced before the first [Run.Next].
	Feeder Feeder
	// State is nil unless the pipeline has one.
	State State
	// Needless is set if the state shows that an earlier run has done this one's work, so no phase is run.
	Needless bool
	// BlockScale multiplies the bytes that a reader puts in a block. It is 1, so that blocks stay in the processor's
	// cache, unless the constructor of a part that pays a round trip for each block raises it.
	BlockScale int
	// SectionBytes is [Phase.SectionBytes] for the source that is starting.
	SectionBytes int64
	// Phases has each after those that it needs, and order has them as they run.
	Phases, order []*Phase

	program   *Pipeline
	nextPhase int
	started   time.Time
	// mostRows is the RowSetSize that was asked for. A phase may have a lower one.
	mostRows   int
	logRejects bool
	// mayRunAhead is set in a run that performs each phase itself, and whole.
	mayRunAhead bool
	progress    progress
	// shared holds the values of [Shared].
	shared sync.Map

	// In a preflight, unknown names the parameters that have only a stand-in for a value.
	checks   []check
	products []Product
	unknown  map[string]bool
}

// Run runs the pipeline from start to end. A failure is told by the report.
func (p *Pipeline) Run(ctx context.Context, config Config) *report.Run {
	r := p.Start(ctx, config)
	for r.Next() {
	}
	return r.Finish()
}

// Start checks the parameters and builds the run, without touching any input or output.
// The caller then calls [Run.Next] until it returns false, and [Run.Finish].
func (p *Pipeline) Start(ctx context.Context, config Config) (r *Run) {
	config = config.WithDefaults()
	params, err := BindParams(p.Params, p.Zone, config)
	outcome := &Outcome{context: ctx, log: config.Log, pipeline: &p.Pipeline, params: params}
	r = &Run{
		Config: config, Outcome: outcome, Context: ctx, Params: params, Feeder: Direct{}, BlockScale: 1,
		Ledger: newLedger(outcome), Publisher: newPublisher(outcome, config),
		program: p, started: time.Now(), mostRows: config.RowSetSize, logRejects: config.Log.Enabled(logs.RowLevel),
	}
	r.Pool.limit = r.Memory / 4 * 3 // the rest is for blocks in flight and the garbage collector
	defer r.EndOnPanic()
	if err != nil {
		r.Refuse(noStep, err)
		return r
	}
	params.hidePathSecrets(p, r.Log)
	for _, stage := range []func(){r.bindStorage, r.bindLimits, r.build} {
		if r.ending == nil {
			stage()
		}
	}
	return r
}

func (r *Run) build() {
	for number, phase := range r.program.Build(r) {
		phase.run, phase.Number = r, number
		r.Phases = append(r.Phases, &phase)
	}
	r.order = r.orderPhases()
	for _, phase := range r.order {
		r.Ledger.noteSteps(phase)
		r.Ledger.noteVouchers(phase)
	}
}

// Next runs the next phase, and reports whether there was one.
//
// Once the run has failed or stopped, only its rejects are still carried to their sinks.
func (r *Run) Next() (ran bool) {
	if r.nextPhase == len(r.Phases) || r.PublishesNothing() {
		return false
	}
	defer r.EndOnPanic()
	if r.nextPhase == 0 && (!r.openState() || !r.recoverOutputs()) {
		return false
	}
	_, r.mayRunAhead = r.Feeder.(Direct)
	r.nextPhase++
	r.order[r.nextPhase-1].perform()
	if r.nextPhase == len(r.Phases) && r.healthy() {
		r.End(r.Ledger.checkSteps())
	}
	return true
}

// Finish publishes what the run has earned, cleans up, and returns the report.
func (r *Run) Finish() *report.Run {
	r.publish()
	r.Leave()
	return r.report()
}

func (r *Run) publish() {
	p := r.Publisher
	defer p.listChanges()
	defer r.EndOnPanic()
	if r.Context.Err() != nil || r.healthy() && r.nextPhase < len(r.Phases) {
		r.End(fatal(r.interruption()))
	}
	for _, prepared := range p.preparations {
		release := p.prepare(prepared)
		defer release()
	}
	r.stageState()
	commit := p.commit()
	r.holdRejects()
	p.applyChanges()
	if r.State != nil {
		r.State.Settle(commit)
	}
	p.writeLate()
}

// Leave ends a run without publishing anything, and returns what kept it from its work, if anything did.
func (r *Run) Leave() *report.Cause {
	for _, cleanup := range slices.Backward(r.Publisher.cleanups) {
		cleanup()
	}
	if !r.PublishesNothing() {
		return nil
	}
	return r.ending.Cause
}

// Cleanup registers a function for the very end of the run, however it ends. The last registered runs first.
func (r *Run) Cleanup(cleanup func()) { r.Publisher.cleanup(cleanup) }

// InputPaths returns the templates of the paths that the pipeline reads.
func (r *Run) InputPaths() []string { return r.program.InputPaths }

// Shared returns the run's one value of a type, through which the parts of a package know of each other.
func Shared[T any](r *Run) *T {
	value, _ := r.shared.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

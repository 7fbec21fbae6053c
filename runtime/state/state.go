// Package state keeps what a pipeline remembers from run to run, so that each row is loaded once.
//
// A run locks the state before its first phase, and holds it to its end. The new state is the run's one point of no
// return: it is committed in the transaction of the run's tables, and lists the files that are staged by then. Those
// are published next, by this run or, if it is killed, by the one after.
package state

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Store is the place of one state, which it holds as bytes. Nil stands for none.
type Store interface {
	// Bind gives it the keeper that it serves, and touches nothing.
	Bind(*Keeper)
	// String names the place in messages. Address tells it from any other, and is never shown.
	String() string
	Address() string
	// Peek reads the state without the lock, and writes nothing.
	Peek() ([]byte, error)
	// Preflight looks for what would keep a run from saving, and writes nothing.
	Preflight() error
	// Lock takes the lock, or gives [ErrLocked]. A process that is killed does not keep it.
	Lock() (release func(), err error)
	// Load reads the state under the lock.
	Load() ([]byte, error)
	// Save replaces what it has last loaded or saved. If that is no longer there, it gives [ErrOvertaken].
	Save(data []byte) error
	// Join is Save within the transaction of the run's tables. It reports false, and does nothing, if there is none.
	Join(data []byte) (joined bool, err error)
}

// The errors of a store.
var (
	ErrLocked    = errors.New("another run holds the lock")
	ErrOvertaken = storage.Transient(report.Errorf("another run has changed it since this one began; run again"))
)

// noStep stands for the run as a whole.
const noStep = -1

// longestName is the most bytes in the name of a state.
const longestName = 200

// Keeper is the [engine.State] of a run.
type Keeper struct {
	run     *engine.Run
	options spec.State
	name    string
	store   Store
	// trackers has those of the steps that remember, in the order in which they were made.
	trackers []tracker
	given    map[string]spec.GivenState

	unlock  func()
	loading sync.Mutex
	// old is the state as the run has found it, and nil until then. next is the one that the run has staged.
	old, next *document
	promises  *outputs.Promises
	committed bool
	// finished is the run whose publication this one has finished.
	finished string
}

// tracker is the part of a step that remembers.
type tracker interface {
	step() int
	// resume takes what the step remembers, which is nil before its first load.
	resume(old *entry) error
	// assume returns an entry that a test has described.
	assume(spec.GivenState) (*entry, error)
	// advance returns what the step is to remember after the run, or nil if that is what it did before.
	advance() (*entry, error)
	// describe adds what the step has met.
	describe(account *report.StepState, committed bool)
}

// New returns the state of a run. It touches nothing.
func New(run *engine.Run, options spec.State, store Store) *Keeper {
	k := &Keeper{run: run, options: options, name: run.Params.Expand(options.Name), store: store, unlock: func() {}}
	if k.name == "" || len(k.name) > longestName {
		run.Refuse(noStep, fmt.Errorf("the name of the state is %q; give it 1 to %d bytes", k.name, longestName))
	}
	store.Bind(k)
	run.State = k
	run.OnPreflight(noStep, k.preflight, options.Name)
	return k
}

// Name returns what tells the state from the others in its place.
func (k *Keeper) Name() string { return k.name }

// Assume gives the steps a past, by their names, unless the store has one for them.
func (k *Keeper) Assume(given map[string]spec.GivenState) { k.given = given }

// HasLoaded reports whether an earlier run has loaded anything of a step.
func (k *Keeper) HasLoaded(step int) bool {
	old := k.old.Steps[k.run.Step(step).Name]
	return old != nil && (old.Mark != nil || len(old.Recent) > 0 || len(old.Files) > 0)
}

func (k *Keeper) failed(err error) error {
	if err == nil {
		return nil
	}
	return report.Errorf("state %s in %s: %w", report.Safe(k.name), report.Safe(k.store.String()), err)
}

// refuse returns the error for a state that a run cannot go on from.
func (k *Keeper) refuse(format string, args ...any) error {
	return engine.InputErrorf("", 0, "state %s in %s "+format,
		append([]any{report.Safe(k.name), report.Safe(k.store.String())}, args...)...)
}

// Open implements [engine.State].
func (k *Keeper) Open() (proceed bool, err error) {
	if k.options.ReadOnly {
		return true, k.ready()
	}
	old, err := k.take()
	if err != nil {
		return false, err
	}
	unpublished := old.Unpublished
	if err := k.finishPublication(old); err != nil {
		return false, err
	}
	if err := k.resume(old); err != nil {
		return false, err
	}
	switch token := k.run.Publisher.Token; {
	case token != "" && slices.Contains(old.Sharded, token):
		k.run.Logf(logs.Minimal, noStep, "an earlier attempt has committed this run, so this one loads nothing")
		return false, nil
	case unpublished != nil && outputs.WouldReplace(k.run, unpublished.Files):
		if token != "" { // its shards have read rows, which must not pass for loaded
			return false, k.refuse("held files of run %s, which this run would replace; "+
				"they are now published, so take them away and run this phase again", report.Safe(k.finished))
		}
		k.run.Warnf(noStep, "this run would replace the files that it has just published for run %s, "+
			"so it ends here; what is new since then waits for the next", report.Safe(k.finished))
		return false, nil
	}
	return true, nil
}

// take locks the state, and reads it.
func (k *Keeper) take() (*document, error) {
	if err := k.lock(); err != nil {
		return nil, k.failed(err)
	}
	data, err := k.store.Load()
	if err != nil {
		return nil, k.failed(err)
	}
	return k.decode(data)
}

func (k *Keeper) lock() error {
	const firstPause, longestPause = 5 * time.Millisecond, 250 * time.Millisecond
	deadline := time.Now().Add(time.Duration(k.options.LockTimeout) * time.Second)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		release, err := k.store.Lock()
		switch {
		case err == nil:
			k.unlock = sync.OnceFunc(release)
			k.run.Cleanup(k.unlock)
			return nil
		case !errors.Is(err, ErrLocked):
			return err
		case !time.Now().Before(deadline):
			return storage.Transient(report.Errorf("another run has held it for the %d s of lock_timeout, "+
				"and this one has loaded nothing; run again when that one has ended", k.options.LockTimeout))
		case pause == firstPause:
			k.run.Logf(logs.Basic, noStep, "another run holds state %s; waiting up to %d s", k.name, k.options.LockTimeout)
		}
		select {
		case <-k.run.Context.Done():
			return context.Cause(k.run.Context)
		case <-time.After(pause):
		}
	}
}

// ready makes sure that the steps know their past. A process that has not opened the state takes a look at it.
func (k *Keeper) ready() error {
	k.loading.Lock()
	defer k.loading.Unlock()
	if k.old != nil {
		return nil
	}
	old, err := k.peek()
	if err != nil {
		return err
	}
	return k.resume(old)
}

func (k *Keeper) peek() (*document, error) {
	data, err := k.store.Peek()
	if err != nil {
		return nil, k.failed(err)
	}
	return k.decode(data)
}

func (k *Keeper) resume(old *document) (err error) {
	unclaimed := maps.Clone(old.Steps)
	var fresh []string
	for _, t := range k.trackers {
		name := k.run.Step(t.step()).Name
		if given, assumed := k.given[name]; assumed && old.Steps[name] == nil {
			if old.Steps[name], err = t.assume(given); err != nil {
				return err
			}
		}
		if old.Steps[name] == nil {
			fresh = append(fresh, name)
		}
		if err := t.resume(old.Steps[name]); err != nil {
			return err
		}
		delete(unclaimed, name)
	}
	if fresh != nil && len(unclaimed) > 0 {
		other := report.Safe(slices.Min(slices.Collect(maps.Keys(unclaimed))))
		return k.refuse("knows a step %q, which the pipeline lacks, and not %q; if the step was renamed, give it its old "+
			"name, or else forget it with --reset-state=%[3]s", other, report.Safe(fresh[0]))
	}
	for _, name := range fresh {
		k.run.Log.Printf(logs.Basic, name, "state %s in %s has nothing of this step, so all is new", k.name, k.store)
	}
	k.old = old
	return nil
}

// finishPublication publishes the files of a run that was cut off after its commit.
func (k *Keeper) finishPublication(old *document) error {
	earlier := old.Unpublished
	if earlier == nil {
		return nil
	}
	if err := outputs.Keep(k.run, earlier.Files); err != nil {
		return report.Errorf("run %s was cut off after its commit, and its files cannot be published: %w; "+
			"to go on without them, use --drop-unpublished", report.Safe(earlier.RunID), err)
	}
	if err := k.dropPromises(old); err != nil {
		return err
	}
	k.finished = earlier.RunID
	for _, promise := range earlier.Files {
		k.run.Publisher.Adopt(promise.Describe(k.run))
	}
	k.run.Logf(logs.Minimal, noStep, "run %s was cut off after its commit; published its %s",
		earlier.RunID, report.Plural(int64(len(earlier.Files)), "file"))
	return nil
}

func (k *Keeper) dropPromises(d *document) error {
	promises := d.Unpublished.Files
	d.Unpublished = nil
	if err := k.store.Save(d.encode()); err != nil {
		return k.failed(err)
	}
	outputs.Forget(k.run, promises)
	return nil
}

// rememberedShardedRuns is how many of the latest ones a late attempt can still be told of.
const rememberedShardedRuns = 100

// Stage implements [engine.State].
func (k *Keeper) Stage() (err error) {
	if k.options.ReadOnly {
		return nil
	}
	next, changed := &document{Steps: maps.Clone(k.old.Steps), Sharded: k.old.Sharded}, false
	for _, t := range k.trackers {
		advanced, err := t.advance()
		if err != nil {
			return err
		}
		if advanced != nil {
			next.Steps[k.run.Step(t.step()).Name], changed = advanced, true
		}
	}
	if token := k.run.Publisher.Token; token != "" {
		kept := next.Sharded[max(len(next.Sharded)-rememberedShardedRuns+1, 0):]
		next.Sharded, changed = append(slices.Clone(kept), token), true
	}
	if !changed {
		return nil
	}

	if k.promises, err = outputs.MakePromises(k.run, k.owner()); err != nil {
		return err
	}
	if files := k.promises.All; files != nil {
		next.Unpublished = &publication{RunID: k.run.Params.Text("run.id"), Files: files}
	}
	data := next.encode()
	joined, err := k.store.Join(data)
	if err != nil {
		return k.failed(err)
	}
	if !joined {
		k.run.Publisher.Enlist(noStep, saving(func() error { return k.failed(k.store.Save(data)) }))
	}
	k.next = next
	return nil
}

// owner returns the word that stands for the state in the names of files.
func (k *Keeper) owner() string {
	const length = 10
	sum := sha256.Sum256([]byte(k.store.Address() + "\x00" + k.name))
	return base32.StdEncoding.EncodeToString(sum[:])[:length]
}

// saving is the [engine.Transaction] of a state that commits by itself.
type saving func() error

func (saving) Verify() error   { return nil }
func (s saving) Commit() error { return s() }
func (saving) Close()          {}

// Settle implements [engine.State].
func (k *Keeper) Settle(commit engine.Commit) {
	defer k.unlock() // a workflow may try again while it still holds the rejects of this run
	promises := k.promises
	k.promises = nil
	if promises == nil {
		return
	}
	if commit == engine.NotCommitted {
		promises.Withdraw()
		return
	}
	k.committed = commit == engine.Committed
	switch {
	case !k.committed || k.next.Unpublished == nil:
	case !promises.Kept():
		k.run.Warnf(noStep, "the state is committed, so the next run will publish the files that this one could not")
	default:
		k.next.Unpublished = nil
		if err := k.store.Save(k.next.encode()); err != nil {
			k.run.Warnf(noStep, "%v; all is loaded and published, as the next run will find", k.failed(err))
			return
		}
		promises.End()
	}
}

// Describe implements [engine.State]. It returns nil if the state was never read.
func (k *Keeper) Describe() *report.State {
	if k.old == nil {
		return nil
	}
	after := k.old
	if k.committed {
		after = k.next
	}
	account := &report.State{
		Name: k.name, Location: k.run.Log.Mask(k.store.String()), Finished: k.finished, Steps: []report.StepState{},
	}
	for _, t := range k.trackers {
		name, zone := k.run.Step(t.step()).Name, k.run.Params.Zone
		step := report.StepState{
			Step: name, Before: k.old.Steps[name].progress(zone), After: after.Steps[name].progress(zone),
		}
		t.describe(&step, k.committed)
		account.Steps = append(account.Steps, step)
	}
	return account
}

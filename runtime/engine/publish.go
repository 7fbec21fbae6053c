package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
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

// ErrNeedless is how a [Change] withdraws.
var ErrNeedless = errors.New("the change is not needed")

// publication holds what a run is to make visible at its end, and how far it has got.
type publication struct {
	preparations []preparation
	changes      []*change
	// loading lists the steps that have begun to commit rows. The commits of the first loaded of them are known to
	// have succeeded.
	loading []int
	loaded  int
	// unrepeatable is set if the run has a file that must not be published twice, and commits if it has a table.
	unrepeatable, commits bool

	published, removed []report.File
	committed          bool
}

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
func (r *Run) Stage(step int, output Change) { r.stage(&change{Change: output, step: step}) }

// StageRemoval is Stage for a file that is to go, once all the outputs are published.
func (r *Run) StageRemoval(step int, removal Change) {
	r.stage(&change{Change: removal, step: step, removal: true})
}

func (r *Run) stage(c *change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes = append(r.changes, c)
}

// BeforePublishing registers a step's last look at its destination. It comes before any table is committed, and
// only if the step's outputs are to be published. It may stage more changes, and hold a lock until they are made.
func (r *Run) BeforePublishing(step int, prepare func() (release func(), err error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.preparations = append(r.preparations, preparation{step, prepare})
}

// Publishes reports whether a step's outputs will be published, if nothing more goes wrong.
func (r *Run) Publishes(step int) bool { return !r.Torn() && (r.healthy() || r.steps[step].RejectSink) }

// NoteCommit records that rows of a step have become visible in a table, or may have. Unless they are rejects, a
// workflow will then not run the pipeline again.
func (r *Run) NoteCommit(step int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.steps[step].RejectSink || slices.Contains(r.loading, step) {
		return
	}
	r.loading, r.committed = append(r.loading, step), true
}

// Unrepeatable says that publishing an output twice would not be the same as once, as for an append.
func (r *Run) Unrepeatable() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unrepeatable = true
}

// WillCommit says, while the run is built, that it writes a table.
func (r *Run) WillCommit() { r.commits = true }

// Repeatable reports whether two attempts at a run that has been started may both publish.
func (r *Run) Repeatable() bool { return !r.unrepeatable && !r.commits }

// MayCommit comes before any change that must not be made twice. In a sharded run, it fails in every attempt at the
// last phase but the first that asks.
func (r *Run) MayCommit() error {
	if r.sharing.work == nil {
		return nil
	}
	return r.sharing.work.Claim()
}

// excludeOtherAttempts comes before anything is published. A run that has failed needs it too: its rejects may be
// rows that another attempt has just committed.
func (r *Run) excludeOtherAttempts() {
	if r.Torn() || r.Repeatable() {
		return
	}
	if err := r.MayCommit(); err != nil {
		r.end(tornBy(r.causeOf(noStep, err, report.System)))
	}
}

// Cleanup registers a function for the very end of the run, however it ends. The last registered runs first.
func (r *Run) Cleanup(cleanup func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, cleanup)
}

// Finish publishes what the run has earned, cleans up, and returns the report.
func (r *Run) Finish() *report.Run {
	r.publish()
	r.Leave()
	return r.report()
}

func (r *Run) publish() {
	defer r.listChanges()
	defer r.recoverPanic()
	if r.Context.Err() != nil || r.healthy() && r.nextPhase < len(r.phases) {
		r.end(tornBy(r.interruption()))
	}
	for _, p := range r.preparations {
		if !r.Publishes(p.step) {
			continue
		}
		release, err := p.do()
		defer release()
		if err != nil {
			r.end(tornBy(r.causeOf(p.step, err, report.System)))
		}
	}
	r.commit()
	if !r.healthy() && r.loaded > 0 {
		r.tellVisible(r.ending.cause)
	}
	r.applyChanges()
	r.conclude()
}

// applyChanges makes all the changes that the run has earned or, as far as that is possible, none.
func (r *Run) applyChanges() {
	earned := slices.DeleteFunc(slices.Clone(r.changes), func(c *change) bool { return !r.Publishes(c.step) })
	// Removals wait for the new files. What cannot be undone waits for what can, and results wait for rejects.
	slices.SortStableFunc(earned, func(a, b *change) int {
		return cmp.Or(
			trueLast(a.removal, b.removal),
			trueLast(!a.Reversible(), !b.Reversible()),
			trueLast(!r.steps[a.step].RejectSink, !r.steps[b.step].RejectSink))
	})
	for i, c := range earned {
		err := c.Apply(i == len(earned)-1)
		c.applied = err == nil
		if err != nil && !errors.Is(err, ErrNeedless) {
			r.failToApply(c, err, earned[:i])
			return
		}
	}
}

func trueLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (r *Run) failToApply(failed *change, err error, earlier []*change) {
	cause := r.causeOf(failed.step, err, report.System)
	unsure := errors.Is(err, storage.ErrUnsure)
	if unsure && cause.Kind == report.Interrupted { // its message names no output
		cause.Message += "; " + r.Log.Mask(err.Error())
	}
	r.committed = r.committed || unsure && !r.steps[failed.step].RejectSink

	// Results that cannot be taken back keep their rejects.
	keepRejects := r.committed || slices.ContainsFunc(earlier, func(c *change) bool {
		return c.applied && !c.Reversible() && !r.steps[c.step].RejectSink
	})
	for _, c := range slices.Backward(earlier) {
		if !c.applied || !c.Reversible() || keepRejects && r.steps[c.step].RejectSink {
			continue
		}
		if err := c.Undo(); err != nil {
			r.Warnf(c.step, "cannot put back %s: %v", c.Describe().Path, err)
			continue
		}
		c.applied = false
	}

	r.tellVisible(cause)
	r.end(tornBy(cause))
}

// tellVisible adds to a cause what the run can no longer take back.
func (r *Run) tellVisible(cause *report.Cause) {
	message := r.describeVisible(func(c *change) string { return c.Describe().Path })
	public := r.describeVisible(func(c *change) string { return cmp.Or(r.wording(c.step), c.Describe().Path) })
	if message != "" {
		cause.Message += "; " + message
		cause.Public = cmp.Or(cause.Public, cause.Kind.Words()) + "; " + public
	}
}

func (r *Run) describeVisible(name func(*change) string) string {
	var published, removed, lists []string
	for _, step := range r.loading[:r.loaded] {
		published = append(published, fmt.Sprintf("the table of %q", r.steps[step].Name))
	}
	for _, c := range r.changes {
		if c.applied && c.removal {
			removed = append(removed, name(c))
		} else if c.applied {
			published = append(published, name(c))
		}
	}
	if published != nil {
		lists = append(lists, "already published: "+report.Some(slices.Compact(published)))
	}
	if removed != nil {
		lists = append(lists, "already removed: "+report.Some(slices.Compact(removed)))
	}
	if lists == nil && !r.committed {
		return "every file is as it was"
	}
	return r.Log.Mask(strings.Join(lists, "; "))
}

// listChanges notes for the report what has become visible, rejects first.
func (r *Run) listChanges() {
	slices.SortStableFunc(r.changes, func(a, b *change) int {
		return trueLast(!r.steps[a.step].RejectSink, !r.steps[b.step].RejectSink)
	})
	for _, c := range r.changes {
		if !c.applied {
			continue
		}
		file := c.Describe()
		file.Step, file.Rejects, file.Pattern = r.steps[c.step].Name, r.steps[c.step].RejectSink, r.wording(c.step)
		if masked := r.Log.Mask(file.Path); masked != file.Path {
			file.Path, file.Unmasked = masked, file.Path
		}
		r.committed = r.committed || !file.Rejects
		if c.removal {
			r.removed = append(r.removed, file)
			r.Logf(logs.Basic, c.step, "removed the stale file %s", file.Path)
		} else {
			r.published = append(r.published, file)
			r.Logf(logs.Detailed, c.step, "published %s", file.Path)
		}
	}
}

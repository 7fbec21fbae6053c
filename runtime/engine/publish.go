package engine

import (
	"errors"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Artifact is a finished output that nobody can see yet.
type Artifact interface {
	// Publish makes it visible in one move, and describes it. The engine fills in the step.
	Publish() (report.File, error)
}

type staged struct {
	Artifact
	step int
}

// Stage hands over a step's finished output, to be published if the run earns it.
func (r *Run) Stage(step int, artifact Artifact) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.staged = append(r.staged, staged{artifact, step})
}

// NoteCommit records that rows of a step have become visible, or may have. Unless they are rejects, a workflow
// will then not run the pipeline again.
func (r *Run) NoteCommit(step int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.committed = r.committed || !r.steps[step].RejectSink
}

// Unrepeatable says that publishing a staged output twice would not be the same as once, as for an append.
func (r *Run) Unrepeatable() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unrepeatable = true
}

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
	if r.Torn() || len(r.enlisted)+len(r.epilogues) == 0 && !r.unrepeatable {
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
	defer r.recoverPanic()
	if r.Context.Err() != nil || r.healthy() && r.nextPhase < len(r.phases) {
		r.end(tornBy(r.interruption()))
	}
	r.commit()
	// Rejects go first: if a rename fails, the results are then still the old ones.
	for _, rejects := range []bool{true, false} {
		for _, s := range r.staged {
			if r.steps[s.step].RejectSink != rejects || !rejects && !r.healthy() || r.Torn() {
				continue
			}
			file, err := s.Publish()
			if err != nil {
				r.failToPublish(s.step, err)
				return
			}
			r.NoteCommit(s.step)
			file.Step, file.Rejects = r.steps[s.step].Name, rejects
			if masked := r.Log.Mask(file.Path); masked != file.Path {
				file.Path, file.Unmasked = masked, file.Path
			}
			r.published = append(r.published, file)
			r.Logf(logs.Detailed, s.step, "published %s", file.Path)
		}
	}
	r.conclude()
}

func (r *Run) failToPublish(step int, err error) {
	cause := r.causeOf(step, err, report.System)
	if errors.Is(err, storage.ErrUnsure) {
		r.NoteCommit(step)
		if cause.Kind == report.Interrupted { // its message names no output
			cause.Message += "; " + r.Log.Mask(err.Error())
		}
	}
	r.end(tornBy(cause))
}

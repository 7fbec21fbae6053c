package engine

import (
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Pipeline is a compiled pipeline. It holds no state, and may be run any number of times.
type Pipeline struct {
	spec.Pipeline
	// Zone is the definition's time zone; nil is UTC.
	Zone *value.Zone
	// Storage opens the store of remote paths; nil if the binary links none.
	Storage func(Config) (storage.Store, error)
	// Paths holds the template of each path of a reader or a writer, and InputPaths those of the readers.
	Paths, InputPaths []string
	// Build makes the parts of one run, and returns its phases in the order in which they run.
	Build func(*Run) []Phase
}

// Phase carries the rows of one source to the steps that must see all their input, or to sinks.
type Phase struct {
	// Step is the step whose rows the source gives.
	Step   int
	Source Source
	// Loops lists the steps that are fused in each of the generated loops.
	Loops [][]int
	// Targets take the phase's rows. Those that only rejected rows reach are in RejectTargets instead, and are
	// finished even when the run has failed.
	Targets, RejectTargets []Output
	// Tables lists the phases that build what this one looks rows up in.
	Tables []int
	// OnlyRejects marks a phase that reads rejected rows only. It still runs after a failure, provided that its
	// Tables came to their end.
	OnlyRejects bool
	// Balances must hold once the source has given its last row.
	Balances []spec.Balance
	// Serial marks a phase whose loops carry state from row to row. It has one worker, and no row can fail in it.
	Serial bool
	// Round is the scan of a sharded run in which shards do the work, from 1, or 0 if they do not. Whole gives all
	// of it to the first shard.
	Round int
	Whole bool
	// Worker attaches the phase's parts to a block, and returns the loops over it.
	Worker func(*Block) (loops func())

	// Number is the phase's place in its run, from 0. The engine sets it.
	Number int
	run    *Run
	// blocks counts those of all passes so far, since the turnstiles of the targets count on from pass to pass.
	blocks int64
	// completed says that the targets have all their rows.
	completed bool
}

// Output is a target, and the step that it serves.
type Output struct {
	Step   int
	Target Target
	// Rows holds the counter of the rows that the target is given.
	Rows []int
	// Feeds lists the phases that read the target, or look rows up in it.
	Feeds []int
}

// Source is where a phase's blocks come from.
type Source interface {
	// Start prepares for reading. Its error means that the input is missing or cannot be understood.
	Start() error
	// Stop frees what the source holds. It follows a successful Start, once no worker is left.
	Stop()
}

// Concluder is a [Source] that warns of what it has missed in its whole input.
type Concluder interface {
	// Conclude follows the last row.
	Conclude()
}

// Target is where a phase's rows go.
type Target interface {
	// Open comes before the phase's first block.
	Open() error
	// Finish comes after its last. A target that is not finished cleans up through [Run.Cleanup].
	Finish() error
}

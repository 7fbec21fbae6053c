// Package exchange holds what passes between the processes of a sharded run: slices of the input, the records that
// shards leave for each other, and the counts that go with them.
package exchange

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Work is what earlier phases of a sharded run have left. Its phase numbers are the engine's, and a phase's targets
// are numbered with the reject targets last.
type Work interface {
	Shards() int
	// Files returns the fixed input of a phase. It reports false if none could be fixed, as for a pipe.
	Files(phase int) ([]storage.Object, bool)
	// Mark returns what a shard measured of the piece that its slice ends in.
	Mark(phase, slice int) Mark
	// Tally returns nil for a slice that no shard has worked on.
	Tally(phase, slice int) *Tally
	// Inbox returns what a target shipped from a slice, in all its lanes.
	Inbox(phase, target, slice int) Inbox
	// Merged returns the groups that each shard has completed for a target, or nil.
	Merged(phase, target int) []Inbox
	// Claim makes this process the only one that may ever commit for the run.
	Claim() error
}

// End is the offset of a piece that goes on to the end of its file.
const End = math.MaxInt64

// Piece is the records of a file that start from one offset up to another. The first is on Line.
type Piece struct {
	storage.Object
	From, To, Line int64
}

// Whole returns the piece that is all of a file.
func Whole(file storage.Object) Piece { return Piece{Object: file, To: End, Line: 1} }

// Mark says where the records lie in a range of a file.
type Mark struct {
	// Start is the offset of the range's first record. It is a guess, unless the range starts at a known record.
	Start int64 `json:"start"`
	// Next is the offset of the first record after the range, or End if the file cannot be cut there.
	Next int64 `json:"next"`
	// Lines counts the line ends from Start to Next.
	Lines int64 `json:"lines"`
}

// NoGuess is the Start of a range in which no record could be made out.
const NoGuess = -1

// Tally is a shard's account of one slice.
type Tally struct {
	// Clean says that the shard came to the end of the slice. Nothing else, but Failure, holds without it.
	Clean   bool          `json:"clean"`
	Failure *report.Cause `json:"failure,omitempty"`

	Counts []int64     `json:"counts,omitempty"`
	Steps  []StepTally `json:"steps,omitempty"`
	Bases  []BaseTally `json:"bases,omitempty"`
	// Findings is what the source has noted of the slice.
	Findings []string       `json:"findings,omitempty"`
	Stages   []report.Stage `json:"stages,omitempty"`
	Spilled  int64          `json:"spilled,omitempty"`

	Witnesses []Witness `json:"witnesses,omitempty"`
}

// Witness is the first value to show a convention, in the column or conversion that has a slot.
type Witness struct {
	Slot       int              `json:"slot"`
	Field      string           `json:"field"`
	Convention value.Convention `json:"convention"`
	File       string           `json:"file"`
	Line       int64            `json:"line"`
}

// StepTally holds the counts that the engine keeps for a step.
type StepTally struct {
	Rejected int64         `json:"rejected,omitempty"`
	Skipped  int64         `json:"skipped,omitempty"`
	Lanes    []int64       `json:"lanes,omitempty"`
	Errors   []report.Code `json:"errors,omitempty"`
}

// BaseTally holds enough of a slice's rejects to tell whether a threshold might trip in it, whatever came before.
type BaseTally struct {
	Rejected int64 `json:"rejected"`
	Seen     int64 `json:"seen"`
	// Early counts the rejects that came before the slice's own row min_rows.
	Early int64 `json:"early"`
	// Peak is the most by which the slice, taken alone, was over max_percent at any later reject. It may be negative.
	Peak int64 `json:"peak"`
	// Failed holds the positions of the rejected rows, 64 to a word, if a later phase can reject them again.
	Failed map[int64]uint64 `json:"failed,omitempty"`
}

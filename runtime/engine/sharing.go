package engine

import (
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Slicer is a [Source] that can read a slice of its files. It may be started again after Stop, for another slice.
type Slicer interface {
	// Files lists the whole input.
	Files() ([]storage.Object, error)
	// Measure is an [exchange.Measure].
	Measure(piece exchange.Piece, exact bool) (exchange.Mark, error)
}

// Surveyor is a [Source] that warns of what it has missed in its whole input.
type Surveyor interface {
	// Findings returns what it has met so far, and Learn adds what another process has.
	Findings() []string
	Learn(findings []string)
	// Conclude follows the last row of the input.
	Conclude()
}

// Shipper is a [Target] whose rows can be made in one process and used in another.
type Shipper interface {
	// Ship stands in for Open, and the function that it returns for Finish. The rows then go to an outbox.
	Ship(out *exchange.Outbox) (finish func() error)
	// Receive adds shipped rows to an open target, after those that it has.
	Receive(in exchange.Inbox) error
}

// Merger is a [Shipper] that spreads its rows over the lanes by key, so that each shard can complete some groups.
type Merger interface {
	Shipper
	// ShipGroups stands in for Finish, and frees the target.
	ShipGroups(out *exchange.Outbox) error
	// Adopt adds the groups that one shard has completed to an open target, which takes nothing else.
	Adopt(in exchange.Inbox) error
}

// sharing is the state of a run that is one process of a sharded run.
type sharing struct {
	work exchange.Work
	// partial is set in a shard, which publishes nothing.
	partial bool
	// pieces, if sliced is set, is what the source is to read.
	pieces []exchange.Piece
	sliced bool
}

// Join makes a run that has just been started one process of a sharded run. [Run.Next] then takes over the work
// that shards have done, and does the rest itself.
func (r *Run) Join(work exchange.Work) { r.sharing.work = work }

// Pieces returns what a [Slicer] that starts is to read, or false for its whole input.
func (r *Run) Pieces() ([]exchange.Piece, bool) { return r.sharing.pieces, r.sharing.sliced }

// Leave ends a run without publishing anything, and returns what kept it from its work, if anything did.
func (r *Run) Leave() *report.Cause {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	if !r.Torn() {
		return nil
	}
	return r.ending.cause
}

// FixInputs lists the files of the phases that shards work on. It leaves out an input that cannot be listed or read
// twice: the last phase then reads it, or says why it cannot.
func (r *Run) FixInputs() map[int][]storage.Object {
	fixed := map[int][]storage.Object{}
	for number, phase := range r.phases {
		slicer, reads := phase.Source.(Slicer)
		if !reads || phase.Round == 0 || r.ending != nil {
			continue
		}
		files, err := slicer.Files()
		switch {
		case err != nil:
			if e := r.endingBy(phase.Step, err, report.BadInput); e.torn {
				r.end(e)
			} else {
				r.Logf(logs.Minimal, phase.Step, "WARNING: %s; that input is left to the last phase alone", e.cause.Message)
			}
		case !slices.ContainsFunc(files, func(f storage.Object) bool { return f.Version == "" }):
			fixed[number] = files
		}
	}
	return fixed
}

// Split measures a shard's slice of each fixed input, so that the later shards can find where theirs start.
func (r *Run) Split(shard int) map[int]exchange.Mark {
	defer r.recoverPanic()
	work, marks := r.sharing.work, map[int]exchange.Mark{}
	for number, phase := range r.phases {
		files, fixed := work.Files(number)
		if !fixed || phase.Whole || r.ending != nil {
			continue
		}
		mark, err := exchange.MarkSlice(files, shard, work.Shards(), phase.Source.(Slicer).Measure)
		if marks[number] = mark; err != nil {
			r.end(r.endingBy(phase.Step, err, report.System))
		}
	}
	return marks
}

// slicesOf returns the number of slices of a phase, or 0 if shards leave it alone.
func (r *Run) slicesOf(number int) int {
	phase, work := &r.phases[number], r.sharing.work
	if work == nil || phase.Round == 0 {
		return 0
	}
	if _, reads := phase.Source.(Slicer); reads {
		if _, fixed := work.Files(number); !fixed {
			return 0
		}
	}
	if phase.Whole {
		return 1
	}
	return work.Shards()
}

// mostBlocks is the room that a position has for the number of a block. The slices of a phase share it.
const mostBlocks = 1 << 31

// pass is one run of the workers over a source.
type pass struct {
	// first is the number of the first block, since the turnstiles of the targets count on from earlier passes.
	first int64
	// The positions of the rows start at those of the block base, and have room for so many blocks.
	base, room int64
}

func passOver(slice, slices int) pass {
	room := int64(mostBlocks / slices)
	return pass{base: int64(slice) * room, room: room}
}

func (p pass) overflow() error {
	return fmt.Errorf("the input, or one shard's slice of it, takes more than %d blocks; raise --row-set-size", p.room)
}

// workOnSlice reads one slice of a phase's input into targets that are open.
func (r *Run) workOnSlice(number, slice int, p *pass) *ending {
	phase, work := &r.phases[number], r.sharing.work
	if files, fixed := work.Files(number); fixed {
		marks := func(slice int) exchange.Mark { return work.Mark(number, slice) }
		pieces, err := exchange.Pieces(files, slice, r.slicesOf(number), marks, phase.Source.(Slicer).Measure)
		if err != nil {
			return r.endingBy(phase.Step, err, report.System)
		}
		r.sharing.pieces, r.sharing.sliced = pieces, true
		defer func() { r.sharing.pieces, r.sharing.sliced = nil, false }()
	}
	if e := r.startSource(number, slice == 0 && !r.sharing.partial); e != nil {
		return e
	}
	defer phase.Source.Stop()
	return r.work(number, p)
}

// outputs returns all the targets of a phase, in the order in which the work folder numbers them.
func (p *Phase) outputs() []Output { return slices.Concat(p.Targets, p.RejectTargets) }

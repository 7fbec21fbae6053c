// Package exchange declares what a sharded run asks of sources and targets, and holds what passes between its
// processes: slices of the input, and the records that shards leave for each other.
package exchange

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Slicer is an [engine.Source] that can read a slice of its files. It may be started again after Stop, for another.
type Slicer interface {
	// Files lists the whole input.
	Files() ([]storage.Object, error)
	// OnlyNew reports whether that leaves out the files that earlier runs have loaded.
	OnlyNew() bool
	// Load says, in the last round, that the run loads these of them.
	Load(files []storage.Object) error
	// Measure is a [Measure].
	Measure(piece Piece, exact bool) (Mark, error)
	// Assign says what the source is to read when it next starts.
	Assign(pieces []Piece)
}

// Surveyor is an [engine.Concluder] whose conclusion needs what every process has seen.
type Surveyor interface {
	// Findings returns what it has met so far, and Learn adds what another process has.
	Findings() []string
	Learn(findings []string)
}

// Shipper is an [engine.Target] whose rows can be made in one process and used in another.
type Shipper interface {
	// Ship stands in for Open, and the function that it returns for Finish. The rows then go to an outbox.
	Ship(out *Outbox) (finish func() error)
	// Receive adds shipped rows to an open target, after those that it has.
	Receive(in Inbox) error
}

// Stager is a [Shipper] that writes its rows to files at their destination, and ships only the names.
type Stager interface {
	// Inherit makes the last process the owner of the files of one slice, whether or not it goes on to receive them.
	Inherit(in Inbox) error
}

// Merger is a [Shipper] whose rows are spread over the shards by key, so that each can complete some groups. The key
// of each record that it ships starts with [PositionBytes], which have no say in where the record goes.
type Merger interface {
	Shipper
	// ShipGroups stands in for Finish, and frees the target.
	ShipGroups(out *Outbox) error
	// Adopt adds the groups that one shard has completed to an open target, which takes nothing else.
	Adopt(in Inbox) error
}

// PositionBytes is the size of a row's position in a key.
const PositionBytes = 8

// Port is the part of a [Shipper] that decides where a block's rows go: to the target itself, or in a shard to an
// outbox. Its zero value is for the target itself.
type Port struct {
	outbox    *Outbox
	turnstile engine.Turnstile
}

// Ship implements [Shipper].
func (p *Port) Ship(out *Outbox) (finish func() error) {
	p.outbox = out
	return func() error { return nil }
}

// Records calls add for each record of a block, and stops at an error.
type Records = func(add func(key, value []byte) error) error

// OnCommit registers a worker's commit. That is keep, unless the target ships. Then encode does what it can beside the
// other workers, and the records that it returns are shipped in the order of the blocks.
func (p *Port) OnCommit(b *engine.Block, step int, keep func() error, encode func() Records) {
	if p.outbox == nil {
		b.OnCommit(step, keep)
		return
	}
	b.OnCommit(step, func() error {
		records := encode()
		b.Enter(&p.turnstile)
		if err := records(p.outbox.Add); err != nil {
			return err // the turnstile stays shut, and the error ends the phase
		}
		b.Leave(&p.turnstile)
		return nil
	})
}

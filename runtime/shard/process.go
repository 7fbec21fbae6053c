package shard

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Work is what the earlier rounds of a sharded run have left. A phase's targets go by their place in
// [engine.Phase.Outputs].
type Work interface {
	Shards() int
	// Files returns the fixed input of a phase. It reports false if none could be fixed, as for a pipe.
	Files(phase int) ([]storage.Object, bool)
	// Mark returns what a shard measured of the piece that its slice ends in.
	Mark(phase, slice int) exchange.Mark
	// Scanned returns nil for a slice that no shard has worked on.
	Scanned(phase, slice int) *Scanned
	// Inbox returns what a target shipped from a slice, for all its receivers.
	Inbox(phase, target, slice int) exchange.Inbox
	// Merged returns the groups that each shard has completed for a target, or nil.
	Merged(phase, target int) []exchange.Inbox
	// Claim makes this process the only one that may ever commit for the run.
	Claim() error
}

// Scanned is a shard's account of one slice.
type Scanned struct {
	// Tally is set if the shard came to the end of the slice. If not, Failure may say why.
	Tally   *engine.Tally `json:"tally,omitempty"`
	Failure *report.Cause `json:"failure,omitempty"`
	// Findings is what an [exchange.Surveyor] has noted of the slice.
	Findings []string `json:"findings,omitempty"`
}

// Process is a run that is one process of a sharded run. A shard calls one of Split, Scan and Merge. The last process
// just carries on with the run, to which Process is the [engine.Feeder].
type Process struct {
	run  *engine.Run
	work Work
}

// Join makes a run that has just been started one process of a sharded run.
func Join(run *engine.Run, work Work) *Process {
	p := &Process{run, work}
	run.Feeder, run.Retried, run.Publisher.Exclude = p, true, work.Claim
	return p
}

// FixInputs lists the files of the phases that shards work on. It leaves out an input that cannot be listed or read
// twice: the last process then reads it, or says why it cannot.
func FixInputs(run *engine.Run) map[int][]storage.Object {
	fixed := map[int][]storage.Object{}
	for _, phase := range run.Phases {
		slicer, reads := phase.Source.(exchange.Slicer)
		if !reads || phase.Round == 0 || run.Ending() != nil {
			continue
		}
		files, err := slicer.Files()
		if err == nil {
			if !slices.ContainsFunc(files, func(f storage.Object) bool { return f.Version == "" }) {
				fixed[phase.Number] = files
			}
		} else if e := run.EndingBy(phase.Step, err, report.BadInput); e.Cause.Kind != report.BadInput {
			run.End(e)
		} else {
			run.Logf(logs.Minimal, phase.Step, "WARNING: %s; that input is left to the last phase alone",
				e.Cause.Message)
		}
	}
	return fixed
}

// Split measures a shard's slice of each fixed input, so that the later shards can find where theirs start.
func (p *Process) Split(shard int) map[int]exchange.Mark {
	defer p.run.EndOnPanic()
	marks := map[int]exchange.Mark{}
	for _, phase := range p.run.Phases {
		files, fixed := p.work.Files(phase.Number)
		if !fixed || phase.Whole || p.run.Ending() != nil {
			continue
		}
		input := exchange.NewSlices(files, p.work.Shards(), phase.SectionBytes())
		mark, err := input.Mark(shard, phase.Source.(exchange.Slicer).Measure)
		if err != nil {
			p.run.End(p.run.EndingBy(phase.Step, err, report.System))
		}
		marks[phase.Number] = mark
	}
	return marks
}

// slicesOf returns the number of slices of a phase, or 0 if shards leave it alone.
func (p *Process) slicesOf(phase *engine.Phase) int {
	_, reads := phase.Source.(exchange.Slicer)
	_, fixed := p.work.Files(phase.Number)
	switch {
	case phase.Round == 0, reads && !fixed:
		return 0
	case phase.Whole:
		return 1
	case !reads: // whatever its description says, each shard would read all of it
		return 0
	}
	return p.work.Shards()
}

// tallies returns those of a phase's slices in a range, but stops at the first whose end no shard has come to.
func (p *Process) tallies(phase *engine.Phase, from, to int) (tallies []*engine.Tally) {
	for slice := from; slice < to; slice++ {
		scanned := p.work.Scanned(phase.Number, slice)
		if scanned == nil || scanned.Tally == nil {
			break
		}
		tallies = append(tallies, scanned.Tally)
	}
	return tallies
}

// allScanned reports whether shards have come to the end of every slice of a phase.
func (p *Process) allScanned(phase *engine.Phase) bool {
	count := p.slicesOf(phase)
	return count > 0 && len(p.tallies(phase, 0, count)) == count
}

// read reads one slice of a phase's input into targets that are open. First is that of [engine.Phase.StartSource].
func (p *Process) read(phase *engine.Phase, slice int, first bool) *engine.Ending {
	count := max(p.slicesOf(phase), 1)
	if files, fixed := p.work.Files(phase.Number); fixed {
		slicer := phase.Source.(exchange.Slicer)
		marks := func(slice int) exchange.Mark { return p.work.Mark(phase.Number, slice) }
		pieces, err := exchange.NewSlices(files, count, phase.SectionBytes()).Pieces(slice, marks, slicer.Measure)
		if err != nil {
			return p.run.EndingBy(phase.Step, err, report.System)
		}
		slicer.Assign(pieces)
	}
	if e := phase.StartSource(first); e != nil {
		return e
	}
	defer phase.Source.Stop()
	return phase.Work(slice, count)
}

// receive gives the wanted targets of a phase what was shipped from one slice.
func (p *Process) receive(phase *engine.Phase, slice int, wanted []bool) *engine.Ending {
	for i, output := range phase.Outputs() {
		if !wanted[i] {
			continue
		}
		err := cmp.Or(p.run.Context.Err(), output.Target.(exchange.Shipper).Receive(p.inbox(phase, i, slice)))
		if err != nil {
			return p.run.FatalBy(output.Step, err)
		}
	}
	return nil
}

func (p *Process) inbox(phase *engine.Phase, target, slice int) exchange.Inbox {
	in := p.work.Inbox(phase.Number, target, slice)
	in.First = engine.FirstPosition(slice, p.slicesOf(phase))
	return in
}

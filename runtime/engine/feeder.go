package engine

// A Feeder brings the rows of a phase to its targets. A single run has [Direct]. The last process of a sharded run has
// one that takes over the rows that the shards have made.
type Feeder interface {
	// Start comes before the targets are opened. Unless it ends the run, Stop follows at the end of the phase.
	Start(*Phase) *Ending
	// Feed fills the open targets, and returns what has ended the run, if anything has.
	Feed(*Phase) *Ending
	Stop(*Phase)
}

// Direct is the [Feeder] that reads the whole of a phase's own source.
type Direct struct{}

// Start implements [Feeder].
func (Direct) Start(p *Phase) *Ending { return p.StartSource(true) }

// Feed implements [Feeder].
func (Direct) Feed(p *Phase) *Ending { return p.Work(0, 1) }

// Stop implements [Feeder].
func (Direct) Stop(p *Phase) { p.Source.Stop() }

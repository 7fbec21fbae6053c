package plan

import (
	"path"
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Spread says how a phase runs when the run has shards. In its zero value, the last phase of the run does the work.
type Spread struct {
	// Round is the scan in which shards do the work, from 1.
	Round int
	// Whole gives the work to one shard, for a table that the others need.
	Whole bool
	// Repeated marks a phase that each shard also runs for itself, to have a table that it makes.
	Repeated bool
	// Obstacle is the step that keeps the rows of a file from being shared out, and Reason says how.
	Obstacle int
	Reason   string
}

// The runtime packages whose readers can read a slice of their input, and whose targets can travel between shards.
var (
	sliceable = []string{"csv", "json", "parquet", "xlsx"}
	shippable = []string{"csv", "json", "parquet", "sorter", "join"}
)

func (p *Part) madeBy(packages ...string) bool {
	return slices.Contains(packages, path.Base(p.Make.Package))
}

// Shard decides how each phase runs in shards. The phases must be in the order in which they run.
func (p *Pipeline) Shard() {
	// ready is the round after which a shard can have a phase's results, for the phases whose results it can have.
	ready := map[*Phase]int{}
	for _, phase := range p.Phases {
		round, portable := p.roundOf(phase, ready)
		if !portable {
			continue
		}
		// Rows that are written in the definition, or that stem from other phases, are the same wherever they are made.
		if scan, reads := phase.Source.(*Scan); reads && !scan.Part.madeBy("inline") {
			round++
			if phase.divisible() {
				phase.Spread.Round = round
			}
		}
		ready[phase] = round
	}

	wanted := map[*Phase]bool{}
	for _, phase := range slices.Backward(p.Phases) {
		spread := &phase.Spread
		if spread.Round == 0 && !wanted[phase] {
			continue
		}
		if scan, reads := phase.Source.(*Scan); reads && !scan.Part.madeBy("inline") && spread.Round == 0 {
			spread.Round, spread.Whole = ready[phase], true
		}
		spread.Repeated = spread.Round == 0
		for _, needed := range phase.Needs {
			wanted[needed] = true
		}
		p.Sharding.Scans = max(p.Sharding.Scans, spread.Round)
		p.Sharding.Merge = p.Sharding.Merge || phase.Merges()
	}
}

// Merges reports whether shards complete groups that the phase fills.
func (p *Phase) Merges() bool {
	return p.Spread.Round > 0 && slices.ContainsFunc(p.Outputs, func(o Output) bool { return o.Part.Grouping != nil })
}

// roundOf returns the round after which a shard could run a phase, if it ever could.
func (p *Pipeline) roundOf(phase *Phase, ready map[*Phase]int) (round int, portable bool) {
	for _, output := range phase.Outputs {
		if output.Part.Grouping == nil && !output.Part.madeBy(shippable...) {
			return 0, phase.obstruct(output.Step, "takes its rows in one process")
		}
	}
	if writer := p.writerBehind(phase.Source.Provider()); writer != nil {
		return 0, phase.obstruct(writer.Step, "writes through the same connection, in the last phase")
	}
	if writer := p.overwriterOf(phase.Source.Provider()); writer != nil {
		return 0, phase.obstruct(writer.Step, "may overwrite what is read, and locks it first, in the last phase")
	}
	for _, needed := range phase.Needs {
		after, portable := ready[needed]
		if !portable {
			return 0, phase.obstruct(needed.Step, "must come first, and runs only in the last phase")
		}
		round = max(round, after)
	}
	return round, true
}

// writerBehind returns an output that shares a connection with a reader, which must then see what it has written.
func (p *Pipeline) writerBehind(reader *Part) *Part {
	for _, arg := range reader.Make.Args {
		connection, isPart := arg.(*Part)
		for _, phase := range p.Phases {
			for _, output := range phase.Outputs {
				if isPart && slices.Contains(output.Part.Make.Args, any(connection)) {
					return output.Part
				}
			}
		}
	}
	return nil
}

// overwriterOf returns an output that replaces or updates a table in the kind of database that a reader reads. Two
// connections may lead to the same one.
func (p *Pipeline) overwriterOf(reader *Part) *Part {
	for _, phase := range p.Phases {
		for _, output := range phase.Outputs {
			options, writesTable := argument[spec.WriteTable](output.Part)
			if writesTable && options.Mode != spec.Append && driverOf(output.Part) == driverOf(reader) {
				return output.Part
			}
		}
	}
	return nil
}

// driverOf returns the package of the driver through which a part reaches a database, or "".
func driverOf(p *Part) string {
	connection, connected := argument[*Part](p)
	if !connected || !p.madeBy("database") {
		return ""
	}
	driver, _ := argument[Invoke](connection)
	return driver.Package
}

// argument returns the first argument of a type with which a part is made.
func argument[T any](p *Part) (first T, found bool) {
	for _, arg := range p.Make.Args {
		if first, found = arg.(T); found {
			break
		}
	}
	return first, found
}

// divisible reports whether a slice of the phase's input can be worked on without the rows before it.
func (p *Phase) divisible() bool {
	if !p.Source.Provider().madeBy(sliceable...) {
		return p.obstruct(p.Step, "reads no file")
	}
	for _, loop := range p.Loops {
		if loop.Gate == nil {
			continue
		}
		switch step := loop.Gate.Part.Step; loop.Gate.Kind {
		case Sequence:
			return p.obstruct(step, "needs the number of each row in the whole input")
		case Occurrences:
			return p.obstruct(step, "needs every key that came before")
		case OrderCheck:
			return p.obstruct(step, "checks the order of the whole input")
		case Probe, Load: // a Load's table is no shippable output
		}
	}
	return true
}

func (p *Phase) obstruct(step int, reason string) bool {
	p.Spread.Obstacle, p.Spread.Reason = step, reason
	return false
}

// Consumers returns the indexes of the phases that read a part, or look rows up in it.
func (p *Pipeline) Consumers() map[*Part][]int {
	consumers := map[*Part][]int{}
	for i, phase := range p.Phases {
		consumers[phase.Source.Provider()] = append(consumers[phase.Source.Provider()], i)
		for _, loop := range phase.Loops {
			if gate := loop.Gate; gate != nil && gate.Kind == Probe && !slices.Contains(consumers[gate.Part], i) {
				consumers[gate.Part] = append(consumers[gate.Part], i)
			}
		}
	}
	return consumers
}

package workflow

import (
	"maps"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
)

// An action may replace what an earlier one wrote, but not what one in a parallel branch writes. "Earlier" is decided
// by the hops and not by the clock, so a clash is refused even if one branch happens to end before the other.

// fork is one start of parallel branches.
type fork struct{ _ byte } // with no size, two forks could have one address

// branch is one of the branches of a fork.
type branch struct{ fork *fork }

// place is where an action stands among parallel branches, through all the workflows around it. It is never changed.
type place struct {
	// in holds a branch of each fork that is under way, the outermost first.
	in []*branch
	// awaited holds the other branches that a wait_for has waited for, each with the number of claims made by then.
	awaited map[*branch]int64
}

func (p place) within(f *fork) place {
	return place{append(slices.Clip(p.in), &branch{f}), p.awaited}
}

// arrival is a path that has come to an action with wait_for.
type arrival struct {
	place
	claims int64
}

// joining returns the place of an action with wait_for, when the path at p is the last of its arrivals.
func (p place) joining(arrivals []arrival) place {
	joined := place{slices.Clone(p.in), map[*branch]int64{}}
	for _, came := range arrivals {
		until := map[*branch]int64{}
		maps.Copy(until, came.awaited)
		for i, b := range came.in {
			until[b] = came.claims
			if i < len(p.in) && p.in[i] != b && p.in[i].fork == b.fork {
				joined.in[i] = &branch{b.fork} // both branches may go on beside it
			}
		}
		for b, claims := range until {
			joined.awaited[b] = max(joined.awaited[b], claims)
		}
	}
	return joined
}

// claim is the latest write to a destination.
type claim struct {
	number int64
	by     *Attempt
	// pattern is its [engine.Destination.Pattern].
	pattern string
}

// follows reports whether an action at p must start after the one that made a claim has ended.
func (p place) follows(c claim) bool {
	for i, theirs := range c.by.place.in[:min(len(p.in), len(c.by.place.in))] {
		if ours := p.in[i]; ours != theirs {
			return ours.fork != theirs.fork || p.awaited[theirs] >= c.number
		}
	}
	return true
}

// reserveFor reserves a destination for a writer: a step of the callee, or the index of an operation on files.
func (a *Attempt) reserveFor(writer string, destination engine.Destination) error {
	if err := a.reserveForRow(writer, destination); err != nil {
		return err
	}
	return a.reserve(destination)
}

// reserve notes that the action is about to write to a destination, unless that would lose another result.
func (a *Attempt) reserve(destination engine.Destination) error {
	if outer := a.run.reserve; outer != nil {
		if err := outer(a.action.Name, destination); err != nil {
			return err
		}
	}
	a.run.mu.Lock()
	defer a.run.mu.Unlock()
	switch earlier, taken := a.run.claims[destination.Key]; {
	case !taken:
	case !a.place.follows(earlier):
		return report.Errorf("action %s, in a parallel branch, also writes %s; "+
			"give each its own, or order them with wait_for",
			report.Safe(earlier.by.run.prefix+earlier.by.action.Name), destination.Name)
	case destination.Stale && destination.Pattern != earlier.pattern: // one path may replace its own set of files
		return report.Errorf("action %s has written it in this run; give each a folder of its own",
			report.Safe(earlier.by.run.prefix+earlier.by.action.Name))
	}
	a.run.claimCount++
	a.run.claims[destination.Key] = claim{a.run.claimCount, a, destination.Pattern}
	return nil
}

// reserveForRow keeps one row of a for_each from replacing the result of another, in the action and in those that
// have called its workflow. The writer is the step's name after those of the actions that lead to it, as in a/b/step.
func (a *Attempt) reserveForRow(writer string, destination engine.Destination) error {
	a.run.mu.Lock()
	defer a.run.mu.Unlock()
	for ; a != nil; a, writer = a.run.caller, a.action.Name+"/"+writer {
		call, _ := a.action.Task.(callTask)
		if !slices.Contains(call.PerRow, writer) || destination.Key == engine.StandardOutput {
			continue
		}
		if row, taken := a.writtenFor[destination.Key]; taken && row != a.done {
			return report.Errorf("row %d has already written %s; let a field of the row choose the name, or append",
				row+1, destination.Name)
		}
		if a.writtenFor == nil {
			a.writtenFor = map[string]int{}
		}
		a.writtenFor[destination.Key] = a.done
	}
	return nil
}

package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// failure is one failed run of an action.
type failure struct {
	cause    report.Cause
	forgiven bool
}

// path holds the failures that were met on the way to an action, the earliest first. It is never changed.
type path []*failure

func (r *run) walk(start string, here place) *report.Run {
	r.visit(r.records[cmp.Or(start, r.Actions[0].Name)], nil, here)
	for _, action := range r.Actions {
		if at := r.records[action.Name]; len(at.arrived) > 0 && r.context.Err() == nil {
			r.log.Printf(logs.Minimal, at.Name, "skipped: %s did not lead here", strings.Join(r.awaited(at), " and "))
		}
	}
	account := r.report()
	if cause := account.Cause; cause != nil && cause.Action == "" { // it came between two actions, so neither logged it
		r.log.Printf(logs.Error, r.Name, "%s", cause.Message)
	}
	return account
}

// visit runs an action, and then everything that it leads to.
func (r *run) visit(at *record, behind path, here place) {
	if r.halted() {
		return
	}
	result, failed := r.perform(at, behind, here)
	if failed != nil {
		behind = append(slices.Clip(behind), failed)
	}
	hops := hopsFor(at.action, result)
	if !at.action.Parallel || len(hops) < 2 {
		for _, hop := range hops {
			r.follow(at, hop, behind, here)
		}
		return
	}

	// The last branch to end hands its share of the memory back to the path that forked.
	var branches sync.WaitGroup
	left, forked := len(hops), new(fork)
	r.branches.Add(int64(left - 1))
	for _, hop := range hops {
		branches.Go(func() {
			r.follow(at, hop, behind, here.within(forked))
			r.mu.Lock()
			defer r.mu.Unlock()
			left--
			if left > 0 {
				r.branches.Add(-1)
			}
		})
	}
	branches.Wait()
}

// halted reports whether no further action may start, and if so notes that one would have.
func (r *run) halted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cutShort = r.cutShort || r.context.Err() != nil
	return r.cutShort
}

// hopsFor returns the indexes of the hops to follow. A target that two of them name is followed once.
func hopsFor(action *Action, result spec.Trigger) (hops []int) {
	succeeded := result == spec.OnTrue || result == spec.OnStopped && !action.has(spec.OnStopped)
	for i, hop := range action.Hops {
		matches := hop.On == result || hop.On == spec.Always || hop.On == spec.OnSuccess && succeeded
		if matches && !slices.ContainsFunc(hops, func(earlier int) bool { return action.Hops[earlier].To == hop.To }) {
			hops = append(hops, i)
		}
	}
	return hops
}

func (a *Action) has(trigger spec.Trigger) bool {
	return slices.ContainsFunc(a.Hops, func(hop spec.ActionHop) bool { return hop.On == trigger })
}

func (r *run) follow(from *record, hop int, behind path, here place) {
	if r.halted() {
		return
	}
	to := r.records[from.action.Hops[hop].To]
	r.mu.Lock()
	from.Hops[hop].Followed = true
	behind, here, ready := r.arrive(from, to, behind, here)
	r.mu.Unlock()
	if ready {
		r.visit(to, behind, here)
	}
}

// arrive reports whether an action can start. One with wait_for can once the last path has come, and unites them all.
func (r *run) arrive(from, to *record, behind path, here place) (united path, joined place, ready bool) {
	if len(to.action.WaitFor) == 0 {
		return behind, here, true
	}
	to.arrived[from.Name] = slices.Concat(to.arrived[from.Name], behind)
	to.arrivals = append(to.arrivals, arrival{here, r.claimCount})
	if len(r.awaited(to)) > 0 {
		return nil, here, false
	}
	for _, f := range r.failures {
		carries := func(name string) bool { return slices.Contains(to.arrived[name], f) }
		if slices.ContainsFunc(to.action.WaitFor, carries) {
			united = append(united, f)
		}
	}
	joined, to.arrivals = here.joining(to.arrivals), nil
	clear(to.arrived)
	return united, joined, true
}

// awaited returns the actions that one still waits for, except those that the run skips by starting further on.
func (r *run) awaited(at *record) []string {
	return slices.DeleteFunc(slices.Clone(at.action.WaitFor), func(name string) bool {
		_, arrived := at.arrived[name]
		return arrived || !r.reachable[name]
	})
}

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

// written reports whether any action has reserved the destination that has a key.
func (s *sharedState) written(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, taken := s.claims[key]
	return taken
}

// reserveForRow keeps one row of a for_each from replacing the result of another, in the action and in those that
// have called its workflow. The writer is the step's name after those of the actions that lead to it, as in a/b/step.
func (a *Attempt) reserveForRow(writer string, destination engine.Destination) error {
	a.run.mu.Lock()
	defer a.run.mu.Unlock()
	for ; a != nil; a, writer = a.run.caller, a.action.Name+"/"+writer {
		call, _ := a.action.Task.(callTask)
		if !slices.Contains(call.PerRow, writer) || destination.Key == engine.StandardOutput || a.run.config.UnderTest {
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
		if err := a.reserveRange(writer, destination); err != nil {
			return err
		}
	}
	return nil
}

// replacedRange is the part of a table that one row of a for_each has replaced.
type replacedRange struct {
	engine.Destination
	row int
}

func (a *Attempt) reserveRange(writer string, destination engine.Destination) error {
	if destination.Range == nil {
		return nil
	}
	key := writer + "\x00" + destination.Whole
	for _, earlier := range a.rangesFor[key] {
		if earlier.row != a.done && earlier.Range.Overlaps(destination.Range) {
			return report.Errorf("row %d has already written %s, which this would delete in part; "+
				"give the rows ranges that do not overlap", earlier.row+1, earlier.Name)
		}
	}
	if a.rangesFor == nil {
		a.rangesFor = map[string][]replacedRange{}
	}
	a.rangesFor[key] = append(a.rangesFor[key], replacedRange{destination, a.done})
	return nil
}

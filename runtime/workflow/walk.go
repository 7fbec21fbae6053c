package workflow

import (
	"cmp"
	"slices"
	"strings"
	"sync"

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

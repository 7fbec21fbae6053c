package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// A step is known by its name and that of its state. After either has changed, all would be new to it. So a step of
// which nothing is remembered first looks for a predecessor: an entry in the store that has loaded its source into one
// of its targets.

// predecessor is the names of such an entry.
type predecessor struct{ state, step string }

// findPredecessors returns those of some steps, among the other states of the store and in the keeper's own.
func (k *Keeper) findPredecessors(own *document, steps []tracker) (map[tracker]predecessor, error) {
	found := map[tracker]predecessor{}
	if len(steps) == 0 {
		return found, nil
	}
	search := func(state string, d *document) error {
		home := k.sibling(state).owner()
		for _, name := range slices.Sorted(maps.Keys(d.Steps)) {
			for _, t := range steps {
				old := d.Steps[name]
				if _, has := found[t]; has || !t.scope().loadsLike(old, home) {
					continue
				}
				if again, err := t.wouldRepeat(old); err != nil {
					return err
				} else if again {
					found[t] = predecessor{state, name}
				}
			}
		}
		return nil
	}
	if err := search(k.name, own); err != nil {
		return nil, err
	}
	return found, k.failed(k.store.Others(func(state string, data []byte) error {
		if d, _ := k.decode(data); d != nil { // else its own runs will say that it is damaged
			return search(state, d)
		}
		return nil
	}))
}

// loadsLike reports whether the step has the source of an entry, and one of its targets.
func (s *scoped) loadsLike(old *entry, home string) bool {
	shared := slices.ContainsFunc(old.Targets, func(to string) bool { return slices.Contains(s.targets, to) })
	return shared && (s.cursor.By == "") == (old.Cursor.By == "") && s.reads(old, home)
}

// sibling returns the keeper of another state in the same store. It has no steps.
func (k *Keeper) sibling(name string) *Keeper {
	return &Keeper{run: k.run, options: k.options, name: name, store: k.store.Beside(name), unlock: func() {}}
}

// newcomers returns those of some steps of which nothing is remembered, unless a reset has asked for that.
func newcomers(d *document, steps []tracker) []tracker {
	return slices.DeleteFunc(slices.Clone(steps), func(t tracker) bool {
		return d.Steps[t.scope().name()] != nil || slices.Contains(d.Afresh, t.scope().name())
	})
}

// refuseRepeat keeps a step from loading again what it has loaded under another name.
func (k *Keeper) refuseRepeat(d *document) error {
	if k.options.ReadOnly || k.run.UnderTest {
		return nil
	}
	found, err := k.findPredecessors(d, newcomers(d, k.trackers))
	for _, t := range k.trackers {
		if p, has := found[t]; has && err == nil {
			return k.refuse("has nothing of %q, but step %q of state %s has loaded the same source "+
				"into the same target; if that is its old name, use --carry-state once, and no row comes again; "+
				"if both are meant, use --reset-state=%[3]s once, and all rows come again",
				report.Safe(t.scope().name()), report.Safe(p.step), report.Safe(p.state))
		}
	}
	return err
}

// carry lets one step, or with "" all, go on from what was remembered of another source or under another name.
func (k *Keeper) carry(step string) (string, error) {
	d, err := k.take()
	if err != nil {
		return "", err
	}
	steps := k.trackersOf(step)
	if len(steps) == 0 {
		return "", k.noSuchStep(d, step)
	}
	found, err := k.findPredecessors(d, newcomers(d, steps))
	if err != nil {
		return "", err
	}
	keepers, documents := map[string]*Keeper{}, map[string]*document{k.name: d}
	var done []string
	inherited := map[string]*entry{}
	for _, t := range steps {
		p, has := found[t]
		if has && documents[p.state] == nil {
			other := k.sibling(p.state)
			if documents[p.state], err = other.take(); err == nil {
				err = other.finishPublication(documents[p.state])
			}
			if keepers[p.state] = other; err != nil {
				return "", err
			}
		}
		if has && documents[p.state].Steps[p.step] != nil {
			inherited[t.scope().name()] = documents[p.state].Steps[p.step]
			delete(documents[p.state].Steps, p.step)
			done = append(done, fmt.Sprintf("%s goes on from step %s of state %s", t.scope().name(), p.step, p.state))
		}
	}
	maps.Copy(d.Steps, inherited)
	for _, t := range steps {
		s, old := t.scope(), d.Steps[t.scope().name()]
		if old == nil {
			continue
		}
		if !s.cursor.countsLike(old.Cursor) {
			return "", s.checkCursor(old)
		}
		if inherited[s.name()] == nil {
			done = append(done, fmt.Sprintf("%s goes on with %s", s.name(), &s.cursor))
		}
		old.Cursor.Source, old.Targets, old.Home = s.cursor.Source, s.targets, k.owner()
	}
	if done == nil {
		return fmt.Sprintf("state %s in %s has nothing to carry over, so all is new", k.name, k.store), nil
	}
	// The new name comes first: after a kill, it is better that both remember than that neither does.
	err = k.failed(k.store.Save(d.encode()))
	for name, other := range keepers {
		if err == nil {
			err = other.failed(other.store.Save(documents[name].encode()))
		}
	}
	return fmt.Sprintf("state %s in %s is carried over: %s", k.name, k.store, strings.Join(done, "; ")), err
}

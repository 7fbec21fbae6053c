package workflow

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

// outcome says when a hop is followed.
type outcome int

const (
	onSuccess outcome = iota
	onFailure
	always
)

type hop struct {
	from, to *action
	when     outcome
}

// readGraph lists the actions that can run.
func (c *converter) readGraph(root *tree.Node) error {
	var all []*action
	named := map[string]*action{}
	for _, node := range root.All("actions/action") {
		a := &action{Element: project.NewElement(node, c.Scope), c: c, kind: node.Word("type")}
		if a.kind == "special" && node.Flag("dummy") {
			a.kind = "dummy"
		}
		if a.Name == "" || c.taken[a.Name] {
			return tree.Errorf(node.Place(), "each action needs a name of its own, and this one is called %q", a.Name)
		}
		all, named[a.Name], c.taken[a.Name] = append(all, a), a, true
	}
	for _, node := range root.All("hops/hop") {
		h := &hop{from: named[node.Text("from")], to: named[node.Text("to")]}
		switch {
		case h.from == nil || h.to == nil:
			c.Scope.Project.Findings.Addf(project.Differs, node.Place(), "", "the hop from %q to %q lacks one of its actions, and is left out", node.Text("from"), node.Text("to"))
			continue
		case !node.FlagOr(true, "enabled") || h.from.kind == "abort":
			continue
		case node.Flag("unconditional") || h.from.kind == "special":
			h.when = always
		case !node.FlagOr(true, "evaluation"):
			h.when = onFailure
		}
		h.from.out = append(h.from.out, h)
	}
	first := slices.IndexFunc(all, func(a *action) bool { return a.kind == "special" })
	if first < 0 {
		return tree.Errorf(root.Place(), "the workflow has no Start action")
	}
	c.order(all[first], map[*action]bool{})
	slices.Reverse(c.actions)
	for _, a := range all {
		if !slices.Contains(c.actions, a) {
			a.Differsf("no enabled hop leads to it, so it never runs and is left out")
		}
	}
	return nil
}

// order lists the actions from one on, backward, so that paths of success come before those of failure.
func (c *converter) order(a *action, path map[*action]bool) {
	path[a] = true
	a.out = slices.DeleteFunc(a.out, func(h *hop) bool {
		if path[h.to] {
			a.Refusef("its hop to %q closes a loop; use retry, for_each, or the wait of file_exists", h.to.Name)
		}
		return path[h.to]
	})
	for _, failing := range []bool{true, false} {
		for _, h := range slices.Backward(a.out) {
			if (h.when == onFailure) != failing {
				continue
			}
			if h.to.in = append(h.to.in, h); len(h.to.in) == 1 {
				c.order(h.to, path)
			}
		}
	}
	c.actions, path[a] = append(c.actions, a), false
}

// walk returns the actions that can be reached from some, those included, and the nearest first.
func walk(from []*action, next func(*action) []*action) []*action {
	for i := 0; i < len(from); i++ {
		for _, a := range next(from[i]) {
			if !slices.Contains(from, a) {
				from = append(from, a)
			}
		}
	}
	return from
}

func (a *action) targets(when ...outcome) (targets []*action) {
	for _, h := range a.out {
		if len(when) == 0 || slices.Contains(when, h.when) {
			targets = append(targets, h.to)
		}
	}
	return targets
}

func following(from []*action) []*action {
	return walk(from, func(a *action) []*action { return a.targets() })
}

// before returns the actions on the paths to this one, the nearest first.
func (a *action) before() []*action {
	return walk([]*action{a}, func(a *action) (sources []*action) {
		for _, h := range a.in {
			sources = append(sources, h.from)
		}
		return sources
	})[1:]
}

// earlier returns the actions that can have run before this one: those on its paths, and on branches taken first.
func (a *action) earlier() []*action {
	earlier := a.before()
	for _, on := range append([]*action{a}, earlier...) {
		for _, h := range on.in {
			for _, sibling := range h.from.out[:slices.Index(h.from.out, h)] {
				if !h.from.Flag("parallel") && (sibling.when == h.when || sibling.when == always || h.when == always) {
					earlier = append(earlier, following([]*action{sibling.to})...)
				}
			}
		}
	}
	return earlier
}

// nearestResult returns the action whose result rows this one gets, or nil.
func (a *action) nearestResult() *action {
	before := a.before()
	if at := slices.IndexFunc(before, func(b *action) bool { return b.result != nil }); at >= 0 {
		return before[at]
	}
	return nil
}

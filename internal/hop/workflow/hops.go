package workflow

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (c *converter) spellActions() []any {
	listed := c.actions
	if first := listed[0]; first.key == "log" && len(first.out) == 1 && !first.HasFindings() {
		listed = listed[1:] // Start only says where to begin
	}
	var actions, forgivers []any
	for i, a := range listed {
		m := emit.Block("name", a.Name).Option("description", a.Text("description"))
		m.Spaced = true
		if a.key == "success" && len(a.out) > 0 {
			a.becomes("log", emit.Line("message", spec.Escape(a.Name), "level", "DEBUG"))
		}
		m.Set(a.key, a.options)
		hops := a.hops()
		if a.forgives() {
			name, key := c.freeName(a.Name+" (forgiven)"), "on_failure"
			if a.kind == "success" {
				key = "on_success"
			}
			forgiver := emit.Block("name", name, "success", emit.Line())
			forgiver.Spaced, forgivers = true, append(forgivers, forgiver)
			hops[key] = append([]string{name}, hops[key]...)
		}
		// A lone hop to the action below goes without saying.
		for _, key := range []string{"on_success", "on_true"} {
			if below := i + 1; below < len(listed) && len(listed[below].in) == 1 && slices.Equal(hops[key], []string{listed[below].Name}) && hops["always"] == nil {
				delete(hops, key)
			}
		}
		for _, key := range []string{"on_success", "on_true", "on_false", "on_failure", "always"} {
			if hops[key] != nil {
				m.Set(key, emit.OneOrList(hops[key]))
			}
		}
		a.Annotate(m.Option("parallel", a.Flag("parallel") && len(a.out) > 1))
		actions = append(actions, m)
	}
	return append(actions, forgivers...)
}

func (a *action) asks() bool { return a.key == "check" || a.key == "file_exists" }

func (a *action) cannotFail() bool { return a.key == "log" || a.key == "set" || a.key == "success" }

// hops returns the names of the targets of each kind of hop.
func (a *action) hops() map[string][]string {
	hops := map[string][]string{}
	add := func(key string, when ...outcome) {
		for _, target := range a.targets(when...) {
			hops[key] = append(hops[key], target.Name)
		}
	}
	switch {
	case a.asks():
		add("on_true", onSuccess, always)
		add("on_false", onFailure, always)
	case a.cannotFail():
		add("on_success", onSuccess, always)
		add("on_failure", onFailure)
	default:
		add("on_success", onSuccess)
		add("on_failure", onFailure)
		add("always", always)
	}
	return hops
}

func (a *action) works() bool {
	return slices.Contains([]string{"pipeline", "workflow", "runpipelinetests", "sql", "simple_eval"}, a.kind)
}

// forgives reports whether a failure must be forgiven here. In Hop any later success hides a failure. That is kept
// where the workflow goes on with its work, and not where it only tells someone, or tidies up.
func (a *action) forgives() bool {
	if a.kind == "success" {
		return len(a.out) > 0
	}
	after := following(a.targets(onFailure, always))
	switch has := func(kind string) bool {
		return slices.ContainsFunc(after, func(b *action) bool { return b.kind == kind })
	}; {
	case a.asks() || a.cannotFail() || len(after) == 0:
	case slices.ContainsFunc(after, (*action).works) && (a.targets(onFailure) != nil || !a.works()):
		a.Differsf("as in Hop, its failure does not fail the workflow, which goes on; for that to count, remove the hop that forgives it")
		return true
	case !has("success") && !has("abort"):
		a.Differsf("its failure now fails the workflow, where in Hop a later action's success hid it; to forgive it, end the path in a success")
	}
	return false
}

package pipeline

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

// hop is an enabled hop. In Sluice either its target names the step that the rows come from, or its source names the
// step that they go to, as in an else, a case or an on_error.
type hop struct {
	from, to *transform
	isError  bool
	rows     stream

	// source is the step to take the rows from, unless they are sent; then target is the step that gets them.
	source, target string
	isSent         bool
}

// send has the hop's rows sent, and returns the name of the step that they go to.
func (h *hop) send(rows stream) emit.Late {
	h.rows, h.isSent = rows.clone(), true
	return func() any { return h.target }
}

// readGraph returns the transforms that run, each after those that feed it.
func (c *converter) readGraph(root *tree.Node) ([]*transform, error) {
	for _, node := range root.All("transform") {
		t := &transform{Element: project.NewElement(node, c.Scope), c: c, kind: node.Word("type")}
		if t.Name == "" || c.taken[t.Name] {
			return nil, tree.Errorf(node.Place(), "each transform needs a name of its own, and this one is called %q",
				t.Name)
		}
		c.transforms, c.taken[t.Name] = append(c.transforms, t), true
	}
	hasHops := map[*transform]bool{}
	for _, node := range root.All("order/hop") {
		from, to := c.transformNamed(node.Text("from")), c.transformNamed(node.Text("to"))
		if from == nil || to == nil {
			c.Scope.Project.Findings.Addf(project.Differs, node.Place(), "",
				"the hop from %q to %q lacks one of its transforms, and is left out",
				node.Text("from"), node.Text("to"))
			continue
		}
		hasHops[from], hasHops[to] = true, true
		if node.FlagOr(true, "enabled") && from.hopTo(to.Name) == nil {
			h := &hop{from: from, to: to}
			from.out, to.in = append(from.out, h), append(to.in, h)
		}
	}
	for _, node := range root.All("transform_error_handling/error") {
		if t := c.transformNamed(node.Text("source_transform")); t != nil && node.Flag("is_enabled") {
			if h := t.hopTo(node.Text("target_transform")); h != nil {
				h.isError, t.onError = true, node
			}
		}
	}
	c.transforms = slices.DeleteFunc(c.transforms, func(t *transform) bool {
		idle := hasHops[t] && len(t.in)+len(t.out) == 0
		if idle {
			t.Differsf("all its hops are disabled, so it never runs and is left out")
		}
		return idle
	})
	return c.inOrder()
}

func (c *converter) transformNamed(name string) *transform {
	at := slices.IndexFunc(c.transforms, func(t *transform) bool { return t.Name == name })
	if at < 0 {
		at = slices.IndexFunc(c.transforms, func(t *transform) bool { return strings.EqualFold(t.Name, name) })
	}
	if at < 0 {
		return nil
	}
	return c.transforms[at]
}

// hopTo returns the hop to a transform, or nil.
func (t *transform) hopTo(name string) *hop {
	target := t.c.transformNamed(name)
	if at := slices.IndexFunc(t.out, func(h *hop) bool { return h.to == target }); at >= 0 {
		return t.out[at]
	}
	return nil
}

// inOrder follows each branch as far as it goes, and leaves the paths of rejects for last.
func (c *converter) inOrder() ([]*transform, error) {
	var ordered, waiting []*transform
	done := map[*transform]bool{}
	var visit func(t *transform)
	visit = func(t *transform) {
		if done[t] || slices.ContainsFunc(t.in, func(h *hop) bool { return !done[h.from] }) {
			return
		}
		ordered, done[t] = append(ordered, t), true
		hops := slices.Clone(t.out)
		if at := slices.Index(hops, t.hopTo(t.Text("send_true_to"))); at > 0 {
			hops[0], hops[at] = hops[at], hops[0]
		}
		for _, h := range hops {
			if h.isError {
				waiting = append(waiting, h.to)
			} else {
				visit(h.to)
			}
		}
	}
	for _, t := range c.transforms {
		if len(t.in) == 0 {
			visit(t)
		}
	}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		visit(waiting[0])
	}
	for _, t := range c.transforms {
		if !done[t] {
			return nil, tree.Errorf(t.Place(), "the hops that lead to %q go round in a circle", t.Name)
		}
	}
	return ordered, nil
}

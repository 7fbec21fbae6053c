package compiler

import (
	"io"
	"strings"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// HopColour returns the colour in which Apache Hop draws a hop of the kind: green, orange or black.
func HopColour(on spec.Trigger) string {
	switch on {
	case spec.OnSuccess, spec.OnTrue:
		return "green"
	case spec.Always:
		return "black"
	}
	return "orange"
}

// explainWorkflow lists the actions with all their hops, implied ones too, and then explains what they call.
func explainWorkflow(w io.Writer, top *plan.Pipeline) error {
	e := &explanation{}
	all := top.WithCallees()
	for _, p := range append([]*plan.Pipeline{top}, all[:len(all)-1]...) {
		if p != top {
			e.printf("\n")
		}
		if p.Workflow == nil {
			if err := Explain(&e.text, p); err != nil {
				return err
			}
			continue
		}
		e.printf("Workflow %s: %s\n", p.Name, plural(len(p.Workflow.Actions), "action"))
		for _, action := range p.Workflow.Actions {
			e.action(action)
		}
	}
	_, err := io.WriteString(w, e.text.String())
	return err
}

func (e *explanation) action(a plan.Action) {
	e.printf("\n%s\n", logs.Printable(strings.TrimSpace(a.Name+": "+a.Kind+" "+redact.Text(a.Detail))))
	if a.WaitFor != nil {
		e.printf("  waits for %s\n", strings.Join(a.WaitFor, ", "))
	}
	if a.Timeout != "" {
		e.printf("  times out after %s\n", a.Timeout)
	}
	if a.Retry.Times != "" {
		e.printf("  retries: %s, after %s\n", a.Retry.Times, a.Retry.Delay)
	}
	if a.Parallel {
		e.printf("  starts what follows in parallel\n")
	}
	for _, hop := range a.Hops {
		e.printf("  %-6s  %-10s -> %s\n", HopColour(hop.On), hop.On, hop.To)
	}
}

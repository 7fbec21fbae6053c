package compiler

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Explain describes how a pipeline will run: its phases, the steps that share a loop, and how rows reach copies.
func Explain(w io.Writer, p *plan.Pipeline) error {
	if p.Workflow != nil {
		return explainWorkflow(w, p)
	}
	e := &explanation{Pipeline: p}
	e.printf("Pipeline %s: %s in %s\n", p.Name, plural(len(p.Steps), "step"), plural(len(p.Phases), "phase"))
	for i, phase := range p.Phases {
		e.phase(i+1, phase)
	}
	e.copies()
	e.routes("Swimlanes", true)
	e.routes("Exchanges", false)
	_, err := io.WriteString(w, e.text.String())
	return err
}

type explanation struct {
	*plan.Pipeline
	text strings.Builder
}

func (e *explanation) printf(format string, args ...any) { fmt.Fprintf(&e.text, format, args...) }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

var gateQuestions = map[plan.GateKind]string{
	plan.Sequence: "numbers its rows", plan.Occurrences: "counts its keys",
	plan.Probe: "looks its keys up", plan.OrderCheck: "checks the order",
	plan.Load: "sends its rows",
}

func (e *explanation) phase(number int, phase *plan.Phase) {
	threads := "on all threads"
	if phase.Serial {
		threads = "on one thread"
	}
	e.printf("\nPhase %d takes the rows of %s (%s), %s\n",
		number, e.Steps[phase.Step].Name, e.Steps[phase.Step].Kind, threads)
	if phase.Sees != nil {
		e.printf("  sees    %s\n", e.sees(phase.Sees))
	}
	for _, loop := range phase.Loops {
		var names []string
		for _, step := range loop.Steps() {
			names = append(names, e.Steps[step].Name)
		}
		e.printf("  fused   %s", strings.Join(names, " + "))
		switch name := e.Steps[loop.Step].Name; {
		case loop.Gate != nil:
			e.printf("  (after %s %s)", name, gateQuestions[loop.Gate.Kind])
		case loop.Inputs > 0:
			e.printf("  (after %s merges %d inputs)", name, loop.Inputs)
		}
		e.printf("\n")
	}
	listed := map[int]bool{} // a step can have several outputs in one phase
	for _, output := range phase.Outputs {
		if listed[output.Step] {
			continue
		}
		listed[output.Step] = true
		verb, step := "fills ", e.Steps[output.Step]
		if step.Access == spec.Writes {
			verb = "writes"
		}
		e.printf("  %s  %s", verb, step.Name)
		if step.RejectSink {
			e.printf("  (kept even if the run fails)")
		}
		e.printf("\n")
	}
}

func (e *explanation) sees(writers []int) string {
	if len(writers) == 0 {
		return "the database as it was"
	}
	var names []string
	for _, step := range writers {
		names = append(names, e.Steps[step].Name)
	}
	return "the writes of " + strings.Join(names, ", ")
}

// width returns how many copies a step has, as a number if that is known, and what they are called.
func width(step spec.Step) (count, noun string) {
	switch p := step.Partition; {
	case p != nil && p.Names != nil:
		return strconv.Itoa(len(p.Names)), "partitions"
	case p != nil:
		return p.Count, "partitions"
	case step.Copies != "" && step.Copies != "1":
		return step.Copies, "copies"
	}
	return "1", "copy"
}

func (e *explanation) copies() {
	heading := "\nCopies\n"
	for _, step := range e.Steps {
		switch count, noun := width(step); {
		case step.Partition != nil:
			e.printf("%s  %s: %s %s of %s, by %s\n",
				heading, step.Name, count, noun, step.Partition.Schema, strings.Join(step.Partition.By, ", "))
		case noun == "copies":
			e.printf("%s  %s: %s %s, dealt in turn\n", heading, step.Name, count, noun)
		default:
			continue
		}
		heading = ""
	}
}

func (e *explanation) routes(title string, swimlanes bool) {
	heading := "\n" + title + "\n"
	for _, route := range e.Routes {
		if route.Swimlane != swimlanes {
			continue
		}
		from, to := e.Steps[route.From], e.Steps[route.To]
		cost := "no exchange"
		if !swimlanes {
			cost = exchangeCost(from, to)
		}
		e.printf("%s  %s -> %s: %s; %s\n", heading, from.Name, to.Name, route.Reason, cost)
		heading = ""
	}
}

func exchangeCost(from, to spec.Step) string {
	senders, sendersNoun := width(from)
	receivers, receiversNoun := width(to)
	routes := senders + " x " + receivers + " routes"
	m, mErr := strconv.Atoi(senders)
	n, nErr := strconv.Atoi(receivers)
	if mErr == nil && nErr == nil {
		routes = plural(m*n, "route")
	}
	return fmt.Sprintf("%s %s into %s %s, %s", senders, sendersNoun, receivers, receiversNoun, routes)
}

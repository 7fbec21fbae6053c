// Package drawing describes the graph of a definition to Mermaid and to Graphviz.
package drawing

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

type node struct {
	lines []string
	// stores marks a step that reads or writes outside the pipeline.
	stores bool
}

type edge struct {
	from, to int
	label    string
	// dashed marks a hop that rejects or failures take.
	dashed bool
}

var hopLabels = map[spec.HopKind]string{spec.BranchHop: "branch", spec.RejectHop: "rejects", spec.SideHop: "consulted"}

func graphOf(p *plan.Pipeline) (nodes []node, edges []edge) {
	if p.Workflow != nil {
		return workflowGraph(p.Workflow.Actions)
	}
	for i, step := range p.Steps {
		n := node{lines: []string{step.Name, step.Kind}, stores: step.Access != ""}
		if partition := step.Partition; partition != nil {
			n.lines = append(n.lines, "partitioned by "+strings.Join(partition.By, ", "))
		} else if step.Copies != "" && step.Copies != "1" {
			n.lines = append(n.lines, step.Copies+" copies")
		}
		nodes = append(nodes, n)
		for _, hop := range step.From {
			edges = append(edges, edge{hop.Step, i, hopLabels[hop.Kind], hop.Kind == spec.RejectHop})
		}
	}
	return nodes, edges
}

func workflowGraph(actions []plan.Action) (nodes []node, edges []edge) {
	for i, action := range actions {
		n := node{lines: []string{action.Name, action.Kind}}
		if callee := action.Callee(); callee != nil {
			n.lines[1] += " " + callee.Name
		}
		nodes = append(nodes, n)
		for _, hop := range action.Hops {
			to := slices.IndexFunc(actions, func(a plan.Action) bool { return a.Name == hop.To })
			e := edge{from: i, to: to, dashed: hop.On == spec.OnFailure}
			if hop.On != spec.OnSuccess {
				e.label = strings.TrimPrefix(string(hop.On), "on_")
			}
			edges = append(edges, e)
		}
	}
	return nodes, edges
}

// Mermaid returns a flowchart.
func Mermaid(p *plan.Pipeline) string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	nodes, edges := graphOf(p)
	for i, n := range nodes {
		label := `"` + joinLines(n.lines, "<br>", mermaidEscape) + `"`
		if n.stores {
			label = "(" + label + ")"
		}
		fmt.Fprintf(&out, "  n%d[%s]\n", i, label)
	}
	for _, e := range edges {
		arrow := "-->"
		if e.dashed {
			arrow = "-.->"
		}
		if e.label != "" {
			arrow += "|" + e.label + "|"
		}
		fmt.Fprintf(&out, "  n%d %s n%d\n", e.from, arrow, e.to)
	}
	return out.String()
}

func mermaidEscape(r rune) string {
	if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _-.,", r) {
		return string(r)
	}
	return "#" + strconv.Itoa(int(r)) + ";"
}

// Dot returns a graph in the language of Graphviz.
func Dot(p *plan.Pipeline) string {
	var out strings.Builder
	fmt.Fprintf(&out, "digraph \"%s\" {\n  rankdir=LR\n  node [shape=box, style=rounded]\n", p.Name)
	nodes, edges := graphOf(p)
	for i, n := range nodes {
		shape := ""
		if n.stores {
			shape = ", shape=cylinder"
		}
		fmt.Fprintf(&out, "  n%d [label=\"%s\"%s]\n", i, joinLines(n.lines, `\n`, dotEscape), shape)
	}
	for _, e := range edges {
		fmt.Fprintf(&out, "  n%d -> n%d", e.from, e.to)
		switch {
		case e.dashed:
			fmt.Fprintf(&out, " [label=%q, style=dashed, color=red]", e.label)
		case e.label != "":
			fmt.Fprintf(&out, " [label=%q]", e.label)
		}
		out.WriteString("\n")
	}
	return out.String() + "}\n"
}

func dotEscape(r rune) string {
	switch r {
	case '"', '\\':
		return `\` + string(r)
	case '&':
		return "&amp;"
	}
	return string(r)
}

func joinLines(lines []string, separator string, escape func(rune) string) string {
	var text strings.Builder
	for i, line := range lines {
		if i > 0 {
			text.WriteString(separator)
		}
		for _, r := range line {
			if !unicode.IsPrint(r) {
				r = ' '
			}
			text.WriteString(escape(r))
		}
	}
	return text.String()
}

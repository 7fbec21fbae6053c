package graph_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func option(key string) func(*load.Node) []*load.Node {
	return func(options *load.Node) []*load.Node { return options.Get(key).Items() }
}

// shapes has a kind for each thing that the graph can know about one.
var shapes = map[string]graph.Shape{
	"read":   {Role: graph.Source, Awaits: option("after")},
	"map":    {},
	"switch": {Branches: option("to"), SendsAll: func(options *load.Node) bool { return options.Has("all") }},
	"lookup": {Sides: option("side")},
	"join":   {Role: graph.Stateful, Sides: option("side"), JoinsSide: true},
	"log":    {Role: graph.Effect},
	"write":  {Role: graph.Sink},
	"load":   {Role: graph.Sink, TakesTurns: true},
}

// build takes a step a line, each starting with its name. It returns each diagnostic as the step's number and a code.
func build(t *testing.T, top, steps string) (*graph.Graph, []string) {
	t.Helper()
	text := top + "\nsteps:\n"
	for line := range strings.Lines(strings.TrimSpace(steps)) {
		text += "- {name: " + strings.TrimSpace(line) + "}\n"
	}
	var diags diag.List
	definition := load.Bytes("p.yaml", []byte(text), &diags)
	if definition == nil {
		t.Fatal(diags.All())
	}
	shapeOf := func(kind string) graph.Shape { return shapes[kind] }
	g := graph.Build(definition, slices.Sorted(maps.Keys(shapes)), shapeOf, &diags)
	var found []string
	for _, d := range diags.All() {
		found = append(found, fmt.Sprintf("%d %s: %s", d.Pos.Line-2, d.Code, d.Message))
	}
	return g, found
}

func names(steps []*graph.Step) string {
	var all []string
	for _, step := range steps {
		all = append(all, step.Name)
	}
	return strings.Join(all, " ")
}

func hops(g *graph.Graph) string {
	arrows := map[spec.HopKind]string{spec.MainHop: ">", spec.BranchHop: "?", spec.SideHop: "~", spec.RejectHop: "!"}
	var all []string
	for _, step := range g.Steps {
		for _, hop := range step.In {
			all = append(all, hop.From.Name+arrows[hop.Kind]+hop.To.Name)
		}
	}
	return strings.Join(all, " ")
}

func TestWiring(t *testing.T) {
	for _, c := range []struct{ name, top, steps, hops, order, onlyRejects string }{
		{name: "a step takes the rows of the one above", hops: "a>b b>c", order: "a b c", steps: `
			a, read: {}
			b, map: {}
			c, write: {}`},
		{name: "from keeps its order, and may look down", hops: "b>out a>out", order: "b a out", steps: `
			out, from: [b, a], write: {}
			a, read: {}
			b, read: {}`},
		{name: "a target takes no rows from above", hops: "a>s s?x s?y", order: "a s x y", steps: `
			a, read: {}
			s, switch: {to: [x, y, x], all: true}
			x, write: {}
			y, write: {}`},
		{name: "a side comes first", hops: "a>l t~l l>out", order: "a t l out", steps: `
			a, read: {}
			l, lookup: {side: t}
			out, write: {}
			t, read: {}`},
		{
			name: "the pipeline's on_error serves those with none, but not those behind it", top: "on_error: {to: fix}",
			hops: "a>b b>out a!fix out!fix own!fix fix>bad b!own", order: "a b out own fix bad",
			onlyRejects: "fix bad own", steps: `
			a, read: {}
			b, map: {}, on_error: {to: own}
			out, write: {}
			fix, map: {}
			bad, write: {}
			own, write: {}`,
		},
		{
			name: "a join brings in the rows of its side, and a lookup does not",
			hops: "a!bad bad>l a~l bad>j a~j l>x j>y", order: "a bad l j x y", onlyRejects: "bad l x", steps: `
			a, read: {}, on_error: {to: bad}
			bad, map: {}
			l, lookup: {side: a}
			j, from: bad, join: {side: a}
			x, from: l, write: {}
			y, from: j, write: {}`,
		},
		{name: "a read follows what it awaits", hops: "r>out a>w", order: "a w r out", steps: `
			r, read: {after: w}
			out, write: {}
			a, read: {}
			w, from: a, load: {}`},
		{name: "loads keep their written order", hops: "second>l a>first a>second", order: "a first second l", steps: `
			l, from: second, log: {}
			a, read: {}
			first, from: a, load: {}
			second, from: a, load: {}`},
		{name: "unless one needs another", hops: "second>first a>second", order: "a second first", steps: `
			a, read: {}
			first, from: second, load: {}
			second, from: a, load: {}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, found := build(t, c.top, c.steps)
			onlyRejects := slices.DeleteFunc(slices.Clone(g.Steps), func(s *graph.Step) bool { return !s.OnlyRejects })
			got := []string{hops(g), names(g.Order), names(onlyRejects)}
			if want := []string{c.hops, c.order, c.onlyRejects}; !slices.Equal(got, want) || found != nil {
				t.Errorf("hops, order and reject paths are\n%q, want\n%q\n%q", got, want, found)
			}
		})
	}
}

// Each mistake gets one diagnostic, and none for what follows from it.
func TestMistakes(t *testing.T) {
	const source = "a, read: {}\n"
	for steps, want := range map[string]string{
		"a, write: {}":                                  `1 no-input: the first step needs rows`,
		source + "a, write: {}":                         `2 duplicate-name: there is already a step "a"`,
		source + "' ', write: {}":                       `2 bad-value: the step's name is empty`,
		source + "b":                                    `2 step-kind: the step does not say what it does`,
		source + "b, map: {}, write: {}":                `2 step-kind: the step is both map and write`,
		source + "b, from: c, write: {}":                `2 unknown-step: there is no step "c"`,
		source + "b, from: [a, a], write: {}":           `2 duplicate-name: from names "a" twice`,
		source + "b, from: a, read: {}":                 `2 no-input: read is a source`,
		source + "b, log: {}, on_error: {to: a}":        `2 no-input: "a" is a source`,
		source + "b, write: {}\nc, write: {}":           `3 no-input: "c" must say where its rows come from`,
		source + "b, read: {}\nc, write: {}":            `3 no-input: "c" must say where its rows come from`,
		source + "b, from: [a, b], write: {}":           `2 cycle: rows would go round in a circle: b -> b`,
		source + "b, from: [a, c], map: {}\nc, log: {}": `3 cycle: rows would go round in a circle: b -> c -> b`,
		"a, read: {after: b}\nb, load: {}":              `1 cycle: "b" cannot come first`,
		source + "b, map: {}":                           `2 dead-end: the rows of "b" go nowhere`,

		source + "b, switch: {to: c}\nc, write: {}":              `2 dead-end: the rows that fit no case of "b"`,
		source + "b, write: {}, on_error: {to: d}\nc, write: {}": `2 unknown-step: there is no step "d"`,

		source + "b, switch: {to: d, all: true}\nc, log: {}\nd, log: {}": `3 no-input: no row comes to "c"`,
	} {
		if _, found := build(t, "", steps); len(found) != 1 || !strings.HasPrefix(found[0], want) {
			t.Errorf("%s\ngives %q, want %q", steps, found, want)
		}
	}
}

func TestMostSteps(t *testing.T) {
	steps := "a, read: {}\n"
	for i := range graph.MaxSteps - 1 {
		steps += fmt.Sprintf("s%d, log: {}\n", i)
	}
	if g, found := build(t, "", steps); len(g.Order) != graph.MaxSteps || found != nil {
		t.Errorf("%d steps are ordered, with %q", len(g.Order), found)
	}
	if _, found := build(t, "", steps+"z, log: {}"); len(found) != 1 || !strings.Contains(found[0], "too-large") {
		t.Errorf("one more gives %q", found)
	}
}

// drawn is a graph as its definition has it. The arcs of a step lead to those that it takes rows from or awaits.
type drawn struct {
	steps       string
	from, after [][]int
}

// draw makes most arcs agree with a hidden order, so that about half of its graphs have no cycle.
func draw(random *rand.Rand) drawn {
	n := 2 + random.IntN(9)
	rank := random.Perm(n)
	d := drawn{from: make([][]int, n), after: make([][]int, n)}
	for i := range n {
		var earlier []int
		var list []string
		for _, j := range random.Perm(n) {
			if rank[j] < rank[i] && random.IntN(3) == 0 || random.IntN(n*n) == 0 {
				earlier, list = append(earlier, j), append(list, fmt.Sprint("s", j))
			}
		}
		if earlier == nil || random.IntN(4) == 0 {
			d.after[i] = earlier
			d.steps += fmt.Sprintf("s%d, expect: {}, read: {after: [%s]}\n", i, strings.Join(list, ", "))
		} else {
			d.from[i] = earlier
			kind := []string{"log", "load"}[random.IntN(2)]
			d.steps += fmt.Sprintf("s%d, from: [%s], %s: {}\n", i, strings.Join(list, ", "), kind)
		}
	}
	return d
}

// closure reports for each pair of steps whether some arcs lead from the first to the second.
func closure(arcs ...[][]int) [][]bool {
	leads := make([][]bool, len(arcs[0]))
	for i := range leads {
		leads[i] = make([]bool, len(leads))
		for _, set := range arcs {
			for _, j := range set[i] {
				leads[i][j] = true
			}
		}
	}
	for via := range leads {
		for i := range leads {
			for j := range leads {
				leads[i][j] = leads[i][j] || leads[i][via] && leads[via][j]
			}
		}
	}
	return leads
}

func TestDrawnGraphs(t *testing.T) {
	random, cyclic := rand.New(rand.NewPCG(1, 2)), 0
	const graphs = 1000
	for range graphs {
		d := draw(random)
		g, found := build(t, "", d.steps)
		if sorted := slices.SortedFunc(slices.Values(g.Order), byIndex); !slices.Equal(sorted, g.Steps) {
			t.Fatalf("%sthe order %s does not have each step once", d.steps, names(g.Order))
		}
		needs, hasCycle := closure(d.from, d.after), false
		for i := range needs {
			hasCycle = hasCycle || needs[i][i]
		}
		if hasCycle != (found != nil) || hasCycle && !strings.Contains(found[0], "cycle:") {
			t.Fatalf("%shas a cycle: %t, but gives %q", d.steps, hasCycle, found)
		}
		if hasCycle {
			cyclic++
			continue
		}
		d.check(t, g, needs)
	}
	if cyclic < graphs/10 || cyclic > graphs*9/10 {
		t.Errorf("%d of %d graphs have a cycle", cyclic, graphs)
	}
}

func byIndex(a, b *graph.Step) int { return a.Index - b.Index }

func (d drawn) check(t *testing.T, g *graph.Graph, needs [][]bool) {
	t.Helper()
	takesRows := closure(d.from)
	for i, step := range g.Steps {
		upstream, downstream := graph.Reach(step, true), graph.Reach(step, false)
		for j, other := range g.Steps {
			if upstream[other] != (i == j || takesRows[i][j]) || downstream[other] != (i == j || takesRows[j][i]) {
				t.Fatalf("%sthe reach of s%d is wrong about s%d", d.steps, i, j)
			}
			follows := slices.Index(g.Order, step) > slices.Index(g.Order, other)
			if needs[i][j] && !follows {
				t.Fatalf("%ss%d needs s%d, but the order is %s", d.steps, i, j, names(g.Order))
			}
			// A load passes one above it only because that one, or a load further up, needs it.
			pulls := func(s *graph.Step) bool { return s.TakesTurns && needs[s.Index][j] }
			if step.TakesTurns && other.TakesTurns && i < j && follows && !slices.ContainsFunc(g.Steps[:i+1], pulls) {
				t.Fatalf("%ss%d has passed s%d in %s", d.steps, j, i, names(g.Order))
			}
		}
	}
}

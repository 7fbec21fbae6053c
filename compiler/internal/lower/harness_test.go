package lower_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/internal/steps"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// Sources and a sink for the tests' pipelines.
const (
	sales = "sales, read_csv: {path: s.csv, " +
		"fields: {id: {type: int, required: true}, shop: string, n: int, note: string}}\n"
	shops = "shops, read_csv: {path: t.csv, fields: {shop: string, city: string, owner: string}}\n"
	out   = "\nout, write_json: {path: out.json}"
)

const header = `version: 1
pipeline: p
partition_schemas: {four: {partitions: 4}}
`

// wire takes a step a line, each starting with its name. A line with no comma after its first word is a top-level key.
func wire(t *testing.T, lines string, diags *diag.List) *lower.Pipeline {
	t.Helper()
	top, list := header, "steps:\n"
	if !strings.Contains(lines, "connections:") {
		top += "connections: {db: {url: data.db}}\n"
	}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line = strings.TrimSpace(line)
		if first, _, _ := strings.Cut(line, " "); strings.HasSuffix(first, ",") {
			list += "- {name: " + line + "}\n"
		} else {
			top += line + "\n"
		}
	}
	definition := load.Bytes("p.yaml", []byte(top+list), diags)
	if definition == nil {
		t.Fatal(lines, diags.All())
	}
	load.NewSchema().Check(definition, "#Pipeline", diags)
	return lower.New(definition, load.NewSchema().Keys("#Kinds"), steps.Kinds(), diags)
}

// build returns a plan that has passed checkPlan.
func build(t *testing.T, lines string) *plan.Pipeline {
	t.Helper()
	var diags diag.List
	p := wire(t, lines, &diags).Build()
	if p == nil {
		t.Fatal(lines, diags.All())
	}
	if problems := checkPlan(p); problems != nil {
		t.Fatalf("%s\n%s", lines, strings.Join(problems, "\n"))
	}
	return p
}

var gateNames = map[plan.GateKind]string{
	plan.Sequence: "sequence", plan.Occurrences: "occurrences", plan.Probe: "probe", plan.OrderCheck: "order",
	plan.AsOf: "as of", plan.Load: "load",
}

// outline gives each phase as its source, and the steps of each loop behind its gate.
func outline(p *plan.Pipeline) string {
	var phases []string
	for _, phase := range p.Phases {
		words := []string{strings.TrimPrefix(fmt.Sprintf("%T:", phase.Source), "*plan.")}
		for _, loop := range phase.Loops {
			if loop.Gate != nil {
				words = append(words, "<"+gateNames[loop.Gate.Kind]+">")
			} else if loop.Inputs > 0 {
				words = append(words, fmt.Sprintf("<merge %d>", loop.Inputs))
			}
			for _, step := range loop.Steps() {
				words = append(words, p.Steps[step].Name)
			}
		}
		phases = append(phases, strings.Join(words, " "))
	}
	return strings.Join(phases, " | ")
}

// opsOf returns the operators of one type, in the order of their phases and loops.
func opsOf[T plan.Op](p *plan.Pipeline) (ops []T) {
	for _, phase := range p.Phases {
		for _, loop := range phase.Loops {
			loop.Body.Walk(func(flow *plan.Flow) {
				for _, op := range flow.Ops {
					if op, ok := op.(T); ok {
						ops = append(ops, op)
					}
				}
			})
		}
	}
	return ops
}

func columnNames(columns []*plan.Column) string {
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return strings.Join(names, " ")
}

// checkPlan returns the ways in which a plan breaks what the code generator and the engine rely on.
func checkPlan(p *plan.Pipeline) []string {
	c := &checker{Pipeline: p, countedIn: map[int]int{}, filledIn: map[*plan.Part]int{}}
	for c.at = range p.Phases {
		c.phase(p.Phases[c.at])
	}
	if len(c.countedIn) != p.Counters {
		c.failf("%d of %d counters count something", len(c.countedIn), p.Counters)
	}
	for _, step := range p.Steps {
		c.counted(step.Name, slices.Concat(step.Read, step.Added, step.Written, step.Filtered, step.Merged)...)
	}
	return c.problems
}

type checker struct {
	*plan.Pipeline
	// at is the index of the phase, and loop that of the loop in it.
	at, loop int
	// countedIn and filledIn give the phase of each counter, and the last that fills each part.
	countedIn map[int]int
	filledIn  map[*plan.Part]int
	problems  []string
}

func (c *checker) failf(format string, args ...any) {
	c.problems = append(c.problems, fmt.Sprintf("phase %d: ", c.at)+fmt.Sprintf(format, args...))
}

func (c *checker) counted(user string, counters ...int) {
	for _, counter := range counters {
		if _, ok := c.countedIn[counter]; !ok {
			c.failf("%s takes counter %d, which has not counted by then", user, counter)
		}
	}
}

func (c *checker) complete(part *plan.Part) {
	if at, ok := c.filledIn[part]; !ok || at >= c.at {
		c.failf("%s is read before an earlier phase has filled it", part.Name)
	}
}

func (c *checker) phase(phase *plan.Phase) {
	for _, needed := range phase.Needs {
		if !slices.Contains(c.Phases[:c.at], needed) {
			c.failf("it needs a phase that does not come before it")
		}
	}
	always, first := []*plan.Column{phase.Row}, []*plan.Column(nil)
	switch source := phase.Source.(type) {
	case *plan.Scan:
		always = append(always, source.File, source.Line, source.Header, source.Record)
		for _, field := range source.Fields {
			first = append(first, field.Column)
		}
	case *plan.Replay:
		first = source.Carry.Columns
	case *plan.Groups:
		first = slices.Concat(source.Part.Grouping.Keys, source.Part.Grouping.State)
	case *plan.Summaries:
		summary := source.Part.Summary
		first = append(slices.Concat(summary.Keys, summary.Results), summary.Rows)
	case *plan.Rejoined:
		first = source.Columns()
	case *plan.Pairs:
		first = slices.Concat(source.Left.Columns, source.Right.Columns,
			[]*plan.Column{source.HasLeft, source.HasRight, source.FirstOfLeft, source.FirstOfRight, source.Matches})
	}
	if _, isScan := phase.Source.(*plan.Scan); !isScan {
		c.complete(phase.Source.Provider())
		if phase.Balances == nil {
			c.failf("rows have waited, and no balance checks them")
		}
	}
	for i, loop := range phase.Loops {
		defined := slices.Concat(always, loop.Carry.Columns)
		switch gate := loop.Gate; {
		case i == 0:
			defined = append(defined, first...)
		case gate != nil && gate.Taken != nil:
			c.complete(gate.Part)
			defined = append(append(defined, gate.Answer, gate.HasKey), gate.Taken.Columns...)
		case gate != nil:
			defined = append(defined, gate.Answer)
		}
		c.loop = i
		c.flow(loop.Body, defined)
	}
	for _, balance := range phase.Balances {
		c.counted(balance.Operator, slices.Concat(balance.In, balance.Out)...)
		if slices.ContainsFunc(balance.In, func(n int) bool { return slices.Contains(balance.Out, n) }) {
			c.failf("the balance of the %s compares a counter with itself", balance.Operator)
		}
	}
}

// flow checks that each column is defined wherever it is read.
func (c *checker) flow(flow *plan.Flow, defined []*plan.Column) {
	defined = slices.Clip(defined)
	reads := func(exprs ...*plan.Expr) {
		for _, column := range columnsOf(exprs) {
			if !slices.Contains(defined, column) {
				c.failf("%s reads %s, which is not defined there", c.Steps[flow.Step].Name, column.Name)
			}
		}
	}
	keeps := func(columns []*plan.Column, keys plan.Keys) {
		reads(append(plan.Refs(columns), keys.Hash...)...)
		reads(keys.Time)
		for _, key := range keys.Order {
			reads(key.Value)
		}
	}
	for _, op := range flow.Ops {
		switch op := op.(type) {
		case *plan.Let:
			reads(op.Value)
			if op.Value.Nullable && !op.Column.Nullable || op.Value.Type != op.Column.Type {
				c.failf("%s cannot hold its value", op.Column.Name)
			}
			defined = append(defined, op.Column)
		case *plan.Number:
			defined = append(defined, op.Column)
		case *plan.Explode:
			reads(op.Text)
			defined = append(defined, op.Piece, op.Index)
		case *plan.Slide:
			if c.loop > 0 {
				c.failf("state is carried in a loop that does not read the pass")
			}
			defined = append(defined, op.State...)
			for _, frame := range op.Frames {
				reads(frame.Value)
				defined = append(defined, frame.Result, frame.Count, frame.Carries)
			}
		case *plan.Count:
			reads(op.When, op.By)
			if _, twice := c.countedIn[op.Counter]; twice {
				c.failf("counter %d counts in two places", op.Counter)
			}
			c.countedIn[op.Counter] = c.at
		case *plan.Check:
			reads(op.Bad, op.Problem, op.Description, op.Text)
		case *plan.Guard:
			reads(op.File, op.Line, op.Base, op.Position)
			if op.Rejects != nil {
				c.flow(op.Rejects, append(slices.Clip(defined), op.Count, op.Fields, op.Codes, op.Descriptions))
			}
		case *plan.Divert:
			reads(op.When)
			c.flow(op.To, defined)
		case *plan.Drain:
			reads(plan.Refs(op.Carry.Columns)...)
			c.flow(op.Body, op.Carry.Columns)
		case *plan.Write:
			reads(slices.Concat(op.Route, op.Values)...)
		case *plan.FormatLine:
			reads(op.Values...)
			defined = append(defined, op.Into)
		case *plan.Fold:
			reads(plan.Refs(slices.Concat(op.Part.Grouping.Keys, op.Part.Grouping.Args))...)
			c.filledIn[op.Part] = c.at
		case *plan.Collect:
			summary := op.Part.Summary
			reads(plan.Refs(slices.Concat(summary.Keys, summary.Ranked, summary.Distinct))...)
			c.filledIn[op.Part] = c.at
		case *plan.Store:
			reads(op.CanMatch)
			keeps(op.Carry.Columns, op.Keys)
			c.filledIn[op.Target.Part] = c.at
		case *plan.Enqueue:
			reads(append(slices.Clip(op.Values), op.Position)...)
			keeps(op.Loop.Carry.Columns, op.Keys)
			if slices.Index(c.Phases[c.at].Loops, op.Loop) <= c.loop {
				c.failf("rows are queued for a loop that is not a later one of the phase")
			}
		}
	}
	for _, next := range flow.Next {
		c.flow(next, defined)
	}
}

func columnsOf(exprs []*plan.Expr) (columns []*plan.Column) {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		read := columnsOf(e.Args)
		switch e.Kind {
		case plan.Ref:
			read = append(read, e.Column)
		case plan.Bind:
			read = slices.DeleteFunc(read, func(c *plan.Column) bool { return c == e.Column })
		}
		columns = append(columns, read...)
	}
	return columns
}

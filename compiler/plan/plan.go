// Package plan is the typed description of a pipeline that the compiler hands to the code generator.
//
// A pipeline is a list of phases, a phase is a list of loops over one block of rows, and a loop's body is a tree of
// flows. A row is no value here: it is the set of columns that are defined at a point of a flow. Wherever rows wait,
// between loops or between phases, a [Carry] lists the columns that are still needed.
package plan

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Pipeline is a checked pipeline, ready to be written as Go.
type Pipeline struct {
	spec.Pipeline
	// File is the base name of the definition, and Lines the line of each step in it.
	File  string
	Lines []int
	// Compiler and Hash identify the compiler's version and the definition's meaning.
	Compiler, Hash string
	// Zone is the name of the time zone; empty for UTC.
	Zone string
	// Storage says that the definition asks for s3:// paths.
	Storage bool

	Parts  []*Part
	Phases []*Phase
	// Routes says how rows travel along each hop that involves copies or partitions.
	Routes []Route
	// Endpoints lists the steps that read or write files or tables.
	Endpoints []spec.Endpoint

	// Workflow is set if the definition is one. It then has parameters and parts, but no steps.
	Workflow *Workflow
	Handover Handover
}

// Column is one value of a row. Columns are told apart by identity, so a rename needs no new one.
type Column struct {
	// ID orders columns by creation.
	ID int
	// Name is only a hint for naming variables.
	Name     string
	Type     spec.Type
	Nullable bool
}

// Carry lists the columns that waiting rows keep. [Pipeline.Prune] fills it in.
type Carry struct {
	// Offered limits the choice to the columns that one side of a join or lookup defines.
	Offered []*Column
	Columns []*Column
}

// Part is an object that lives for the whole run: a reader, a writer, a table, a compiled mask.
type Part struct {
	// Name is a hint for naming its variable.
	Name string
	Make Invoke
	// Grouping is set, in place of Make, for the table of a group.
	Grouping *Grouping
	// Summary is set for the percentiles and distinct counts of a group.
	Summary *Summary
	Step    int

	// Format is that of a reader or a writer, and Driver that of a connection. Other parts have the zero values.
	Format Format
	Driver Driver
	// Connection is the part through which a reader or a writer reaches its table. Overwrites marks a writer that
	// changes or removes rows which the table already has.
	Connection *Part
	Overwrites bool
	// Shipping says how a target's rows travel between shards, for explain. It is empty if they cannot.
	Shipping string
}

// Invoke is a call that makes a part. Arguments are plain Go values, parts, other calls, or a [Context].
type Invoke struct {
	// Package is an import path; if empty, Name is a method of the run.
	Package, Name string
	Args          []any
}

// Context stands for an argument that only generated code can name.
type Context int

// The contextual arguments.
const (
	TheRun Context = iota
	TheStep
)

// Labelled is an argument that would mean nothing on its own, such as a number or nil, with a word on what it is.
type Labelled struct {
	Label string
	Value any
}

// Nil returns the untyped nil as an argument, with what it stands for.
func Nil(meaning string) Labelled { return Labelled{Label: meaning} }

// Symbol names a function or constant of a runtime package, as an argument.
type Symbol struct{ Package, Name string }

// Phase carries the rows of one source through its loops.
type Phase struct {
	Step   int
	Source Source
	Loops  []*Loop
	// Row is the position of the source's row in the phase.
	Row *Column
	// Needs lists the phases that must have ended first; Tables those among them that build tables to consult.
	Needs, Tables []*Phase
	OnlyRejects   bool
	Outputs       []Output
	Spread        Spread
	// Sees is set for a read through a connection that the run writes to. It lists the steps that have written by then.
	Sees []int
	// PassedOver lists the counters of a row that fails one of the bounds of the scan.
	PassedOver []int
	// Balances must hold once the source has given its last row.
	Balances []spec.Balance
}

// Output is a target that a phase fills.
type Output struct {
	Target
	Step        int
	OnlyRejects bool
	// Rows is the counter of the rows that it is given.
	Rows int
}

// Target is a part, or one of its inlets, that takes rows.
type Target struct {
	Part *Part
	// Inlet is the method that gives the inlet, with its argument if it has one.
	Inlet string
	Args  []any
}

// Loop is one pass over a block. The first loop of a phase reads the source; each other reads rows that earlier
// loops have queued for it.
type Loop struct {
	Step int
	Body *Flow
	// Inputs is the number of queues. Several are merged by position, and ties go to the lower input.
	Inputs int
	Carry  Carry
	Gate   *Gate
}

// Gate is a question about each queued row that is answered for the whole block at once, between two loops.
type Gate struct {
	Kind GateKind
	Part *Part
	// Answer is an int for Sequence and Occurrences, and a bool for the others.
	Answer *Column
	// Taken holds the columns that a Probe takes from the match.
	Taken *Carry
}

// GateKind is the question that a gate answers.
type GateKind int

// The kinds of gate.
const (
	Sequence    GateKind = iota // how many rows came before this one?
	Occurrences                 // how many of them had this key?
	Probe                       // is this key in the table?
	OrderCheck                  // does this row sort before the one before it?
	Load                        // does the database refuse this row? If so, it may have noted a fault.
)

// Flow is a straight run of operators. Each of Next then gets every row that comes through.
type Flow struct {
	// Step is the step that the operators belong to.
	Step int
	Ops  []Op
	Next []*Flow
}

// Route is how rows travel along a hop, for explain.
type Route struct {
	From, To int
	// Swimlane marks a hop on which every row stays in its partition.
	Swimlane bool
	Reason   string
}

// Walk visits a flow and every flow that its rows can reach within the loop.
func (f *Flow) Walk(visit func(*Flow)) {
	visit(f)
	for _, op := range f.Ops {
		switch op := op.(type) {
		case *Divert:
			op.To.Walk(visit)
		case *Drain:
			op.Body.Walk(visit)
		case *Guard:
			if op.Rejects != nil {
				op.Rejects.Walk(visit)
			}
		}
	}
	for _, next := range f.Next {
		next.Walk(visit)
	}
}

// Steps returns the steps that are fused in the loop, in the order of the definition.
func (l *Loop) Steps() (steps []int) {
	l.Body.Walk(func(f *Flow) { steps = append(steps, f.Step) })
	slices.Sort(steps)
	return slices.Compact(steps)
}

// Workflow is what a workflow has in place of steps and phases.
type Workflow struct {
	// Actions is in written order.
	Actions []Action
	// Result names the action whose result rows are handed up to a caller.
	Result string
}

// Action is a checked action.
type Action struct {
	spec.Action
	Line int
	// Detail says in a few words what the action works on.
	Detail string
	// Task makes its work. Besides the usual arguments, it may take a callee's *Pipeline, a *Expr that is a bool,
	// and any number of [Assignment].
	Task Invoke
}

// Assignment gives a variable the value of a text expression if it has one, and else that of a template.
type Assignment struct {
	Name, Template string
	Compute        *Expr
}

// Handover is what a definition exchanges with a workflow that calls it.
type Handover struct {
	Variables []spec.Field
	// Result holds the fields of the rows that it hands up, and Reads names those that it needs of rows it is given.
	Result []spec.Field
	Reads  []string
}

// Callee returns the pipeline or workflow that the action runs, or nil.
func (a Action) Callee() *Pipeline {
	for _, arg := range a.Task.Args {
		if callee, ok := arg.(*Pipeline); ok {
			return callee
		}
	}
	return nil
}

// ParamNames returns the names of the definition's parameters.
func (p *Pipeline) ParamNames() []string {
	return lists.Map(p.Params, func(param spec.Param) string { return param.Name })
}

// Actions returns those of a workflow. A pipeline has none.
func (p *Pipeline) Actions() []Action {
	if p.Workflow == nil {
		return nil
	}
	return p.Workflow.Actions
}

// Callees returns what the definition's own actions run.
func (p *Pipeline) Callees() []*Pipeline {
	return lists.Filter(lists.Map(p.Actions(), Action.Callee), func(callee *Pipeline) bool { return callee != nil })
}

// WithCallees returns the definition and all that it calls, each once and after those that it calls itself.
func (p *Pipeline) WithCallees() (all []*Pipeline) {
	seen := map[*Pipeline]bool{}
	var visit func(*Pipeline)
	visit = func(p *Pipeline) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, callee := range p.Callees() {
			visit(callee)
		}
		all = append(all, p)
	}
	visit(p)
	return all
}

// LinksStorage reports whether any definition of a binary asks for s3:// paths. All of them then take such paths,
// since a workflow hands its parameters down.
func (p *Pipeline) LinksStorage() bool {
	return slices.ContainsFunc(p.WithCallees(), func(p *Pipeline) bool { return p.Storage })
}

// AllEndpoints returns the endpoints of a pipeline, or those of the pipelines that a workflow runs. A definition that
// several actions run is listed under the first, so the list cannot grow faster than the project.
func (p *Pipeline) AllEndpoints() (all []spec.Endpoint) {
	seen := map[*Pipeline]bool{nil: true}
	var visit func(p *Pipeline, prefix string)
	visit = func(p *Pipeline, prefix string) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, endpoint := range p.Endpoints {
			endpoint.Step = prefix + endpoint.Step
			all = append(all, endpoint)
		}
		for _, action := range p.Actions() {
			visit(action.Callee(), prefix+action.Name+"/")
		}
	}
	visit(p, "")
	return all
}

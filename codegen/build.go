package codegen

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// build writes the function that makes the parts of a run, and returns its phases.
func (p *program) build() jen.Code {
	p.nameParts()
	workers := make([]string, len(p.Phases))
	for i, phase := range p.Phases {
		workers[i] = p.globals.take("from " + p.Steps[phase.Step].Name)
	}

	var functions, phases []jen.Code
	for i, phase := range p.Phases {
		comment := jen.Line().Commentf("Phase %d takes the rows of %s.", i+1, commentSafe(p.Steps[phase.Step].Name))
		functions = append(functions, comment, declare(workers[i], p.worker(phase)))
		phases = append(phases, keyed(p.phases[i], p.describePhase(phase, workers[i])))
	}
	phaseList := sliceOf(p.runtime("engine", "Phase"))
	result := jen.Line().Return(composite(phaseList, phases...).write())
	run := jen.Id("run").Add(pointerTo(p.runtime("engine", "Run")).write())
	return documented("build makes the parts of one run, and returns its phases.").Func().Id("build").Params(run).
		Add(phaseList.write()).Block(slices.Concat(p.makeParts(), functions, []jen.Code{result})...)
}

func (p *program) nameParts() {
	for _, part := range p.Parts {
		switch {
		case p.isTimezone(part):
			p.parts[part] = &variable{name: "timezone"}
		case len(strings.Fields(part.Name)) > 1: // it already says what it is to its step
			p.parts[part] = &variable{name: p.globals.take(part.Name)}
		default:
			p.parts[part] = &variable{name: p.globals.take(part.Name, part.Name+" part")}
		}
	}
}

// isTimezone reports whether a part is the definition's time zone, which the package declares anyway.
func (p *program) isTimezone(part *plan.Part) bool { return reflect.DeepEqual(part.Make, p.loadZone()) }

// makeParts declares the parts that are used. It goes backward, since a part may be all that uses an earlier one.
func (p *program) makeParts() (declarations []jen.Code) {
	for _, part := range slices.Backward(p.Parts) {
		v := p.parts[part]
		switch {
		case !v.used && part.Standalone:
			declarations = append(declarations, p.invoke(part.Make, part.Step).write())
		case !v.used || p.isTimezone(part):
		case part.Grouping != nil:
			made := p.runtime("op/group", "New").call(id("run"), p.step(part.Step), id(p.groups[part].definition))
			declarations = append(declarations, declare(v.name, made))
		case p.joins[part] != nil:
			made := p.invoke(part.Make, part.Step, id(p.joins[part].definition))
			declarations = append(declarations, declare(v.name, made))
		default:
			declarations = append(declarations, declare(v.name, p.invoke(part.Make, part.Step, p.bounds(part)...)))
		}
	}
	slices.Reverse(declarations)
	return declarations
}

// bounds returns those of a reader, if the part is one.
func (p *program) bounds(part *plan.Part) (bounds []code) {
	for _, phase := range p.Phases {
		scan, reads := phase.Source.(*plan.Scan)
		if !reads || scan.Part != part {
			continue
		}
		for _, bound := range scan.Bounds {
			constructor, limit := "IntBound", bound.Value
			if limit.Type.Variable() {
				constructor = "TextBound"
			}
			var v code
			if limit.Kind == plan.Shared { // its own variable may be declared after the reader
				v = p.invoke(limit.Part.Make, limit.Part.Step)
			} else {
				v = explained(p.constant(limit.Value), limit)
			}
			bounds = append(bounds,
				p.runtime("format", constructor).call(p.fieldIndex(part, bound.Field), text(bound.Symbol), v))
		}
	}
	return bounds
}

func (p *program) invoke(call plan.Invoke, step int, more ...code) code {
	function := id("run").dot(call.Name)
	if call.Package != "" {
		function = p.qualified(call.Package, call.Name)
	}
	return function.call(append(p.arguments(call.Args, step), more...)...)
}

func (p *program) arguments(args []any, step int) []code {
	codes := make([]code, len(args))
	for i, arg := range args {
		codes[i] = p.argument(arg, step)
	}
	return codes
}

func (p *program) argument(arg any, step int) code {
	switch arg := arg.(type) {
	case *plan.Part:
		return p.parts[arg].code()
	case plan.Invoke:
		return p.invoke(arg, step)
	case plan.Symbol:
		return p.qualified(arg.Package, arg.Name)
	case plan.Context:
		if arg == plan.TheStep {
			return p.step(step)
		}
		return id("run")
	case plan.Labelled:
		return p.argument(arg.Value, step).labelled(arg.Label)
	case nil:
		return id("nil")
	}
	return fixed(p.literal(arg))
}

func (p *program) target(t plan.Target) code {
	part := p.parts[t.Part].code()
	if t.Inlet == "" {
		return part
	}
	return part.dot(t.Inlet).call(p.arguments(t.Args, t.Part.Step)...)
}

func (p *program) describePhase(phase *plan.Phase, worker string) jen.Code {
	var loops [][]int
	for _, loop := range phase.Loops {
		loops = append(loops, loop.Steps())
	}
	var tables []int
	for _, table := range phase.Tables {
		tables = append(tables, slices.Index(p.Phases, table))
	}
	slices.Sort(tables)
	return jen.Custom(braces(true),
		keyed("Step", p.step(phase.Step).write()),
		keyed("Source", p.parts[phase.Source.Provider()].code().write()),
		keyed("Worker", jen.Id(worker)),
		p.field("Loops", loops, p.steps...),
		p.outputs("Targets", phase, false),
		p.outputs("RejectTargets", phase, true),
		p.field("OnlyRejects", phase.OnlyRejects),
		p.field("Needs", p.needs(phase), p.phases...),
		p.join(phase),
		p.field("Tables", slices.Compact(tables), p.phases...),
		p.field("Round", phase.Spread.Round),
		p.field("Whole", phase.Spread.Whole && phase.Spread.Round > 0),
		p.field("Balances", phase.Balances),
		p.field("PassedOver", phase.PassedOver, p.counters...),
		p.field("Ahead", phase.Ahead),
		p.vouchers(phase),
		p.field("Prefers", lists.Map(phase.Prefers, func(v *plan.Phase) int { return slices.Index(p.Phases, v) }),
			p.phases...),
		p.field("Filters", phase.Filters),
	)
}

// needs returns the phases that a run must keep before one.
func (p *program) needs(phase *plan.Phase) (numbers []int) {
	for _, needed := range slices.Concat(phase.Needs, phase.Follows, p.Rivals(phase)) {
		numbers = lists.AppendNew(numbers, slices.Index(p.Phases, needed))
	}
	return numbers
}

// join describes a join to the run, which may then choose the order of its sides. In one that can stop, the order
// decides what is published.
func (p *program) join(phase *plan.Phase) jen.Code {
	pairs, joins := phase.Source.(*plan.Pairs)
	if !joins || p.CanStop() {
		return jen.Null()
	}
	number := func(side *plan.Phase) jen.Code { return jen.Id(p.phases[slices.Index(p.Phases, side)]) }
	return keyed("Join", jen.Op("&").Add(p.runtime("engine", "Join").write()).Values(
		keyed("Left", number(pairs.LeftPhase)), keyed("Right", number(pairs.RightPhase)),
		p.field("DropsRight", pairs.DropsRight)))
}

func (p *program) outputs(field string, phase *plan.Phase, onlyRejects bool) jen.Code {
	var outputs []jen.Code
	for _, output := range phase.Outputs {
		if output.OnlyRejects == onlyRejects {
			outputs = append(outputs, jen.Values(
				keyed("Step", p.step(output.Step).write()),
				keyed("Target", p.target(output.Target).write()),
				p.field("Rows", []int{output.Rows}, p.counters...),
				p.field("Feeds", p.consumers[output.Part], p.phases...),
			))
		}
	}
	if outputs == nil {
		return jen.Null()
	}
	return keyed(field, composite(sliceOf(p.runtime("engine", "Output")), outputs...).write())
}

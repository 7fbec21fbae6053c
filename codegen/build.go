package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// build writes the function that makes the parts of a run, and returns its phases.
func (p *program) build() jen.Code {
	for _, part := range p.Parts {
		p.parts[part] = &variable{name: p.names.take(part.Name)}
	}
	workers := make([]string, len(p.Phases))
	for i, phase := range p.Phases {
		workers[i] = p.names.take("from " + p.Steps[phase.Step].Name)
	}

	var functions, phases []jen.Code
	for i, phase := range p.Phases {
		functions = append(functions, jen.Line().Commentf("Phase %d takes the rows of %s.", i+1, commentSafe(p.Steps[phase.Step].Name)),
			jen.Id(workers[i]).Op(":=").Add(p.worker(phase)))
		phases = append(phases, p.describePhase(phase, workers[i]))
	}
	phaseList := jen.Index().Add(p.runtime("engine", "Phase").write())
	body := slices.Concat(p.makeParts(), functions, []jen.Code{jen.Line().Return(jen.Add(phaseList).Custom(braces(true), phases...))})
	return jen.Func().Id("build").Params(jen.Id("run").Op("*").Add(p.runtime("engine", "Run").write())).Add(phaseList).Block(body...)
}

// makeParts declares the parts that are used. It goes backward, since a part may be all that uses an earlier one.
func (p *program) makeParts() (declarations []jen.Code) {
	for _, part := range slices.Backward(p.Parts) {
		v := p.parts[part]
		if !v.used {
			continue
		}
		var made code
		if part.Grouping != nil {
			made = p.runtime("op/group", "New").call(id("run"), p.step(part.Step), id(p.groups[part].definition))
		} else {
			made = p.invoke(part.Make, part.Step)
		}
		declarations = append(declarations, jen.Id(v.name).Op(":=").Add(made.write()))
	}
	slices.Reverse(declarations)
	return declarations
}

func (p *program) invoke(call plan.Invoke, step int) code {
	function := id("run").dot(call.Name)
	if call.Package != "" {
		function = p.qualified(call.Package, call.Name)
	}
	return function.call(p.arguments(call.Args, step)...)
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
	var loops []jen.Code
	for _, loop := range phase.Loops {
		var steps []jen.Code
		for _, step := range loop.Steps() {
			steps = append(steps, p.step(step).write())
		}
		loops = append(loops, jen.Values(steps...))
	}
	fields := []jen.Code{
		keyed("Step", p.step(phase.Step).write()),
		keyed("Source", p.parts[phase.Source.Provider()].code().write()),
		keyed("Worker", jen.Id(worker)),
		keyed("Loops", jen.Index().Index().Int().Values(loops...)),
	}
	fields = append(fields, p.outputs("Targets", phase, false), p.outputs("RejectTargets", phase, true))
	if phase.OnlyRejects {
		fields = append(fields, keyed("OnlyRejects", jen.True()))
	}
	var tables []int
	for _, table := range phase.Tables {
		tables = append(tables, slices.Index(p.Phases, table))
	}
	if tables != nil {
		fields = append(fields, keyed("Tables", p.literal(slices.Compact(slices.Sorted(slices.Values(tables))))))
	}
	if spread := phase.Spread; spread.Round > 0 {
		fields = append(fields, keyed("Round", jen.Lit(spread.Round)))
		if spread.Whole {
			fields = append(fields, keyed("Whole", jen.True()))
		}
	}
	if phase.Balances != nil {
		fields = append(fields, keyed("Balances", p.literal(phase.Balances)))
	}
	if phase.Serial {
		fields = append(fields, keyed("Serial", jen.True()))
	}
	return jen.Custom(braces(true), fields...)
}

func (p *program) outputs(field string, phase *plan.Phase, onlyRejects bool) jen.Code {
	var outputs []jen.Code
	for _, output := range phase.Outputs {
		if output.OnlyRejects != onlyRejects {
			continue
		}
		fields := []jen.Code{keyed("Step", p.step(output.Step).write()), keyed("Target", p.target(output.Target).write())}
		fields = append(fields, keyed("Rows", p.literal([]int{output.Rows})))
		if feeds := p.consumers[output.Part]; feeds != nil {
			fields = append(fields, keyed("Feeds", p.literal(feeds)))
		}
		outputs = append(outputs, jen.Values(fields...))
	}
	if outputs == nil {
		return jen.Null()
	}
	return keyed(field, jen.Index().Add(p.runtime("engine", "Output").write()).Custom(braces(len(outputs) > 1), outputs...))
}

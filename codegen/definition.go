package codegen

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// nameIndexes names the constants for what the plan and the runtime know by number.
func (p *program) nameIndexes() {
	for _, step := range p.Steps {
		p.steps = append(p.steps, p.globals.take("step "+step.Name))
	}
	for _, phase := range p.Phases {
		p.phases = append(p.phases, p.globals.take("phase "+p.Steps[phase.Step].Name))
	}
	for _, hint := range p.counterHints() {
		p.counters = append(p.counters, p.globals.take(hint))
	}
	p.counters = append(p.counters, "counters") // as the last constant, it is the number of the others
}

// counterHints names each counter after the step that keeps it, and the most telling of its uses there.
func (p *program) counterHints() []string {
	owners, uses := make([]int, p.Counters), make([]string, p.Counters)
	for _, phase := range p.Phases {
		for _, loop := range phase.Loops {
			loop.Body.Walk(func(flow *plan.Flow) {
				for _, op := range flow.Ops {
					if count, ok := op.(*plan.Count); ok {
						owners[count.Counter] = flow.Step
					}
				}
			})
		}
	}
	use := func(step int, use string, counters ...int) {
		for _, counter := range counters {
			if owners[counter] == step {
				uses[counter] = cmp.Or(uses[counter], use)
			}
		}
	}

	for _, step := range p.Steps {
		for _, hop := range step.From {
			switch hop.Kind {
			case spec.RejectHop:
				use(hop.Step, "rejects", hop.Rows...)
			case spec.BranchHop:
				use(hop.Step, "to "+step.Name, hop.Rows...)
			}
		}
	}
	for i, step := range p.Steps {
		for _, side := range step.Sides {
			use(i, "matched of "+side.From, side.Matched)
			use(i, "unmatched of "+side.From, side.Unmatched)
		}
		use(i, "filtered early", step.Early...)
		use(i, "added", step.Added...)
		use(i, "filtered", step.Filtered...)
		use(i, "merged", step.Merged...)
		use(i, "written", step.Written...)
		use(i, "read", step.Read...)
	}
	for _, phase := range p.Phases {
		for _, balance := range phase.Balances {
			use(balance.Step, "into "+balance.Operator, balance.In...)
			use(balance.Step, "out of "+balance.Operator, balance.Out...)
		}
		for _, voucher := range phase.Vouchers {
			use(owners[voucher.Counter], "in doubt", voucher.Counter)
		}
		for _, output := range phase.Outputs {
			use(output.Step, "stored", output.Rows)
		}
	}
	for counter, owner := range owners {
		uses[counter] = p.Steps[owner].Name + " " + cmp.Or(uses[counter], "rows")
	}
	return uses
}

// enumerate declares constants that count from 0.
func enumerate(comment string, names []string) jen.Code {
	if len(names) == 0 {
		return jen.Null()
	}
	constants := []jen.Code{jen.Id(names[0]).Op("=").Iota()}
	for _, name := range names[1:] {
		constants = append(constants, jen.Id(name))
	}
	return documented(comment).Const().Defs(constants...)
}

// definition describes the pipeline as data, in the variable "pipeline".
func (p *program) definition(storage bool) []jen.Code {
	var paths, inputs []string
	for _, endpoint := range p.Endpoints {
		paths = append(paths, endpoint.Paths...)
		if !endpoint.Output {
			inputs = append(inputs, endpoint.Paths...)
		}
	}
	if p.State != nil && p.State.Path != "" {
		paths = append(paths, p.State.Path)
	}
	timezone, zoneField := p.timezone()
	fields := []jen.Code{
		p.field("Pipeline", p.Pipeline.Pipeline), keyed("Build", jen.Id("build")), zoneField,
		p.field("InputPaths", inputs), p.field("Paths", paths),
	}
	if storage {
		fields = append(fields, keyed("Storage", p.runtime("storage/s3", "Open").write()))
	}

	declarations := []jen.Code{
		enumerate("The steps, in the order of the definition.", p.steps),
		enumerate("The phases, in the order in which they run.", p.phases),
		enumerate("The counters of rows, and how many there are.", p.counters),
		timezone,
		jen.Var().Id("pipeline").Op("=").Add(composite(p.runtime("engine", "Pipeline"), fields...).write()),
	}
	if p.folder != "" {
		entry := documented("Pipeline is what a workflow or a test runs.").Var().Id("Pipeline").Op("=&").Id("pipeline")
		declarations = append(declarations, entry)
	}
	return declarations
}

// timezone returns the declaration of the definition's time zone, and the field that gives it to the runtime.
// Both are empty for UTC.
func (p *program) timezone() (declaration, field jen.Code) {
	if p.Zone == "" {
		return jen.Null(), jen.Null()
	}
	return jen.Var().Id("timezone").Op("=").Add(p.invoke(p.loadZone(), 0).write()), keyed("Zone", jen.Id("timezone"))
}

func (p *program) loadZone() plan.Invoke {
	return plan.Invoke{Package: runtimePath + "value/zone", Name: "Must", Args: []any{p.Zone}}
}

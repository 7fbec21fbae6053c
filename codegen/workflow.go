package codegen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// workflowFile is the Go of one workflow, while it is being written.
type workflowFile struct {
	*program
	functions []jen.Code
}

// workflow declares the variable "Workflow", and the functions for its expressions.
func (p *program) workflow(storage bool) []jen.Code {
	w := &workflowFile{program: p}
	p.nameParts()
	var actions []jen.Code
	for _, action := range p.Workflow.Actions {
		place := fmt.Sprintf("%s:%d", p.File, action.Line)
		actions = append(actions, documented(sourceComment(action.Name, action.Kind, place)).
			Custom(braces(true), keyed("Action", p.literal(action.Action)), keyed("Task", w.task(action))))
	}
	described := spec.Workflow{
		Name: p.Name, Description: p.Description, Params: p.Params, RunConfigs: p.RunConfigs, Result: p.Workflow.Result,
	}
	timezone, zoneField := p.timezone()
	fields := []jen.Code{keyed("Workflow", p.literal(described)), zoneField}
	if storage {
		fields = append(fields, keyed("Storage", p.runtime("storage/s3", "Open").write()))
	}
	fields = append(fields,
		keyed("Actions", composite(sliceOf(p.runtime("workflow", "Action")), actions...).write()))
	workflow := composite(p.runtime("workflow", "Workflow"), fields...)
	entry := documented("Workflow starts at its first action.").Var().Id("Workflow").Op("=&").Add(workflow.write())
	return append([]jen.Code{timezone, entry}, w.functions...)
}

func (w *workflowFile) task(action plan.Action) jen.Code {
	var args []code
	for _, arg := range action.Task.Args {
		switch arg := arg.(type) {
		case *plan.Pipeline:
			args = append(args, w.callee(arg))
		case *plan.Expr:
			args = append(args, w.expression("check "+action.Name, arg))
		case plan.Assignment:
			name, value := keyed("Name", jen.Lit(arg.Name)), keyed("Template", jen.Lit(arg.Template))
			if arg.Compute != nil {
				value = keyed("Compute", w.expression("compute "+arg.Name, arg.Compute).write())
			}
			args = append(args, fixed(w.runtime("workflow", "Assignment").write().Values(name, value)))
		default:
			args = append(args, w.argument(arg, 0))
		}
	}
	list := jen.Options{Open: "(", Close: ")", Separator: ",", Multi: action.Kind == "set"}
	return w.qualified(action.Task.Package, action.Task.Name).write().Custom(list, writeAll(args)...)
}

// expression adds a function that evaluates an expression which is never null, and returns its name.
func (w *workflowFile) expression(hint string, e *plan.Expr) code {
	name := w.globals.take(hint)
	for _, part := range w.parts {
		part.used = false
	}
	f := w.newFunction()
	f.emit(jen.Return(f.eval(e, "result").value.write()))
	f.finish()
	w.functions = append(w.functions, jen.Func().Id(name).
		Params(jen.Id("run").Add(w.runtime("workflow", "Scope").write()), w.blockParam()).
		Add(w.goType(e.Type).write()).Block(append(w.makeParts(), f.statements...)...))
	return id(name)
}

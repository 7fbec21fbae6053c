package codegen

import (
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// calleesFolder holds a package for each pipeline and workflow that the top one calls.
const calleesFolder = "callees"

// generateWorkflow writes the top workflow into the main package.
func generateWorkflow(top *plan.Pipeline) (map[string][]byte, error) {
	files, packages, taken := map[string][]byte{}, map[*plan.Pipeline]string{}, newNames()
	for _, definition := range top.WithCallees() {
		name, folder := "main", "."
		if definition != top {
			// The suffix keeps clear of every name that Go or Windows will not have for a folder.
			name = taken.take(strings.ToLower(camelCase(definition.Name)) + strings.ToLower(entryOf(definition)))
			folder = path.Join(calleesFolder, name)
			packages[definition] = path.Join(runtimePath, "..", folder)
		}
		p := newProgram(definition, name)
		p.storage = top.LinksStorage()
		if err := p.writeCallable(packages); err != nil {
			return nil, err
		}
		for file, source := range p.files {
			files[path.Join(folder, file)] = source
		}
	}
	return files, nil
}

// entryOf names the variable that a callee's package exports.
func entryOf(definition *plan.Pipeline) string {
	if definition.Workflow != nil {
		return "Workflow"
	}
	return "Pipeline"
}

func (p *program) writeCallable(packages map[*plan.Pipeline]string) error {
	if p.Workflow == nil {
		if err := p.writePackage(); err != nil {
			return err
		}
		return p.writeFile("entry.go", jen.Comment("Pipeline is what a workflow runs.").Line().Var().Id("Pipeline").Op("=").Op("&").Id("pipeline"))
	}
	w := &workflowFile{program: p, packages: packages}
	if err := p.writeFile("workflow.go", w.declarations()...); err != nil || p.packageName != "main" {
		return err
	}
	return p.writeFile("main.go", jen.Func().Id("main").Params().Block(
		p.runtime("cli", "Main").write().Call(p.runtime("cli", "Program").write().Custom(braces(true),
			keyed("Workflow", jen.Id("Workflow")), keyed("Compiler", jen.Lit(p.Compiler)), keyed("Hash", jen.Lit(p.Hash)),
			keyed("Endpoints", p.literal(p.AllEndpoints())),
		)),
	))
}

// workflowFile is the Go of one workflow, while it is being written.
type workflowFile struct {
	*program
	packages  map[*plan.Pipeline]string
	functions []jen.Code
}

func (w *workflowFile) declarations() (declarations []jen.Code) {
	w.names["workflow"] = 1
	for _, importPath := range w.packages {
		w.names[path.Base(importPath)] = 1
	}
	for _, part := range w.Parts {
		w.parts[part] = &variable{name: w.names.take(part.Name)}
	}
	var actions []jen.Code
	for _, action := range w.Workflow.Actions {
		comment := jen.Commentf("%s: %s (%s:%d)", commentSafe(action.Name), action.Kind, commentSafe(w.File), action.Line).Line()
		actions = append(actions, comment.Custom(braces(true), keyed("Action", w.literal(action.Action)), keyed("Task", w.task(action))))
	}
	described := spec.Workflow{Name: w.Name, Description: w.Description, Params: w.Params, RunConfigs: w.RunConfigs, Result: w.Workflow.Result}
	fields := []jen.Code{keyed("Workflow", w.literal(described))}
	if w.Zone != "" {
		declarations = append(declarations, jen.Var().Id("timezone").Op("=").Add(w.runtime("value/zone", "Must").call(text(w.Zone)).write()))
		fields = append(fields, keyed("Zone", jen.Id("timezone")))
	}
	fields = append(fields, keyed("Actions", jen.Index().Add(w.runtime("workflow", "Action").write()).Custom(braces(true), actions...)))
	entry := jen.Comment("Workflow starts at its first action.").Line().
		Var().Id("Workflow").Op("=").Op("&").Add(w.runtime("workflow", "Workflow").write()).Custom(braces(true), fields...)
	return slices.Concat(declarations, []jen.Code{entry}, w.functions)
}

func (w *workflowFile) task(action plan.Action) jen.Code {
	var args []code
	for _, arg := range action.Task.Args {
		switch arg := arg.(type) {
		case *plan.Pipeline:
			args = append(args, w.qualified(w.packages[arg], entryOf(arg)))
		case *plan.Expr:
			args = append(args, w.expression("check "+action.Name, arg))
		case plan.Assignment:
			value := keyed("Template", jen.Lit(arg.Template))
			if arg.Compute != nil {
				value = keyed("Compute", w.expression("compute "+arg.Name, arg.Compute).write())
			}
			args = append(args, fixed(w.runtime("workflow", "Assignment").write().Values(keyed("Name", jen.Lit(arg.Name)), value)))
		default:
			args = append(args, w.argument(arg, 0))
		}
	}
	list := jen.Options{Open: "(", Close: ")", Separator: ",", Multi: action.Kind == "set"}
	return w.qualified(action.Task.Package, action.Task.Name).write().Custom(list, writeAll(args)...)
}

// expression adds a function that evaluates an expression which is never null, and returns its name.
func (w *workflowFile) expression(hint string, e *plan.Expr) code {
	name := w.names.take(hint)
	for _, part := range w.parts {
		part.used = false
	}
	f := w.newFunction()
	f.emit(jen.Return(f.eval(e, "result").value.write()))
	f.finish()
	w.functions = append(w.functions, jen.Func().Id(name).
		Params(jen.Id("run").Add(w.runtime("workflow", "Scope").write()), jen.Id("b").Op("*").Add(w.runtime("engine", "Block").write())).
		Add(w.goType(e.Type).write()).Block(append(w.makeParts(), f.statements...)...))
	return id(name)
}

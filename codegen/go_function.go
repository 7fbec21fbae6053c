package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// A loop calls a function of the user's through an adapter, which takes and gives values as the loop holds them. All
// adapters are in one file, by which the engine tells the user's panics from ours.

// callGo leaves out a row that has a fault, since the values that stand in for its failed operations are made up.
func (f *function) callGo(e *plan.Expr, hint string) operand {
	g := e.Func.Go
	args, shown := []code{arena}, []code(nil)
	calls := []code{not(block.dot("Faulty").call())}
	if f.earlierFaults != nil {
		calls[0] = binary(block.dot("Faults").call(), "==", f.earlierFaults.code())
	}
	for i, arg := range e.Args {
		o := f.pin(f.eval(arg, ""), "", arg.Type)
		args, shown = append(args, o.value), append(shown, o.value)
		if g.Params[i].Pointer {
			args = append(args, o.null)
		} else {
			calls = append(calls, not(o.null))
		}
	}
	result := f.newSlot(hint, e.Type, e.Nullable)
	if e.Nullable {
		f.emit(result.target.null.write().Op("=").True())
	}
	f.emit(jen.If(and(calls...).write()).Block(f.nested(func() {
		value, null, problem := f.variable("returned"), f.variable("returned null"), f.variable("problem")
		f.define(f.adapter(g).call(args...), value, null, problem)
		good := f.nested(func() { f.assign(result.target, operand{value.code(), null.code()}) })
		tested := jen.If(binary(problem.code(), "==", id("nil")).write()).Block(good...)
		if !e.Lenient {
			tested.Else().Block(f.noteProblem(e, problem.code(), shown).write())
		}
		f.emit(tested)
	})...))
	return result.operand
}

func (f *function) noteProblem(e *plan.Expr, problem code, args []code) code {
	g := e.Func.Go
	words := binary(text("fails in "+g.Name+": "), "+", problem.dot("Text"))
	if len(args) == 0 || slices.ContainsFunc(g.Params, func(p plan.GoValue) bool { return p.Pointer }) {
		return block.dot("FaultIn").call(text(e.Subject), problem.dot("Code"), words)
	}
	return block.dot("Fault").call(text(e.Subject), problem.dot("Code"), f.formatOperands(e, args), words)
}

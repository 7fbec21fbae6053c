package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// drain queues the row, and declares the function that takes it on when the block is committed.
func (w *worker) drain(op *plan.Drain) {
	step := w.Steps[op.Body.Step].Name
	queue, t := id(w.names.take(step+" queue")), newRowType(w.names.take(step+" row"), op.Carry.Columns)
	w.pack(t, w.runtime("engine", "Extend").call(address(queue)), nil)

	columns, onDemand, eager, setup := w.columns, w.onDemand, w.eager, w.setup
	w.columns, w.onDemand, w.eager, w.setup = map[*plan.Column]operand{}, nil, nil, nil
	body := w.capture(func() {
		w.unpack(t, id("q"))
		w.flow(op.Body)
		size := number(rowOverhead)
		for _, c := range op.Carry.Columns {
			if c.Type.Variable() {
				size = binary(size, "+", id("len").call(w.columns[c].value))
			}
		}
		w.emit(jen.Return(size.write()))
	})
	signature := func() *jen.Statement { return jen.Func().Params(jen.Id("q").Op("*").Id(t.name)).Int() }
	attach := jen.Func().Params().Add(signature()).Block(append(w.setup, jen.Return(signature().Block(body...)))...)
	w.columns, w.onDemand, w.eager, w.setup = columns, onDemand, eager, setup
	w.setup = append(w.setup, w.declareRow(t), jen.Var().Add(queue.write()).Index().Id(t.name),
		w.runtime("engine", "Drain").call(block, address(queue), fixed(attach)).write())
}

// rowOverhead stands for the bytes of a row that are not those of its strings.
const rowOverhead = 32

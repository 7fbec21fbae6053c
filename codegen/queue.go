package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// queue holds the rows of a block that wait for a later loop.
type queue struct {
	rows    code
	rowType *rowType
	// gate is the handle on the loop's gate, if it has one.
	gate code
}

func (w *worker) queueOf(loop *plan.Loop) *queue {
	if q := w.queues[loop]; q != nil {
		return q
	}
	step := w.Steps[loop.Step].Name
	q := &queue{rows: id(w.names.take(step + " queue")), rowType: newRowType(w.names.take(step+" row"), loop.Carry.Columns)}
	w.queues[loop] = q
	w.setup = append(w.setup, w.declareRow(q.rowType, jen.Id("row").Int()))
	if loop.Gate == nil {
		newQueue := w.runtime("engine", "NewQueue").at(id(q.rowType.name)).call(block, number(loop.Inputs))
		w.setup = append(w.setup, q.rows.write().Op(":=").Add(newQueue.write()))
		return q
	}
	method := "Attach"
	if loop.Gate.Kind == plan.Probe {
		method = "Probe"
	}
	w.setup = append(w.setup, jen.Var().Add(q.rows.write()).Index().Id(q.rowType.name))
	w.locals = append(w.locals, q.rows.write().Op("=").Add(q.rows.write()).Index(jen.Empty(), jen.Lit(0)))
	q.gate = w.attach(plan.Target{Part: loop.Gate.Part}, method, "gate")
	return q
}

func (w *worker) enqueue(op *plan.Enqueue) {
	q := w.queueOf(op.Loop)
	row := w.row.code()
	if op.Loop.Gate == nil {
		w.pack(q.rowType, q.rows.dot("Next").call(number(op.Input), w.eval(op.Position, "").value), &row)
		return
	}
	w.fileUnder(q.gate, op.Keys)
	if kind := op.Loop.Gate.Kind; kind == plan.OrderCheck || kind == plan.Load {
		w.writeRow(q.gate, op.Values)
	}
	w.pack(q.rowType, w.runtime("engine", "Extend").call(address(q.rows)), &row)
}

func (w *worker) queueLoop(loop *plan.Loop) {
	q := w.queueOf(loop)
	w.startLoop()
	index, item, row := &variable{name: "i"}, &variable{name: "q"}, w.row
	rows, itemAt := q.rows, address(q.rows.at(id("i")))
	switch {
	case loop.Gate == nil:
		rows = w.remember(q.rows.dot("Merged").call(), "merged", spec.Type{})
		itemAt = rows.at(id("i"))
	case loop.Gate.Kind == plan.Sequence:
		w.do(q.gate.dot("Resolve").call(id("len").call(q.rows)))
	default:
		w.do(q.gate.dot("Resolve").call())
	}

	head := jen.Null()
	w.declarations = append(w.declarations, func() {
		if index.used || item.used {
			head.Id("i").Op(":=")
		}
	})
	w.emit(jen.For(jen.Add(head).Range().Add(rows.write())).Block(w.rowBody(func() {
		w.comment(loop.Step)
		w.declareIfUsed(item, itemAt)
		w.declareIfUsed(row, item.code().dot("row"))
		w.unpack(q.rowType, item.code())
		if loop.Gate != nil {
			w.answer(loop.Gate, q.gate, index.code())
		}
		w.flow(loop.Body)
	})...))
}

func (w *worker) answer(gate *plan.Gate, handle, index code) {
	answer := w.variable(gate.Answer.Name)
	w.columns[gate.Answer] = present(answer.code())
	switch gate.Kind {
	case plan.Probe:
		w.define(handle.dot("Seek").call(index), answer)
		w.decode(handle.dot("Row"), gate.Taken.Columns)
	case plan.Load:
		w.define(handle.dot("Check").call(index), answer)
	default:
		w.declareIfUsed(answer, handle.dot("At").call(index))
	}
}

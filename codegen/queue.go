package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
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
	q := &queue{rowType: w.newStruct(loop.Step, false, loop.Carry.Columns, jen.Id("row").Int())}
	w.queues[loop] = q
	hint, rowType := w.Steps[loop.Step].Name+" queue", id(q.rowType.name)
	if loop.Gate == nil {
		inputs := number(loop.Inputs).labelled("inputs")
		q.rows = w.handle(hint, w.runtime("engine", "NewQueue").at(rowType).call(block, inputs))
		return q
	}
	method := "Attach"
	if loop.Gate.Kind == plan.Probe || loop.Gate.Kind == plan.AsOf {
		method = "Probe"
	}
	q.rows = w.keep(hint, sliceOf(rowType))
	w.prelude = append(w.prelude, q.rows.write().Op("=").Add(q.rows.write()).Index(jen.Empty(), jen.Lit(0)))
	q.gate = w.attach(plan.Target{Part: loop.Gate.Part}, method, "gate")
	return q
}

func (w *worker) enqueue(op *plan.Enqueue) {
	if w.takesStraight(op.Loop) {
		w.flow(op.Loop.Body)
		return
	}
	q := w.queueOf(op.Loop)
	next := w.runtime("engine", "Extend").call(address(q.rows))
	if gate := op.Loop.Gate; gate == nil {
		next = q.rows.dot("Next").call(number(op.Input).labelled("input"), w.eval(op.Position, "").value)
	} else {
		w.fileUnder(q.gate, op.Keys)
		if gate.Kind == plan.OrderCheck || gate.Kind == plan.Load {
			w.writeRow(q.gate, gate.Part, op.Values)
		}
	}
	to := w.extend(op.Loop.Step, next)
	w.assign(present(to.dot("row")), present(w.row.code()))
	w.pack(q.rowType, to)
}

// queueLoop emits the loop over the rows that earlier ones have queued.
func (w *worker) queueLoop(loop *plan.Loop) {
	q := w.queueOf(loop)
	w.startLoop(loop.Step)
	index := &variable{name: "i"}
	item := w.local(&variable{name: "queued"}, pointerTo(id(q.rowType.name)))
	rows := q.rows
	head := w.ifUsed(index, func() jen.Code { return jen.Id("i").Op(":=") })
	switch {
	case loop.Gate == nil:
		rows = q.rows.dot("Merged").call()
		head = w.ifUsed(item, func() jen.Code { return jen.List(jen.Id("_"), jen.Id(item.name)).Op(":=") })
	case loop.Gate.Kind == plan.Sequence:
		w.do(q.gate.dot("Resolve").call(id("len").call(q.rows)))
	default:
		w.do(q.gate.dot("Resolve").call())
	}

	w.emit(jen.For(jen.Add(head).Range().Add(rows.write())).Block(w.rowBody(func() {
		if loop.Gate != nil {
			w.emit(w.declareIfUsed(item, address(q.rows.at(index.code()))))
		}
		w.emit(w.declareIfUsed(w.row, item.code().dot("row")))
		w.unpack(q.rowType, item.code())
		if loop.Gate != nil {
			w.answer(loop.Gate, q.gate, index.code())
		}
		w.flow(loop.Body)
	})...))
}

func (w *worker) answer(gate *plan.Gate, handle, index code) {
	answer := w.valueVariable(gate.Answer.Name, gate.Answer.Type)
	w.columns[gate.Answer] = present(answer.code())
	switch gate.Kind {
	case plan.AsOf:
		w.columns[gate.HasKey] = present(handle.dot("HasKey"))
		fallthrough
	case plan.Probe:
		w.define(handle.dot("Seek").call(index), answer)
		w.decode(handle.dot("Row"), gate.Taken.Columns)
	case plan.Load:
		w.define(handle.dot("Check").call(index), answer)
		for k, c := range gate.Returned {
			w.columns[c] = w.receive(handle.dot("Returned"+heldAs(c.Type)).call(number(k)), c)
		}
	default:
		w.emit(w.declareIfUsed(answer, handle.dot("At").call(index)))
	}
}

// rowOverhead stands for the bytes of a row that are not those of its strings.
const rowOverhead = 32

// drain queues the row, and declares the function that takes it on when the block is committed. That function
// returns the size of the row.
func (w *worker) drain(op *plan.Drain) {
	step := op.Body.Step
	t := w.newStruct(step, false, op.Carry.Columns)
	queue := w.keep(w.Steps[step].Name+" queue", sliceOf(id(t.name)))
	w.pack(t, w.extend(step, w.runtime("engine", "Extend").call(address(queue))))

	columns, onDemand, eager, setup := w.columns, w.onDemand, w.eager, w.setup
	w.columns, w.onDemand, w.eager, w.setup = map[*plan.Column]operand{}, nil, nil, nil
	body := w.nested(func() {
		w.unpack(t, id("queued"))
		w.flow(op.Body)
		size := number(rowOverhead).labelled("bytes besides strings")
		for _, c := range op.Carry.Columns {
			if c.Type.Variable() {
				size = binary(size, "+", id("len").call(w.columns[c].value))
			}
		}
		w.emit(jen.Return(size.write()))
	})
	signature := func() *jen.Statement { return jen.Func().Params(jen.Id("queued").Op("*").Id(t.name)).Int() }
	attach := jen.Func().Params().Add(signature()).Block(append(w.setup, jen.Return(signature().Block(body...)))...)
	w.columns, w.onDemand, w.eager, w.setup = columns, onDemand, eager, setup
	w.setup = append(w.setup, w.runtime("engine", "Drain").call(block, address(queue), fixed(attach)).write())
}

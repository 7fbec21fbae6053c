package codegen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

func (w *worker) flow(flow *plan.Flow) { w.flowFrom(flow, 0) }

// flowFrom emits a flow from one of its operators on, and then the flows that follow it.
func (w *worker) flowFrom(flow *plan.Flow, first int) {
	for i := first; i < len(flow.Ops); i++ {
		if _, isCount := flow.Ops[i].(*plan.Count); !isCount {
			w.comment(flow.Step)
		}
		if explode, ok := flow.Ops[i].(*plan.Explode); ok {
			w.explode(explode, func() { w.flowFrom(flow, i+1) })
			return
		}
		switch op := flow.Ops[i].(type) {
		case *plan.Slide, *plan.FormatLine: // they declare what later operators read
			w.op(flow.Step, op)
		default:
			w.apart(func() { w.op(flow.Step, op) })
		}
	}
	for i, next := range flow.Next {
		before := w.continues
		branch := w.capture(func() { w.flow(next) })
		if i == len(flow.Next)-1 || w.continues == before {
			w.emit(branch...)
			continue
		}
		w.continues = before
		w.apart(func() {
			w.emit(jen.Line().Comment("A row that leaves this branch still takes the next.").Line().For(jen.Range().Lit(1)).Block(w.asRowBody(branch)...))
			w.emitted += len(branch)
		})
	}
}

// comment names the step that the statements to come belong to.
func (w *worker) comment(step int) {
	if step == w.lastStep {
		return
	}
	comment := jen.Comment(w.stepComment(step))
	if w.lastStep >= 0 {
		comment = jen.Line().Add(comment)
	}
	if w.frame != nil {
		w.emit(piece{Statement: comment.Line()})
	} else {
		w.emit(comment)
	}
	w.lastStep = step
}

func (w *worker) op(step int, op plan.Op) {
	switch op := op.(type) {
	case *plan.Let:
		w.let(op)
	case *plan.Count:
		w.when(w.passes(op.When), func() { w.count(op) })
	case *plan.CountLane:
		w.countLane(step, op)
	case *plan.Number:
		w.numberRow(op)
	case *plan.Check:
		w.check(op)
	case *plan.Guard:
		w.guard(step, op)
	case *plan.Divert:
		w.emit(jen.If(w.holds(op.When, true).write()).Block(w.capture(func() {
			w.flow(op.To)
			w.endRow()
		})...))
	case *plan.Abort:
		message := w.eval(op.Message, "message").value
		w.do(block.dot("Abort").call(w.step(step), w.row.code(), w.origin(op.Origin), fixed(w.literal(op.Mode)), message))
	case *plan.Log:
		log := w.attach(plan.Target{Part: op.Part}, "Attach", "lines")
		w.when(log.dot("On"), func() { w.do(log.dot("Add").call(w.eval(op.Copy, "").value, w.eval(op.Text, "line").value)) })
	case *plan.Write:
		w.write(op)
	case *plan.FormatLine:
		w.formatRow(op)
	case *plan.Store:
		w.store(op)
	case *plan.Fold:
		w.fold(op)
	case *plan.Enqueue:
		w.enqueue(op)
	case *plan.Drain:
		w.drain(op)
	case *plan.Slide:
		w.slide(step, op)
	default:
		panic(fmt.Sprintf("codegen: unknown operator %T", op))
	}
}

func (w *worker) let(op *plan.Let) {
	o := w.evalColumn(op.Column, op.Value)
	if e := op.Value; e.Kind == plan.Ref && w.onDemand[e.Column] == nil || e.Kind == plan.Null {
		w.columns[op.Column] = o // it needs no place of its own
	} else {
		w.set(op.Column, o)
	}
}

func (w *worker) count(op *plan.Count) {
	counter := w.counts.code().at(number(op.Counter))
	if op.By == nil {
		w.emit(counter.write().Op("++"))
		return
	}
	rows := w.eval(op.By, "rows").value
	w.emit(counter.write().Op("+=").Add(rows.write()))
}

func (w *worker) countLane(step int, op *plan.CountLane) {
	lanes := id(w.names.take(w.Steps[step].Name + " lanes"))
	w.locals = append(w.locals, lanes.write().Op(":=").Add(block.dot("Lanes").call(w.step(step)).write()))
	w.emit(lanes.at(w.eval(op.Partition, "lane").value).write().Op("++"))
}

func (w *worker) numberRow(op *plan.Number) {
	passed := id(w.names.take("passed"))
	w.locals = append(w.locals, passed.write().Op(":=").Lit(0))
	w.emit(passed.write().Op("++"))
	w.columns[op.Column] = present(block.dot("Position").call(passed))
}

func (w *worker) check(op *plan.Check) {
	if op.Bad.Fallible() {
		// An operation that fails has no result, so the faults that follow from it would mislead.
		before := w.variable("faults")
		w.define(block.dot("Faults").call(), before)
		defer w.do(block.dot("KeepFaults").call(binary(before.code(), "+", number(1))))
	}
	w.when(w.holds(op.Bad, true), func() {
		field, faultCode, problem := text(op.Field), text(op.Code), w.eval(op.Problem, "problem").value
		if op.Text == nil {
			w.do(block.dot("FaultIn").call(field, faultCode, problem))
		} else {
			w.do(block.dot("Fault").call(field, faultCode, w.eval(op.Text, "shown").value, problem))
		}
		if op.Description != nil {
			w.do(block.dot("Describe").call(w.eval(op.Description, "description").value))
		}
	})
}

func (w *worker) guard(step int, op *plan.Guard) {
	w.when(block.dot("Faulty").call(), func() {
		defer w.endRow()
		if op.Position != nil {
			w.do(block.dot("Identify").call(w.eval(op.Base, "base").value, w.eval(op.Position, "position").value))
		}
		records := block.dot("Reject").call(w.step(step), w.row.code(), w.origin(op.Origin))
		if op.Rejects == nil {
			w.do(records)
			return
		}
		reject := w.variable("reject")
		w.columns[op.Count] = present(reject.code().dot("Count"))
		w.columns[op.Fields] = present(reject.code().dot("Fields"))
		w.columns[op.Codes] = present(reject.code().dot("Codes"))
		w.columns[op.Descriptions] = present(reject.code().dot("Descriptions"))
		head := w.later(func(statement *jen.Statement) {
			if reject.used {
				statement.List(jen.Id("_"), jen.Id(reject.name)).Op(":=")
			}
		})
		w.emit(jen.For(jen.Add(head).Range().Add(records.write())).Block(w.rowBody(func() { w.flow(op.Rejects) })...))
	})
}

func (w *worker) origin(origin plan.Origin) code {
	var fields []jen.Code
	if origin.File != nil {
		fields = append(fields, keyed("File", w.eval(origin.File, "file").value.write()), keyed("Line", w.eval(origin.Line, "line").value.write()))
	}
	return fixed(w.runtime("engine", "Origin").write().Values(fields...))
}

func (w *worker) explode(op *plan.Explode, rest func()) {
	whole := w.eval(op.Text, "text").value
	left, more, index := jen.Id(w.names.take("rest")), jen.Id(w.names.take("more")), w.variable(op.Index.Name)
	w.emit(jen.For(
		jen.List(left, more, jen.Id(index.name)).Op(":=").List(whole.write(), jen.True(), jen.Int64().Call(jen.Lit(0))),
		more, jen.Id(index.name).Op("++"),
	).Block(w.rowBody(func() {
		cut := w.newSlot(op.Piece.Name, op.Piece.Type, false)
		w.emit(jen.List(jen.Id(cut.valueName), left, more).Op("=").Qual("strings", "Cut").Call(left, jen.Lit(op.Separator)))
		w.columns[op.Piece], w.columns[op.Index] = cut.operand, present(index.code())
		rest()
	})...))
}

func (w *worker) store(op *plan.Store) {
	out := w.attach(op.Target, "Writer", "out")
	w.fileUnder(out, op.Keys)
	w.encode(out.dot("Row"), op.Carry.Columns)
	var args []code
	if op.CanMatch != nil {
		args = append(args, w.holds(op.CanMatch, true))
	}
	w.do(out.dot("End").call(args...))
}

package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// update emits the updates of a folding. With metered set, it adds the memory that strings take to "grown".
func (f *function) update(t *rowType, state code, updates []plan.Update, metered bool) {
	for i := 0; i < len(updates); {
		when := updates[i].When
		f.apart(func() {
			passes := f.passes(when)
			if alone := i+1 == len(updates) || updates[i+1].When != when; alone && countsRows(updates[i]) &&
				!passes.is(true) {
				// A branch would be misled by nulls, which come at random.
				count := t.in(state, updates[i].State).value
				f.emit(count.write().Op("+=").Add(f.runtime("value", "BoolToInt").call(passes).write()))
				i++
				return
			}
			f.when(passes, func() {
				for ; i < len(updates) && updates[i].When == when; i++ {
					f.apart(func() { f.setState(t.in(state, updates[i].State), updates[i], metered) })
				}
			})
		})
	}
}

// setState makes an update to the fields that hold a column of a state, whatever its condition.
func (f *function) setState(to operand, u plan.Update, metered bool) {
	if addend := addendOf(u); addend != nil {
		f.increase(to.value, addend)
		return
	}
	o := f.eval(u.Value, "")
	if u.State.Type.Variable() {
		kept := to.value.write()
		if !u.Append {
			kept.Index(jen.Empty(), jen.Lit(0))
		}
		o.value = fixed(jen.Append(kept, o.value.write().Op("...")))
		if metered {
			f.emit(jen.Id("grown").Op("-=").Cap(to.value.write()))
			defer f.emit(jen.Id("grown").Op("+=").Cap(to.value.write()))
		}
	}
	if !metered && u.State.Nullable && o.null.is(false) {
		// A loop that totals is bound by its stores, and this flag is nearly always set already.
		f.assign(present(to.value), present(o.value))
		f.when(not(to.null), func() { f.assign(present(to.null), present(boolean(true))) })
		return
	}
	f.assign(to, operand{o.value, not(o.null)})
}

// addendOf returns what an update adds to a count, or nil if it does something else.
func addendOf(u plan.Update) *plan.Expr {
	e := u.Value
	if e.Kind != plan.Infix || e.Symbol != "+" || e.Type.Kind != spec.Int || u.State.Nullable {
		return nil
	}
	if e.Args[0].Kind != plan.Ref || e.Args[0].Column != u.State {
		return nil
	}
	return e.Args[1]
}

func isOne(e *plan.Expr) bool { return e.Kind == plan.Const && e.Value == int64(1) }

func countsRows(u plan.Update) bool {
	addend := addendOf(u)
	return addend != nil && isOne(addend)
}

// increase adds to a count. A nil addend is one.
func (f *function) increase(count code, addend *plan.Expr) {
	if addend == nil || isOne(addend) {
		f.emit(count.write().Op("++"))
		return
	}
	by := f.eval(addend, "").value
	f.emit(count.write().Op("+=").Add(by.write()))
}

// slide carries the state and the frames of a window from row to row.
func (w *worker) slide(step int, op *plan.Slide) {
	name := w.Steps[step].Name
	var restart []jen.Code
	var state code
	var t *rowType
	if len(op.State) > 0 {
		t = w.newStruct(step, true, op.State)
		state = w.keep(name+" so far", id(t.name))
		restart = append(restart, state.write().Op("=").Id(t.name).Values())
		w.unpack(t, state)
	}
	frames := make([]code, len(op.Frames))
	for i, frame := range op.Frames {
		frames[i] = w.keep(frame.Result.Name+" frame", w.frameType(frame))
		restart = append(restart, frames[i].dot("Reset").call().write())
	}
	if restart != nil {
		w.emit(jen.If(w.cursor.dot("First").write()).Block(restart...))
	}

	w.update(t, state, op.Updates, false)
	for i, frame := range op.Frames {
		o := w.eval(frame.Value, "")
		push := frames[i].dot("Push").call(number(frame.Rows).labelled("rows"), o.value, o.null)
		if frame.Count == nil {
			w.columns[frame.Result] = w.receive(push, frame.Result)
			continue
		}
		var results []*variable
		for _, c := range []*plan.Column{frame.Result, frame.Carries, frame.Count} {
			if c != nil {
				v := w.valueVariable(c.Name, c.Type)
				results, w.columns[c] = append(results, v), present(v.code())
			}
		}
		w.define(push, results...)
	}
}

func (p *program) frameType(frame plan.Frame) code {
	switch t := frame.Value.Type; {
	case frame.Count == nil && t.Variable():
		return p.runtime("op/window", "TextLag")
	case frame.Count == nil:
		return p.runtime("op/window", "Lag").at(p.goType(t))
	case t.Kind == spec.Float:
		return p.runtime("op/window", "FloatSum")
	}
	return p.runtime("op/window", "ExactSum")
}

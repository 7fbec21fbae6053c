package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// stateType is the Go struct of a folding's state. So that its zero value is all nulls, its flags say "is set".
// Strings are held as bytes, which outlive their block and are overwritten in place.
type stateType struct {
	name    string
	columns []*plan.Column
	fields  map[*plan.Column]stateField
}

type stateField struct{ value, set string }

func newStateType(name string, columns []*plan.Column) *stateType {
	t, fieldNames := &stateType{name, columns, map[*plan.Column]stateField{}}, names{}
	for _, c := range columns {
		field := stateField{value: fieldNames.take(c.Name)}
		if c.Nullable {
			field.set = fieldNames.take("has " + field.value)
		}
		t.fields[c] = field
	}
	return t
}

func (p *program) declareState(t *stateType) jen.Code {
	var fields, flags []jen.Code
	for _, c := range t.columns {
		goType := p.goType(c.Type).write()
		if c.Type.Variable() {
			goType = jen.Index().Byte()
		}
		fields = append(fields, jen.Id(t.fields[c].value).Add(goType))
		if c.Nullable {
			flags = append(flags, jen.Id(t.fields[c].set).Bool())
		}
	}
	return jen.Type().Id(t.name).Struct(append(fields, flags...)...)
}

// unpackState defines columns as the fields of a state.
func (f *function) unpackState(t *stateType, state code) {
	for _, c := range t.columns {
		o := present(state.dot(t.fields[c].value))
		if c.Type.Variable() {
			o.value = f.runtime("value", "View").call(o.value)
		}
		if c.Nullable {
			o.null = not(state.dot(t.fields[c].set))
		}
		f.columns[c] = o
	}
}

// update emits the updates of a folding. With metered set, it adds the memory that strings take to "grown".
func (f *function) update(t *stateType, state code, updates []plan.Update, metered bool) {
	for i := 0; i < len(updates); {
		when := updates[i].When
		f.apart(func() {
			f.when(f.passes(when), func() {
				for ; i < len(updates) && updates[i].When == when; i++ {
					u := updates[i]
					f.apart(func() { f.setState(t, state, u.State, f.eval(u.Value, ""), u.Append, metered) })
				}
			})
		})
	}
}

func (f *function) setState(t *stateType, state code, c *plan.Column, o operand, appending, metered bool) {
	field := state.dot(t.fields[c].value)
	assigned := o.value.write()
	if metered = metered && c.Type.Variable(); metered {
		f.emit(jen.Id("grown").Op("-=").Cap(field.write()))
	}
	if c.Type.Variable() {
		kept := field.write()
		if !appending {
			kept.Index(jen.Empty(), jen.Lit(0))
		}
		assigned = jen.Append(kept, assigned.Op("..."))
	}
	if c.Nullable {
		f.emit(jen.List(field.write(), state.dot(t.fields[c].set).write()).Op("=").List(assigned, not(o.null).write()))
	} else {
		f.emit(field.write().Op("=").Add(assigned))
	}
	if metered {
		f.emit(jen.Id("grown").Op("+=").Cap(field.write()))
	}
}

func (w *worker) slide(step int, op *plan.Slide) {
	name := w.Steps[step].Name
	t := newStateType(w.names.take(name+" state"), op.State)
	state, boundary := id(w.names.take("state")), id(w.names.take("boundary"))
	w.setup = append(w.setup, jen.Var().Add(boundary.write(), w.runtime("op/window", "Boundary").write()))
	var restart []jen.Code
	if len(op.State) > 0 {
		w.setup = append(w.setup, w.declareState(t), jen.Var().Add(state.write()).Id(t.name))
		restart = append(restart, state.write().Op("=").Id(t.name).Values())
	}
	frames := make([]code, len(op.Frames))
	for i, frame := range op.Frames {
		frames[i] = id(w.names.take(frame.Result.Name + " frame"))
		w.setup = append(w.setup, jen.Var().Add(frames[i].write(), w.frameType(frame).write()))
		restart = append(restart, frames[i].dot("Reset").call().write())
	}

	w.encodeValues(boundary.dot("Key"), op.Keys)
	w.emit(jen.If(boundary.dot("Crossed").call().write()).Block(restart...))
	w.unpackState(t, state)
	w.update(t, state, op.Updates, false)
	for i, frame := range op.Frames {
		o := w.eval(frame.Value, "")
		push := frames[i].dot("Push").call(number(frame.Rows), o.value, o.null)
		if frame.Count == nil {
			w.columns[frame.Result] = w.receive(push, frame.Result.Name, true)
			continue
		}
		var results []*variable
		for _, c := range []*plan.Column{frame.Result, frame.Carries, frame.Count} {
			if c != nil {
				results = append(results, w.variable(c.Name))
				w.columns[c] = present(results[len(results)-1].code())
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

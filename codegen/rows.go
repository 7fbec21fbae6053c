package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// put calls a method with a value, whether it is null, and any more arguments.
func (f *function) put(method code, e *plan.Expr, more ...code) {
	f.apart(func() {
		o := f.eval(e, "")
		f.do(method.call(append([]code{o.value, o.null}, more...)...))
	})
}

// encode adds values to a record.
func (f *function) encode(encoder code, values []*plan.Expr) {
	for _, e := range values {
		f.put(encoder.dot(heldAs(e.Type)), e)
	}
}

// decode defines columns from a record.
func (f *function) decode(decoder code, columns []*plan.Column) {
	for _, c := range columns {
		f.apart(func() { f.set(c, f.receive(decoder.dot(heldAs(c.Type)).call(), c)) })
	}
}

// soleKey returns the form of a hash key that needs no encoding, or "" for one that is given in parts.
func soleKey(keys []*plan.Expr) string {
	if len(keys) == 1 {
		if form := heldAs(keys[0].Type); form == "String" || form == "Int" {
			return form
		}
	}
	return ""
}

// fileUnder gives a row's key to the handle on a store or a gate.
func (f *function) fileUnder(handle code, keys plan.Keys) {
	encode := func(order []plan.SortKey) {
		for _, key := range order {
			f.put(handle.dot("Key").dot(heldAs(key.Value.Type)), key.Value, f.order(key))
		}
	}
	if keys.Grouped {
		encode(keys.Order[:keys.Leading])
		f.do(handle.dot("EndGroup").call())
	}
	encode(keys.Order[keys.Leading:])
	if !keys.Hashed {
		return
	}
	if keys.Time != nil {
		f.encode(handle.dot("Time"), []*plan.Expr{keys.Time})
	}
	list := handle.dot("Keys")
	if soleKey(keys.Hash) != "" {
		f.encode(list, keys.Hash)
	} else {
		f.encode(list.dot("Fields"), keys.Hash)
		f.do(list.dot("End").call())
	}
}

func (p *program) order(key plan.SortKey) code {
	descending, nullsLast := p.runtime("value/record", "Descending"), p.runtime("value/record", "NullsLast")
	switch {
	case key.Descending && key.NullsLast:
		return fixed(descending.write().Op("|").Add(nullsLast.write()))
	case key.Descending:
		return descending
	case key.NullsLast:
		return nullsLast
	}
	return p.runtime("value/record", "Ascending")
}

// rowType is a Go struct that holds columns: those of a row that waits, or the state of a folding.
//
// So that the zero value of a state is all nulls, its flags say "is set" where those of a row say "is null". Its
// strings are held as bytes, which outlive their block and are overwritten in place.
type rowType struct {
	name    string
	isState bool
	columns []*plan.Column
	fields  map[*plan.Column]rowField
	names   *scope
}

// rowField holds the names of a column's fields. One that cannot be null has no flag.
type rowField struct{ value, flag string }

func newRowType(name string, isState bool, columns []*plan.Column) *rowType {
	t := &rowType{name: name, isState: isState, fields: map[*plan.Column]rowField{}, names: newScope(nil, "row")}
	for _, c := range columns {
		t.add(c)
	}
	return t
}

// add gives a column its fields, unless it has them.
func (t *rowType) add(c *plan.Column) {
	if _, has := t.fields[c]; has {
		return
	}
	field := rowField{value: t.names.take(valueHints(c.Name, c.Type)...)}
	switch {
	case !c.Nullable:
	case t.isState:
		field.flag = t.names.take("has " + field.value)
	default:
		field.flag = t.names.take(field.value + " null")
	}
	t.columns, t.fields[c] = append(t.columns, c), field
}

// in returns the fields of a column in a struct of the type, as they are held.
func (t *rowType) in(row code, c *plan.Column) operand {
	o := present(row.dot(t.fields[c].value))
	if c.Nullable {
		o.null = row.dot(t.fields[c].flag)
	}
	return o
}

// declareRow puts the flags last, where they need no padding.
func (p *program) declareRow(t *rowType, extra ...jen.Code) jen.Code {
	fields := extra
	var flags []jen.Code
	for _, c := range t.columns {
		goType := p.goType(c.Type)
		if t.isState && c.Type.Variable() {
			goType = sliceOf(id("byte"))
		}
		fields = append(fields, jen.Id(t.fields[c].value).Add(goType.write()))
		if c.Nullable {
			flags = append(flags, jen.Id(t.fields[c].flag).Bool())
		}
	}
	return jen.Type().Id(t.name).Struct(append(fields, flags...)...)
}

// newStruct declares a type for a step, outside the function that needs it.
func (w *worker) newStruct(step int, isState bool, columns []*plan.Column, extra ...jen.Code) *rowType {
	suffix, purpose := " row", " is a row that waits for "
	if isState {
		suffix, purpose = " state", " is carried from row to row by "
	}
	t := newRowType(w.scope.takeIn(w.globals, w.Steps[step].Name+suffix), isState, columns)
	comment := t.name + purpose + commentSafe(w.Steps[step].Name) + "."
	w.rowTypes = append(w.rowTypes, documented(comment).Add(w.declareRow(t, extra...)))
	return t
}

// extend emits a call that adds a row to what waits for a step, and returns the pointer to it.
func (f *function) extend(step int, call code) code {
	v := f.variable("to " + f.Steps[step].Name)
	f.define(call, v)
	return v.code()
}

// pack puts the current row into a struct. It goes field by field, since Go would build a literal elsewhere, and
// stall on copying bytes that it has only just stored.
func (f *function) pack(t *rowType, to code) {
	for _, c := range t.columns {
		f.apart(func() { f.assign(t.in(to, c), f.column(c)) })
	}
}

// unpack defines columns as the fields of a struct.
func (f *function) unpack(t *rowType, from code) {
	for _, c := range t.columns {
		o := t.in(from, c)
		if t.isState && c.Type.Variable() {
			o.value = f.runtime("value", "View").call(o.value)
		}
		if t.isState && c.Nullable {
			o.null = not(o.null)
		}
		f.columns[c] = o
	}
}

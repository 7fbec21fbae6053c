package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// encode adds columns to a record.
func (f *function) encode(encoder code, columns []*plan.Column) {
	for _, c := range columns {
		f.apart(func() {
			o := f.column(c)
			f.do(encoder.dot(heldAs(c.Type)).call(o.value, o.null))
		})
	}
}

// decode defines columns from a record.
func (f *function) decode(decoder code, columns []*plan.Column) {
	for _, c := range columns {
		f.apart(func() { f.set(c, f.receive(decoder.dot(heldAs(c.Type)).call(), c.Name, c.Nullable)) })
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
	for _, key := range keys.Order {
		f.apart(func() {
			o := f.eval(key.Value, "")
			f.do(handle.dot("Key").dot(heldAs(key.Value.Type)).call(o.value, o.null, f.order(key)))
		})
	}
	if !keys.Hashed {
		return
	}
	list := handle.dot("Keys")
	if soleKey(keys.Hash) != "" {
		f.encodeValues(list, keys.Hash)
	} else {
		f.encodeValues(list.dot("Parts"), keys.Hash)
		f.do(list.dot("End").call())
	}
}

func (f *function) encodeValues(encoder code, values []*plan.Expr) {
	for _, e := range values {
		f.apart(func() {
			o := f.eval(e, "")
			f.do(encoder.dot(heldAs(e.Type)).call(o.value, o.null))
		})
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

// rowType is a Go struct that holds columns while their row waits.
type rowType struct {
	name   string
	fields []rowField
}

type rowField struct {
	column *plan.Column
	// null is empty for a column that cannot be null.
	value, null string
}

func newRowType(name string, columns []*plan.Column) *rowType {
	t, fieldNames := &rowType{name: name}, names{"row": 1}
	for _, c := range columns {
		t.add(c, fieldNames)
	}
	return t
}

func (t *rowType) add(c *plan.Column, fieldNames names) rowField {
	field := rowField{column: c, value: fieldNames.take(c.Name)}
	if c.Nullable {
		field.null = fieldNames.take(field.value + " null")
	}
	t.fields = append(t.fields, field)
	return field
}

func (field rowField) of(row code) operand {
	o := present(row.dot(field.value))
	if field.null != "" {
		o.null = row.dot(field.null)
	}
	return o
}

func (f *function) assignField(row code, field rowField, o operand) {
	to := field.of(row)
	if field.null == "" {
		f.emit(to.value.write().Op("=").Add(o.value.write()))
	} else {
		f.emit(jen.List(to.value.write(), to.null.write()).Op("=").List(o.value.write(), o.null.write()))
	}
}

// declareRow puts the flags last, where they need no padding.
func (p *program) declareRow(t *rowType, extra ...jen.Code) jen.Code {
	fields := extra
	var flags []jen.Code
	for _, field := range t.fields {
		fields = append(fields, jen.Id(field.value).Add(p.goType(field.column.Type).write()))
		if field.null != "" {
			flags = append(flags, jen.Id(field.null).Bool())
		}
	}
	return jen.Type().Id(t.name).Struct(append(fields, flags...)...)
}

// pack puts the current row into the struct that a call points at. It goes field by field, since Go would build a
// literal elsewhere, and stall on copying bytes that it has only just stored.
func (f *function) pack(t *rowType, pointer code, row *code) {
	to := pointer
	if !pointer.simple {
		v := f.variable("next")
		f.define(pointer, v)
		to = v.code()
	}
	if row != nil {
		f.emit(to.dot("row").write().Op("=").Add(row.write()))
	}
	for _, field := range t.fields {
		f.apart(func() { f.assignField(to, field, f.column(field.column)) })
	}
}

// unpack defines columns as the fields of a struct.
func (f *function) unpack(t *rowType, from code) {
	for _, field := range t.fields {
		f.columns[field.column] = field.of(from)
	}
}

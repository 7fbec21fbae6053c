package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// scan defines the fields of the source's row, as places in the columns of its batch.
func (w *worker) scan(scan *plan.Scan, seek code) {
	// As an array, the columns need no bounds check.
	columns, at := w.variable("columns"), w.variable("at")
	array := jen.Op("*").Index(jen.Lit(len(scan.Fields))).Add(w.runtime("format", "Column").write())
	w.locals = append(w.locals, w.capture(func() {
		w.declareIfUsed(columns, fixed(jen.Parens(array)).call(w.cursor.dot("Columns")))
	})...)
	w.define(seek, at)

	w.eager = map[*plan.Column]int{}
	read := make([]bool, len(scan.Fields))
	for k, field := range scan.Fields {
		column := columns.code().at(number(k))
		if field.Used && w.frame == nil {
			column = w.remember(address(column), field.Name, field.Type)
		}
		o := present(column.dot(heldIn(field.Type)).at(at.code()))
		o.value.simple = true
		if field.Nullable {
			o.null = column.dot("Null").call(at.code())
			o.null.simple = true
		}
		if field.Used || field.Checked {
			w.eager[field.Column] = k
		}
		if field.Used {
			w.columns[field.Column], read[k] = o, true
			continue
		}
		w.onDemand[field.Column] = func() operand { // for a reject
			if !field.Checked {
				w.do(w.cursor.dot("Fetch").call(number(k)))
			}
			read[k] = true
			return o
		}
	}
	w.tellInput("Postpone", scan, func(k int) bool { return !scan.Fields[k].Used && !scan.Fields[k].Checked })
	w.tellInput("OnlyCheck", scan, func(k int) bool { return scan.Fields[k].Checked && !read[k] })
}

// tellInput calls a method of the source's handle with the fields that turn out to pass a test, if any do.
func (w *worker) tellInput(method string, scan *plan.Scan, test func(k int) bool) {
	w.setup = append(w.setup, w.later(func(statement *jen.Statement) {
		var fields []code
		for k := range scan.Fields {
			if test(k) {
				fields = append(fields, number(k))
			}
		}
		if fields != nil {
			statement.Add(w.cursor.dot(method).call(fields...).write())
		}
	}))
}

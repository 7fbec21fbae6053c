package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// scan defines the fields of the source's row, as places in the columns of its batch.
func (w *worker) scan(scan *plan.Scan, seek code) {
	// As an array, the columns need no bounds check.
	array := pointerTo(fixed(jen.Index(jen.Lit(len(scan.Fields))).Add(w.runtime("format", "Column").write())))
	at, columns := w.local(w.variable("at"), id("int")), w.local(w.variable("columns"), array)
	w.prelude = append(w.prelude, w.declareIfUsed(columns, array.call(w.cursor.dot("Columns"))))
	w.define(seek, at)
	w.at = at
	for _, test := range scan.Tests {
		if test.Passes != nil {
			w.setup = append(w.setup, w.cursor.dot("Test").call(w.test(scan, test)).write())
		}
	}

	w.eager = map[*plan.Column]int{}
	read := make([]bool, len(scan.Fields))
	for k, field := range scan.Fields {
		index := w.fieldIndex(scan.Part, k)
		column := columns.code().at(index)
		if field.Used && w.frame == nil {
			v := w.variable(field.Name, field.Name+" column")
			w.emit(w.declareIfUsed(v, address(column)))
			column = w.unlessAside(v.code(), column)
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
				w.do(w.cursor.dot("Fetch").call(index))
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
				fields = append(fields, w.fieldIndex(scan.Part, k))
			}
		}
		if fields != nil {
			statement.Add(w.cursor.dot(method).call(fields...).write())
		}
	}))
}

// test returns a format.Test, whose function goes through the values of a column.
func (w *worker) test(scan *plan.Scan, test plan.Test) code {
	field := scan.Fields[test.Field]
	index, role := keyed("Field", w.fieldIndex(scan.Part, test.Field).write()), jen.Code(jen.Null())
	if test.Spares {
		role = keyed("Role", w.runtime("format", "Spares").write())
	}
	if e := test.Passes; e.Kind == plan.Sift && soleKey(e.Args) == "Int" && e.Args[0].Kind == plan.Ref {
		ofColumn := w.early[e.Value].code().dot("Ints")
		return composite(w.runtime("format", "Test"), index, role, keyed("Ints", ofColumn.write()))
	}
	f := w.literalFunction()
	v := f.valueVariable(field.Name, field.Type)
	f.columns[field.Column] = present(v.code())
	value := f.ifUsed(v, func() jen.Code { return jen.Op(",").Id(v.name) })
	body := f.capture(func() { f.assign(present(id("passes").at(id("i"))), present(f.holds(test.Passes, true))) })
	f.finish()
	params := []jen.Code{jen.Id("values").Add(sliceOf(w.goType(field.Type)).write()), jen.Id("passes").Index().Bool()}
	loop := jen.For(jen.Id("i").Add(value).Op(":=").Range().Id("values")).Block(body...)
	return composite(w.runtime("format", "Test"), index, role,
		w.field("Slow", test.Passes.Has(func(e *plan.Expr) bool { return e.Kind == plan.Call })),
		keyed(heldIn(field.Type), jen.Func().Params(params...).Block(loop)))
}

// testFor gives the reader the test that a store has for it, and reports whether it has one.
func (w *worker) testFor(op *plan.Store, out code) bool {
	scan, reads := w.phase.Source.(*plan.Scan)
	if !reads {
		return false
	}
	for _, test := range scan.Tests {
		var adds code
		switch field := w.fieldIndex(scan.Part, test.Field); op {
		case test.Top:
			adds = w.cursor.dot("Test").call(composite(w.runtime("format", "Test"), keyed("Field", field.write()),
				keyed("Ints", out.dot("TestOfFirst").call(w.order(op.Order[0])).write())))
		case test.Sieve:
			adds = w.cursor.dot("Sieve").call(field).call(out.dot("Sieve").call(w.counterNames(test.Counters)...))
		default:
			continue
		}
		w.setup = append(w.setup, adds.write())
		return true
	}
	return false
}

func (p *program) counterNames(counters []int) []code {
	return lists.Map(counters, func(counter int) code { return id(p.counters[counter]) })
}

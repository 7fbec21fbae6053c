package codegen

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// rowOutput is a handle that takes rows. A copier fills one handle only, so each has its own, by their first columns.
type rowOutput struct {
	// handle takes the cells, and batch is the format.Output behind it.
	handle, batch code
	copiers       map[int]copiedRun
}

// write gives the row to a writer. The texts that choose its file follow its fields.
func (w *worker) write(op *plan.Write) {
	method := "Attach"
	if op.Lines {
		method = "AttachLines"
	}
	if w.outputs[op] == nil {
		out := w.attach(plan.Target{Part: op.Part}, method, "out")
		w.outputs[op] = &rowOutput{out, out, map[int]copiedRun{}}
	}
	w.writeCopying(w.outputs[op], op)
}

// formatRow defines a column as the line that a writer would make of the row.
func (w *worker) formatRow(op *plan.FormatLine) {
	formatter := w.attach(plan.Target{Part: op.Part}, "Formatter", "formatter")
	line := w.valueVariable(op.Into.Name, op.Into.Type)
	w.writeCopying(&rowOutput{formatter, formatter.dot("Output"), map[int]copiedRun{}}, &op.Write)
	w.define(formatter.dot("Take").call(), line)
	w.columns[op.Into] = present(line.code())
}

// writeCopying writes a row. Where the source and the writer allow it, each run of fields that are neighbours in the
// source is first offered to a copier.
func (w *worker) writeCopying(output *rowOutput, op *plan.Write) {
	out, values := output.handle, slices.Concat(op.Values, op.Route)
	for from := 0; from < len(values); {
		first, length := w.copiableRun(op, from)
		to := from + max(length, 1)
		if copier, copies := w.copier(output, op, from, first, length); !copies {
			w.writeCells(out, op.Part, values, from, to)
		} else {
			w.apart(func() {
				copied := copier.dot("Copy").call(w.row.code())
				w.when(not(copied), func() { w.writeCells(out, op.Part, values, from, to) })
			})
		}
		from = to
	}
	w.do(out.dot("End").call())
}

type copiedRun struct {
	first, length int
	copier        code
}

// copier returns the handle that copies a run of fields. Only one run can start at each column.
func (w *worker) copier(output *rowOutput, op *plan.Write, column, first, length int) (copier code, copies bool) {
	run, exists := output.copiers[column]
	if !exists && length > 1 {
		firstField, lastField := w.fieldIndex(w.source, first), w.fieldIndex(w.source, first+length-1)
		made := w.qualified(op.Part.Make.Package, "NewCopier").
			call(w.cursor, firstField, lastField, output.batch, w.fieldIndex(op.Part, column))
		run = copiedRun{first, length, w.handle(op.Values[column].Column.Name+" copier", made)}
		output.copiers[column] = run
	}
	return run.copier, length > 1 && run.first == first && run.length == length
}

// copiableRun returns the source's field that a written value is, and how many values go on with its neighbours.
func (w *worker) copiableRun(op *plan.Write, from int) (first, length int) {
	if !op.Verbatim || w.source.Make.Package != op.Part.Make.Package {
		return 0, 0
	}
	for _, e := range op.Values[min(from, len(op.Values)):] {
		field, eager := w.eager[e.Column]
		if length == 0 {
			first = field
		}
		unchanged := e.Kind == plan.Ref && e.Type == e.Column.Type
		if !eager || field != first+length || !unchanged || !hasOneSpelling(e.Type) {
			break
		}
		length++
	}
	return first, length
}

// hasOneSpelling reports whether a reader can tell cheaply that a value is spelled as a writer would format it.
func hasOneSpelling(t spec.Type) bool {
	return t.Kind == spec.String || t.Kind == spec.Int || t.Kind == spec.Date || t.Kind == spec.Decimal && t.Scale > 0
}

func (w *worker) writeRow(out code, part *plan.Part, values []*plan.Expr) {
	w.writeCells(out, part, values, 0, len(values))
	w.do(out.dot("End").call())
}

func (w *worker) writeCells(out code, part *plan.Part, values []*plan.Expr, from, to int) {
	for k := from; k < to; k++ {
		w.apart(func() {
			o := w.eval(values[k], "")
			w.do(out.dot(heldAs(values[k].Type)).call(w.fieldIndex(part, k), o.value, o.null))
		})
	}
}

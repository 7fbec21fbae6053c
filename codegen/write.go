package codegen

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// write gives the row to a writer. The texts that choose its file follow its fields.
func (w *worker) write(op *plan.Write) {
	method := "Attach"
	if op.Lines {
		method = "AttachLines"
	}
	out, attached := w.outputs[op]
	if !attached {
		out = w.attach(plan.Target{Part: op.Part}, method, "out")
		w.outputs[op] = out
	}
	w.writeCopying(out, out, op)
}

// formatRow defines a column as the line that a writer would make of the row.
func (w *worker) formatRow(op *plan.FormatLine) {
	formatter := w.attach(plan.Target{Part: op.Part}, "Formatter", "formatter")
	line := w.valueVariable(op.Into.Name, op.Into.Type)
	w.writeCopying(formatter, formatter.dot("Output"), &op.Write)
	w.define(formatter.dot("Take").call(), line)
	w.columns[op.Into] = present(line.code())
}

// writeCopying writes a row. Where the source and the writer allow it, each run of fields that are neighbours in the
// source is first offered to a copier.
func (w *worker) writeCopying(out, output code, op *plan.Write) {
	values := slices.Concat(op.Values, op.Route)
	for from := 0; from < len(values); {
		first, length := w.copiableRun(op, from)
		to := from + max(length, 1)
		if copier, copies := w.copier(output, cell{op, from}, first, length); !copies {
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

// cell is one column of a write.
type cell struct {
	write  *plan.Write
	column int
}

type copiedRun struct {
	first, length int
	copier        code
}

// copier returns the handle that copies a run of fields. Only one run can start at each cell.
func (w *worker) copier(output code, start cell, first, length int) (copier code, copies bool) {
	run, exists := w.copiers[start]
	if !exists && length > 1 {
		op := start.write
		firstField, lastField := w.fieldIndex(w.source, first), w.fieldIndex(w.source, first+length-1)
		made := w.qualified(op.Part.Make.Package, "NewCopier").
			call(w.cursor, firstField, lastField, output, w.fieldIndex(op.Part, start.column))
		run = copiedRun{first, length, w.handle(op.Values[start.column].Column.Name+" copier", made)}
		w.copiers[start] = run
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

package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// batch is the handle that reads a source's fields a column at a time, and the slot that each has in it.
type batch struct {
	handle code
	slots  map[*plan.Column]int
}

// scan defines the fields of the source's row. One that only rejects need is fetched when they do.
func (w *worker) scan(scan *plan.Scan, seek code) {
	var wanted []int
	fetch := func(k int) operand {
		field := scan.Fields[k]
		return w.receive(w.cursor.dot(accessor(field.Type)).call(number(k)), field.Name, field.Nullable)
	}
	for k, field := range scan.Fields {
		if field.Used || field.Checked {
			wanted = append(wanted, k)
		} else {
			w.onDemand[field.Column] = func() operand { return fetch(k) }
		}
	}
	if scan.Batched && len(wanted) > 0 {
		w.scanBatch(scan, wanted)
		return
	}
	w.do(seek)
	for _, k := range wanted {
		w.apart(func() { w.set(scan.Fields[k].Column, fetch(k)) })
	}
}

func (w *worker) scanBatch(scan *plan.Scan, wanted []int) {
	w.batch = batch{handle: id(w.names.take(scan.Part.Name + " batch")), slots: map[*plan.Column]int{}}
	indexes := make([]code, len(wanted))
	for slot, k := range wanted {
		indexes[slot] = number(k)
	}
	w.setup = append(w.setup, w.batch.handle.write().Op(":=").Add(w.cursor.dot("Batch").call(indexes...).write()))

	w.do(w.batch.handle.dot("Seek").call(w.row.code()))
	// As an array, the cells need no bounds check.
	cells, array := w.variable("cells"), fixed(jen.Parens(jen.Op("*").Index(jen.Lit(len(wanted))).Add(w.runtime("format/csv", "Cell").write())))
	w.declareIfUsed(cells, array.call(w.batch.handle.dot("Cells").call(w.row.code())))
	for slot, k := range wanted {
		field := scan.Fields[k]
		cell := cells.code().at(number(slot))
		if w.frame == nil {
			cell = w.remember(address(cell), field.Name, field.Type)
		}
		cell.simple = true
		o := present(cell.dot("Int"))
		switch form := heldAs(field.Type); form {
		case "Int":
		case "String":
			o.value = cell.dot("Text")
		default:
			o.value = cell.dot(form).call()
			o.value.simple = true
		}
		if field.Nullable {
			o.null = cell.dot("Null")
		}
		w.columns[field.Column], w.batch.slots[field.Column] = o, slot
	}
}

// hasOneSpelling reports whether a reader can tell cheaply that a value is spelled as a writer would spell it.
func hasOneSpelling(t spec.Type) bool {
	return t.Kind == spec.String || t.Kind == spec.Int || t.Kind == spec.Date || t.Kind == spec.Decimal && t.Scale > 0
}

// writeVerbatim writes a row, and tries to copy each run of fields that are neighbours in the source in one move.
func (w *worker) writeVerbatim(out code, op *plan.Write) {
	slotOf := func(k int) (int, bool) {
		e := op.Values[k]
		slot, batched := w.batch.slots[e.Column]
		return slot, batched && e.Kind == plan.Ref && e.Type == e.Column.Type && hasOneSpelling(e.Type)
	}
	for from, to := 0, 1; from < len(op.Values); from, to = to, to+1 {
		first, batched := slotOf(from)
		for ; batched && to < len(op.Values); to++ {
			if slot, ok := slotOf(to); !ok || slot != first+to-from {
				break
			}
		}
		if to-from < 2 {
			w.writeCells(out, op.Values, from, to)
			continue
		}
		copier := id(w.names.take("unchanged"))
		run := w.batch.handle.dot("Copier").call(number(first), number(first+to-from-1), fixed(jen.LitRune(rune(op.Verbatim))))
		w.setup = append(w.setup, copier.write().Op(":=").Add(run.write()))
		w.apart(func() {
			w.when(not(copier.dot("Copy").call(w.row.code(), out)), func() { w.writeCells(out, op.Values, from, to) })
		})
	}
	w.do(out.dot("End").call())
}

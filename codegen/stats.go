package codegen

import "github.com/sluice-etl/sluice/compiler/plan"

func (w *worker) collect(op *plan.Collect) {
	out, summary := w.attach(plan.Target{Part: op.Part}, "Writer", "out"), op.Part.Summary
	w.fileUnder(out, plan.Keys{Hashed: true, Hash: plan.Refs(summary.Keys)})
	for i, c := range summary.Ranked {
		w.put(out.dot("Ranked").at(number(i)).dot(heldAs(c.Type)), c.Expr())
	}
	for i, c := range summary.Distinct {
		w.put(out.dot("Distinct").at(number(i)).dot(heldAs(c.Type)), c.Expr())
	}
}

func (w *worker) readSummary(summary *plan.Summary, seek code) {
	w.do(seek)
	w.readKey(summary.Keys)
	w.decode(w.cursor.dot("Row"), append([]*plan.Column{summary.Rows}, summary.Results...))
}

package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// literalFunction starts a function within that of the worker.
func (w *worker) literalFunction() *function {
	f := w.newFunction()
	f.scope.outer, f.early = w.scope, w.early
	return f
}

// declareEarly declares the variable of a sifting, a voucher or a quota.
func (w *worker) declareEarly(of any, hint string, made code) {
	w.early[of] = &variable{name: w.scope.takeIn(w.top, hint)}
	w.setup = append(w.setup, w.declareIfUsed(w.early[of], made))
}

// declareSifts declares the worker's handle on each sifting of the phase.
func (w *worker) declareSifts() {
	for n, s := range w.phase.Siftings {
		f, gate := w.literalFunction(), s.Gate
		found := f.scope.take("found")
		f.columns[gate.Answer] = present(id(found))
		reads := func(c *plan.Column) bool { return s.Passes.Has(func(e *plan.Expr) bool { return e.Column == c }) }
		taken := gate.Taken.Columns
		for len(taken) > 0 && !reads(taken[len(taken)-1]) {
			taken = taken[:len(taken)-1]
		}
		body := f.capture(func() {
			f.decode(id("row"), taken)
			f.emit(jen.Return(f.holds(s.Passes, true).write()))
		})
		f.finish()
		params := []jen.Code{param(id("row"), w.runtime("value/record", "Decoder")), jen.Id(found).Bool()}
		sifting := composite(w.runtime("op/join", "Sifting"),
			keyed("Phase", jen.Id(w.phases[slices.Index(w.Phases, w.phase)])), w.field("Number", n),
			w.field("ReadsRow", len(taken) > 0), w.field("OnlyDense", s.OnlyDense),
			keyed("Passes", jen.Func().Params(params...).Bool().Block(body...)))
		hint := " passes"
		if s.Rejects {
			hint = " rejects"
		}
		w.declareEarly(s, w.Steps[gate.Part.Step].Name+hint, w.parts[gate.Part].code().dot("Sift").call(block, sifting))
	}
}

func (w *worker) declareDoubts() {
	for _, v := range w.phase.Vouchers {
		doubts := block.dot("Doubts").call(id(w.counters[v.Counter]))
		w.declareEarly(v, "doubts "+w.Steps[v.Phase.Step].Name, doubts)
	}
}

func (w *worker) declareQuotas() {
	for _, q := range w.phase.Quotas {
		args := []code{block}
		for _, term := range q.Terms {
			args = append(args, w.eval(term, "").value)
		}
		sequence := q.Gate.Part
		w.declareEarly(q, w.Steps[sequence.Step].Name+" quota", w.parts[sequence].code().dot("Quota").call(args...))
	}
}

func (f *function) sift(e *plan.Expr) code {
	handle := f.early[e.Value].code()
	if form := soleKey(e.Args); form != "" {
		key := f.eval(e.Args[0], "")
		return handle.dot(form).call(key.value, key.null)
	}
	f.fileUnder(handle, plan.Keys{Hashed: true, Hash: e.Args})
	passes := f.valueVariable("sifted", e.Type)
	f.define(handle.dot("Last").call(), passes)
	return passes.code()
}

// vouchers describes those that a phase relies on.
func (p *program) vouchers(phase *plan.Phase) jen.Code {
	if phase.Vouchers == nil {
		return jen.Null()
	}
	var all []jen.Code
	for _, v := range phase.Vouchers {
		all = append(all, jen.Values(
			keyed("Phase", jen.Id(p.phases[slices.Index(p.Phases, v.Phase)])),
			keyed("Counter", jen.Id(p.counters[v.Counter]))))
	}
	return keyed("Vouchers", composite(sliceOf(p.runtime("engine", "Voucher")), all...).write())
}

package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// worker is the function of one phase, while it is being written.
type worker struct {
	*function
	phase *plan.Phase
	// setup runs once for each worker, and locals once for each pass over a block.
	setup, locals []jen.Code
	queues        map[*plan.Loop]*queue

	counts *variable
	// file gives the name of the file that the block is from.
	file func() code
	// eager gives the index of each field of the source that is read in every row, while its loop is written.
	eager map[*plan.Column]int
	// lastStep is the step that the latest comment names.
	lastStep int
}

func (p *program) worker(phase *plan.Phase) jen.Code {
	w := &worker{function: p.newFunction(), phase: phase, queues: map[*plan.Loop]*queue{}, counts: &variable{name: "counts"}}
	w.setup = w.widenFor(sizeOf(phase))
	w.cursor = w.attach(plan.Target{Part: phase.Source.Provider()}, "Attach", "in")
	w.locals = append(w.locals, w.later(func(statement *jen.Statement) {
		if w.counts.used { // as an array, the counters need no bounds check
			statement.Id("counts").Op(":=").Parens(jen.Op("*").Index(jen.Lit(p.Counters)).Int64()).Call(jen.Id("b").Dot("Counts"))
		}
	}))
	w.nameFile()
	w.sourceLoop(phase.Loops[0])
	for _, loop := range phase.Loops[1:] {
		w.emit(jen.Line().Add(block.dot("NextLoop").call().write()))
		w.queueLoop(loop)
	}
	w.finish()
	loops := jen.Return(jen.Func().Params().Block(slices.Concat(w.locals, w.statements)...))
	return jen.Func().Params(jen.Id("b").Op("*").Add(p.runtime("engine", "Block").write())).Func().Params().Block(append(w.setup, loops)...)
}

// nameFile keeps a secret in a path out of the rows. It is masked once for each block, and only if there can be one.
func (w *worker) nameFile() {
	name := func() code { return w.cursor.dot("File").call() }
	_, scans := w.phase.Source.(*plan.Scan)
	if !scans || !slices.ContainsFunc(w.Params, func(p spec.Param) bool { return p.Secret }) {
		w.file = name
		return
	}
	masked := w.variable("file name")
	w.file = masked.code
	w.locals = append(w.locals, w.later(func(statement *jen.Statement) {
		if masked.used {
			statement.Id(masked.name).Op(":=").Add(block.dot("Run").call().dot("MaskPath").call(name()).write())
		}
	}))
}

// attach declares the worker's handle on a part.
func (w *worker) attach(target plan.Target, method, role string) code {
	handle := w.variable(target.Part.Name + " " + role)
	w.setup = append(w.setup, w.capture(func() { w.define(w.target(target).dot(method).call(block), handle) })...)
	return handle.code()
}

// startLoop forgets the columns of the loop before, and defines those that follow from the index of the source's row.
func (w *worker) startLoop() {
	w.columns, w.row, w.lastStep = map[*plan.Column]operand{}, &variable{name: "row"}, -1
	w.eager, w.onDemand = nil, map[*plan.Column]func() operand{}
	row := w.row.code()
	w.columns[w.phase.Row] = present(block.dot("Position").call(row))
	if scan, ok := w.phase.Source.(*plan.Scan); ok {
		w.columns[scan.File] = present(w.file())
		w.columns[scan.Header] = present(w.cursor.dot("Header").call())
		w.columns[scan.Line] = present(w.cursor.dot("Line").call(row))
		w.columns[scan.Record] = present(w.cursor.dot("Record").call(row))
	}
}

func (w *worker) sourceLoop(loop *plan.Loop) {
	w.startLoop()
	w.emit(jen.For(jen.Id("row").Op(":=").Range().Id("b").Dot("Rows")).Block(w.rowBody(func() {
		w.comment(w.phase.Step)
		w.readSource()
		w.flow(loop.Body)
	})...))
}

func (w *worker) readSource() {
	seek := w.cursor.dot("Seek").call(w.row.code())
	switch source := w.phase.Source.(type) {
	case *plan.Scan:
		w.scan(source, seek)
	case *plan.Replay:
		w.do(seek)
		w.decode(w.cursor.dot("Row"), source.Carry.Columns)
	case *plan.Pairs:
		w.do(seek)
		w.decode(w.cursor.dot("Left"), source.Left.Columns)
		w.decode(w.cursor.dot("Right"), source.Right.Columns)
		w.columns[source.HasLeft] = present(w.cursor.dot("HasLeft"))
		w.columns[source.HasRight] = present(w.cursor.dot("HasRight"))
		w.columns[source.FirstOfLeft] = present(w.cursor.dot("FirstOfLeft"))
		w.columns[source.FirstOfRight] = present(w.cursor.dot("FirstOfRight"))
		w.columns[source.Matches] = present(w.cursor.dot("Matches"))
	case *plan.Groups:
		w.readGroup(source.Part, seek)
	}
}

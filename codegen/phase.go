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
	// setup runs once for each worker, asides declares the functions that the loops call, and prelude starts each pass
	// over a block.
	setup, asides, prelude []jen.Code
	queues                 map[*plan.Loop]*queue
	// outputs holds that of each write, which may be emitted several times.
	outputs map[*plan.Write]*rowOutput
	// isAside is set while one of the asides is being written.
	isAside bool

	counts *variable
	// file gives the name of the file that the block is from.
	file code
	// eager gives the index of each field of the source that is read in every row, while its loop is written.
	eager map[*plan.Column]int
	// at is the place of the row in the batch of a scan.
	at *variable
	// lastStep is the step that the latest comment names.
	lastStep int
}

// worker writes the function that attaches a phase's parts to a block, and returns the loops over it.
func (p *program) worker(phase *plan.Phase) code {
	w := &worker{function: p.newFunction(), phase: phase, queues: map[*plan.Loop]*queue{}}
	w.outputs = map[*plan.Write]*rowOutput{}
	w.setup, w.early = w.widenFor(sizeOf(phase)), map[any]*variable{}
	w.source = phase.Source.Provider()
	w.cursor = w.attach(plan.Target{Part: w.source}, "Attach", "in")
	w.counts = &variable{name: "counts"}
	array := pointerTo(fixed(jen.Index(jen.Id("counters")).Int64())) // which needs no bounds check
	w.prelude = append(w.prelude, w.declareIfUsed(w.counts, array.call(block.dot("Counts"))))
	w.nameFile()
	w.declareSifts()
	w.declareDoubts()
	w.declareQuotas()

	w.sourceLoop(phase.Loops[0])
	for _, loop := range phase.Loops[1:] {
		w.emit(jen.Line().Add(block.dot("NextLoop").call().write()))
		if !w.takesStraight(loop) {
			w.queueLoop(loop)
		}
	}
	w.finish()
	loops := jen.Line().Return(jen.Func().Params().Block(slices.Concat(w.prelude, w.statements)...))
	body := slices.Concat(w.setup, w.asides, []jen.Code{loops})
	return fixed(jen.Func().Params(p.blockParam()).Func().Params().Block(body...))
}

func (p *program) blockParam() jen.Code {
	return block.write().Add(pointerTo(p.runtime("engine", "Block")).write())
}

// nameFile keeps a secret in a path out of the rows. It is masked once for each block, and only if there can be one.
func (w *worker) nameFile() {
	w.file = w.cursor.dot("File").call()
	_, scans := w.phase.Source.(*plan.Scan)
	if scans && slices.ContainsFunc(w.Params, func(p spec.Param) bool { return p.Secret }) {
		masked := w.local(w.variable("file name"), id("string"))
		params := block.dot("Run").call().dot("Params")
		w.prelude = append(w.prelude, w.declareIfUsed(masked, params.dot("MaskPath").call(w.file)))
		w.file = masked.code()
	}
}

// handle declares something that a worker makes once.
func (w *worker) handle(hint string, made code) code {
	name := w.scope.takeIn(w.top, hint)
	w.setup = append(w.setup, declare(name, made))
	return id(name)
}

// attach declares the worker's handle on a part.
func (w *worker) attach(target plan.Target, method, role string) code {
	return w.handle(w.parts[target.Part].name+" "+role, w.target(target).dot(method).call(block))
}

// keep declares a variable that lasts from block to block.
func (w *worker) keep(hint string, goType code) code {
	name := w.scope.takeIn(w.top, hint)
	w.setup = append(w.setup, jen.Var().Id(name).Add(goType.write()))
	return id(name)
}

// perPass declares a variable that starts afresh with each pass over a block.
func (w *worker) perPass(hint string, goType, start code) code {
	if w.isAside { // which cannot see the variables of the prelude
		kept := w.keep(hint, goType)
		w.prelude = append(w.prelude, kept.write().Op("=").Add(start.write()))
		return kept
	}
	v := w.local(&variable{name: w.scope.takeIn(w.top, hint)}, goType)
	w.prelude = append(w.prelude, declare(v.name, start))
	return v.code()
}

// startLoop forgets the columns of the loop before, and defines those that follow from the index of the source's row.
func (w *worker) startLoop(step int) {
	w.emit(jen.Line().Comment(w.stepComment(step)))
	w.columns, w.lastStep = map[*plan.Column]operand{}, step
	w.row = w.local(&variable{name: "row"}, id("int"))
	w.eager, w.onDemand = nil, map[*plan.Column]func() operand{}
	row := w.row.code()
	w.columns[w.phase.Row] = present(block.dot("Position").call(row))
	if scan, ok := w.phase.Source.(*plan.Scan); ok {
		w.columns[scan.File] = present(w.file)
		w.columns[scan.Header] = present(w.cursor.dot("Header").call())
		w.columns[scan.Line] = present(w.cursor.dot("Line").call(row))
		w.columns[scan.Record] = present(w.cursor.dot("Record").call(row))
	}
}

func (w *worker) sourceLoop(loop *plan.Loop) {
	w.startLoop(w.phase.Step)
	head, place := jen.Id("row").Op(":=").Range().Id("b").Dot("Rows"), w.row.code()
	scan, scans := w.phase.Source.(*plan.Scan)
	if _, joins := w.phase.Source.(*plan.Pairs); joins || scans && scan.Tests != nil {
		place = id("i")
		row := w.ifUsed(w.row, func() jen.Code { return jen.Op(",").Id("row") })
		head = jen.Id("i").Add(row).Op(":=").Range().Add(w.cursor.dot("Wanted").call().write())
	}
	w.emit(jen.For(head).Block(w.rowBody(func() {
		w.readSource(w.cursor.dot("Seek").call(place))
		w.flow(loop.Body)
	})...))
}

func (w *worker) readSource(seek code) {
	switch source := w.phase.Source.(type) {
	case *plan.Scan:
		w.scan(source, seek)
	case *plan.Replay:
		w.do(seek)
		w.decode(w.cursor.dot("Row"), source.Carry.Columns)
	case *plan.Rejoined:
		w.do(seek)
		w.decode(w.cursor.dot("Row"), source.Columns())
	case *plan.Pairs:
		w.readPair(source, seek)
	case *plan.Groups:
		w.readGroup(source.Part, seek)
	case *plan.Summaries:
		w.readSummary(source.Part.Summary, seek)
	}
}

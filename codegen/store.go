package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// joinTypes is what is declared for the left rows of a join.
type joinTypes struct {
	left       *rowType
	carry      *plan.Carry
	definition string
}

func (p *program) declareJoins() (declarations []jen.Code) {
	for _, phase := range p.Phases {
		pairs, joins := phase.Source.(*plan.Pairs)
		if !joins {
			continue
		}
		name := p.Steps[phase.Step].Name
		t := &joinTypes{
			left: newRowType(p.globals.take(name+" left"), false, pairs.Left.Columns), carry: pairs.Left,
			definition: p.globals.take(name + " join"),
		}
		p.joins[pairs.Part] = t
		fields := append(p.codec(t.left, "Encode", "Decode", "left"), textBytes(t.left)...)
		def := composite(p.runtime("op/join", "Def").at(id(t.left.name)), fields...)
		declarations = append(declarations,
			documented(t.left.name+" is what a left row brings to its pairs.").Add(p.declareRow(t.left)),
			documented(p.stepComment(phase.Step)).Var().Id(t.definition).Op("=").Add(def.write()))
	}
	return declarations
}

// textBytes returns the keyed function that measures the strings of a left row, if it has any.
func textBytes(t *rowType) []jen.Code {
	left := id("left")
	var lengths []jen.Code
	for _, c := range t.columns {
		if c.Type.Variable() {
			lengths = append(lengths, jen.Len(t.in(left, c).value.write()))
		}
	}
	if lengths == nil {
		return nil
	}
	sum := jen.Custom(jen.Options{Separator: "+"}, lengths...)
	return []jen.Code{keyed("TextBytes", jen.Func().Params(param(left, id(t.name))).Int().Block(jen.Return(sum)))}
}

// codec returns two keyed fields: the functions that write a struct as a record, and read it back.
func (p *program) codec(t *rowType, encodeKey, decodeKey, name string) []jen.Code {
	row := id(name)
	field := func(key, coder, coderType string, write func(f *function)) jen.Code {
		f := p.newFunction(name, coder)
		statements := append(f.widenFor(len(t.columns)), f.capture(func() { write(f) })...)
		f.finish()
		params := []jen.Code{param(id(coder), p.runtime("value/record", coderType)), param(row, id(t.name))}
		return keyed(key, jen.Func().Params(params...).Block(statements...))
	}
	encode := field(encodeKey, "e", "Encoder", func(f *function) {
		f.unpack(t, row)
		f.encode(id("e"), plan.Refs(t.columns))
	})
	decode := field(decodeKey, "d", "Decoder", func(f *function) {
		for _, c := range t.columns {
			f.apart(func() { f.decodeInto(t, row, c) })
		}
	})
	return []jen.Code{encode, decode}
}

func (f *function) decodeInto(t *rowType, row code, c *plan.Column) {
	to, decoded := t.in(row, c), id("d").dot(heldAs(c.Type)).call()
	if t.isState {
		f.columns[c] = f.receive(decoded, c)
		f.setState(to, plan.Update{State: c, Value: c.Expr()}, false)
		return
	}
	if !c.Nullable {
		to.null = id("_")
	}
	f.emit(jen.List(to.value.write(), to.null.write()).Op("=").Add(decoded.write()))
}

// param declares a parameter that points to a type.
func param(name, goType code) jen.Code { return name.write().Add(pointerTo(goType).write()) }

func (w *worker) store(op *plan.Store) {
	out := w.attach(op.Target, "Writer", "out")
	tested := w.testFor(op, out)
	w.fileUnder(out, op.Keys)
	if op.CanMatch != nil {
		if void := w.holds(op.CanMatch, false); !void.is(false) {
			w.when(void, func() { w.do(out.dot("Keys").dot("Void").call()) })
		}
	}
	if t := w.joins[op.Target.Part]; t != nil && t.carry == op.Carry {
		next := out.dot("Next").call()
		if tested {
			next = out.dot("NextFrom").call(w.row.code())
		}
		w.pack(t.left, w.extend(op.Target.Part.Step, next))
		return
	}
	kept := boolean(true)
	if op.Selective {
		kept = out.dot("Keeps").call()
	}
	w.when(kept, func() {
		for _, c := range op.Carry.Columns {
			method := heldAs(c.Type)
			if w.isAside && c.Type.Variable() {
				method = "RareString"
			}
			w.put(out.dot("Row").dot(method), c.Expr())
		}
		w.do(out.dot("End").call())
	})
}

func (w *worker) readPair(source *plan.Pairs, seek code) {
	t := w.joins[source.Part].left
	left := w.local(w.variable("left"), pointerTo(id(t.name)))
	w.define(seek, left)
	w.unpack(t, left.code())
	w.decode(w.cursor.dot("Right"), source.Right.Columns)
	w.columns[source.HasLeft] = present(w.cursor.dot("HasLeft"))
	w.columns[source.HasRight] = present(w.cursor.dot("HasRight"))
	w.columns[source.FirstOfLeft] = present(w.cursor.dot("FirstOfLeft"))
	w.columns[source.FirstOfRight] = present(w.cursor.dot("FirstOfRight"))
	w.columns[source.Matches] = present(w.cursor.dot("Matches"))
	if source.LeftPassedOver != nil {
		counters := w.counterNames(source.LeftPassedOver)
		w.setup = append(w.setup, w.cursor.dot("PassOverLeft").call(counters...).write())
	}
	if w.phase.PassedOver != nil {
		w.setup = append(w.setup, w.cursor.dot("PassOverRight").call().write())
	}
}

package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// groupTypes is what is declared for the table of a group.
type groupTypes struct {
	args       *rowType
	state      *stateType
	definition string
}

func (p *program) groupDeclarations() (declarations []jen.Code) {
	var parts []*plan.Part
	for _, part := range p.Parts {
		if g := part.Grouping; g != nil {
			parts = append(parts, part)
			p.groups[part] = &groupTypes{
				args:       newRowType(p.names.take(part.Name+" args"), g.Args),
				state:      newStateType(p.names.take(part.Name+" state"), g.State),
				definition: p.names.take(part.Name + " group"),
			}
		}
	}
	for _, part := range parts {
		t := p.groups[part]
		declarations = append(declarations, p.declareRow(t.args), p.declareState(t.state),
			jen.Comment(p.stepComment(part.Step)).Line().Var().Id(t.definition).Op("=").Add(p.groupDefinition(part.Grouping, t)))
	}
	return declarations
}

func (p *program) groupDefinition(g *plan.Grouping, t *groupTypes) jen.Code {
	args, state := jen.Id("a").Op("*").Id(t.args.name), jen.Id("s").Op("*").Id(t.state.name)
	encoder, decoder := jen.Id("e").Op("*").Add(p.runtime("value/record", "Encoder").write()), jen.Id("d").Op("*").Add(p.runtime("value/record", "Decoder").write())
	body := func(write func(f *function)) []jen.Code {
		f := p.newFunction()
		f.unpack(t.args, id("a"))
		f.unpackState(t.state, id("s"))
		statements := slices.Concat(f.widenFor(len(g.Args)+len(g.Updates)), f.capture(func() { write(f) }))
		f.finish()
		return statements
	}
	fields := []jen.Code{
		keyed("Fold", jen.Func().Params(state, args).Params(jen.Id("grown").Int()).Block(body(func(f *function) {
			f.update(t.state, id("s"), g.Updates, true)
			f.emit(jen.Return(jen.Id("grown")))
		})...)),
		keyed("EncodeArgs", jen.Func().Params(encoder, args).Block(body(func(f *function) { f.encode(id("e"), g.Args) })...)),
		keyed("DecodeArgs", jen.Func().Params(decoder, args).Block(body(func(f *function) {
			f.decode(id("d"), g.Args)
			f.pack(t.args, id("a"), nil)
		})...)),
		keyed("EncodeState", jen.Func().Params(encoder, state).Block(body(func(f *function) { f.encode(id("e"), g.State) })...)),
		keyed("DecodeState", jen.Func().Params(decoder, state).Block(body(func(f *function) {
			f.decode(id("d"), g.State)
			for _, c := range g.State {
				f.apart(func() { f.setState(t.state, id("s"), c, f.column(c), false, false) })
			}
		})...)),
	}
	if g.Mergeable() {
		fields = slices.Insert(fields, 1, jen.Code(keyed("Merge", p.merge(g, t.state))))
	}
	if g.Always {
		fields = append(fields, keyed("Always", jen.True()))
	}
	return p.runtime("op/group", "Def").write().Types(jen.Id(t.args.name), jen.Id(t.state.name)).Custom(braces(true), fields...)
}

func (p *program) merge(g *plan.Grouping, t *stateType) jen.Code {
	f := p.newFunction()
	f.unpackState(t, id("a"))
	for state, later := range g.Later {
		f.columns[later] = f.columns[state]
	}
	f.unpackState(t, id("s"))
	f.emit(f.widenFor(len(g.Args) + len(g.Updates))...)
	f.emit(f.capture(func() { f.update(t, id("s"), g.Merges, true) })...)
	f.emit(jen.Return(jen.Id("grown")))
	f.finish()
	return jen.Func().Params(jen.List(jen.Id("s"), jen.Id("a")).Op("*").Id(t.name)).Params(jen.Id("grown").Int()).Block(f.statements...)
}

func (w *worker) fold(op *plan.Fold) {
	out := w.attach(plan.Target{Part: op.Part}, "Writer", "out")
	w.fileUnder(out, plan.Keys{Hashed: true, Hash: plan.Refs(op.Part.Grouping.Keys)})
	w.pack(w.groups[op.Part].args, out.dot("Next").call(), nil)
}

func (w *worker) readGroup(part *plan.Part, seek code) {
	state := w.variable("state")
	w.define(seek, state)
	w.unpackState(w.groups[part].state, state.code())

	keys := part.Grouping.Keys
	if form := soleKey(plan.Refs(keys)); form != "" {
		w.columns[keys[0]] = w.receive(w.cursor.dot(form+"Key").call(), keys[0].Name, keys[0].Nullable)
		return
	}
	parts := w.variable("key")
	w.declareIfUsed(parts, w.cursor.dot("Parts").call())
	w.decode(parts.code(), keys)
}

package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// groupTypes is what is declared for the table of a group.
type groupTypes struct {
	args, state *rowType
	definition  string
}

func (p *program) declareGroups() (declarations []jen.Code) {
	for _, part := range p.Parts {
		g := part.Grouping
		if g == nil {
			continue
		}
		t := &groupTypes{
			args:       newRowType(p.globals.take(part.Name+" args"), false, g.Args),
			state:      newRowType(p.globals.take(part.Name+" state"), true, g.State),
			definition: p.globals.take(part.Name + " group"),
		}
		p.groups[part] = t
		declarations = append(declarations,
			documented(t.args.name+" is what a row brings to its group.").Add(p.declareRow(t.args)),
			documented(t.state.name+" is what a group keeps of its rows.").Add(p.declareRow(t.state)),
			documented(p.stepComment(part.Step)).Var().Id(t.definition).Op("=").Add(p.groupDefinition(g, t).write()))
	}
	return declarations
}

func (p *program) groupDefinition(g *plan.Grouping, t *groupTypes) code {
	args, state, later := id("args"), id("state"), id("later")
	param := func(name, goType code) jen.Code { return name.write().Add(pointerTo(goType).write()) }
	argsParam, stateParam := param(args, id(t.args.name)), param(state, id(t.state.name))
	encoder := param(id("e"), p.runtime("value/record", "Encoder"))
	decoder := param(id("d"), p.runtime("value/record", "Decoder"))

	var fields []jen.Code
	method := func(name string, signature *jen.Statement, write func(f *function)) {
		f := p.newFunction("args", "state", "later", "e", "d", "grown")
		f.unpack(t.state, later)
		for column, twin := range g.Later {
			f.columns[twin] = f.columns[column]
		}
		f.unpack(t.args, args)
		f.unpack(t.state, state)
		statements := append(f.widenFor(len(g.Args)+len(g.Updates)), f.capture(func() { write(f) })...)
		f.finish()
		fields = append(fields, keyed(name, jen.Func().Add(signature).Block(statements...)))
	}
	folding := func(name string, params *jen.Statement, updates []plan.Update) {
		method(name, params.Params(jen.Id("grown").Int()), func(f *function) {
			f.update(t.state, state, updates, true)
			f.emit(jen.Return(jen.Id("grown")))
		})
	}

	folding("Fold", jen.Params(stateParam, argsParam), g.Updates)
	if g.Mergeable() {
		folding("Merge", jen.Params(state.write(), param(later, id(t.state.name))), g.Merges)
	}
	method("EncodeArgs", jen.Params(encoder, argsParam), func(f *function) { f.encode(id("e"), plan.Refs(g.Args)) })
	method("DecodeArgs", jen.Params(decoder, argsParam), func(f *function) {
		for _, c := range g.Args {
			to := t.args.in(args, c)
			if !c.Nullable {
				to.null = id("_")
			}
			decoded := id("d").dot(heldAs(c.Type)).call()
			f.apart(func() { f.emit(jen.List(to.value.write(), to.null.write()).Op("=").Add(decoded.write())) })
		}
	})
	method("EncodeState", jen.Params(encoder, stateParam), func(f *function) { f.encode(id("e"), plan.Refs(g.State)) })
	method("DecodeState", jen.Params(decoder, stateParam), func(f *function) {
		f.decode(id("d"), g.State)
		for _, c := range g.State {
			f.apart(func() { f.setState(t.state.in(state, c), plan.Update{State: c, Value: c.Expr()}, false) })
		}
	})
	def := p.runtime("op/group", "Def").write().Types(jen.Id(t.args.name), jen.Id(t.state.name))
	return composite(fixed(def), append(fields, p.field("Always", g.Always))...)
}

func (w *worker) fold(op *plan.Fold) {
	out := w.attach(plan.Target{Part: op.Part}, "Writer", "out")
	w.fileUnder(out, plan.Keys{Hashed: true, Hash: plan.Refs(op.Part.Grouping.Keys)})
	w.pack(w.groups[op.Part].args, w.extend(op.Part.Step, out.dot("Next").call()))
}

func (w *worker) readGroup(part *plan.Part, seek code) {
	t := w.groups[part].state
	state := w.local(w.variable("folded"), pointerTo(id(t.name)))
	w.define(seek, state)
	w.unpack(t, state.code())
	w.readKey(part.Grouping.Keys)
}

// readKey defines the columns of the key of the source's group.
func (w *worker) readKey(keys []*plan.Column) {
	if form := soleKey(plan.Refs(keys)); form != "" {
		w.columns[keys[0]] = w.receive(w.cursor.dot(form+"Key").call(), keys[0])
		return
	}
	parts := w.variable("key")
	w.emit(w.declareIfUsed(parts, w.cursor.dot("Fields").call()))
	w.decode(parts.code(), keys)
}

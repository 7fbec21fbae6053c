package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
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
			state:      newRowType(p.globals.take(part.Name+" state"), true, g.State),
			definition: p.globals.take(part.Name + " group"),
		}
		t.args, p.groups[part] = t.state, t
		if !g.InLoop {
			t.args = newRowType(p.globals.take(part.Name+" args"), false, g.Args)
			declarations = append(declarations,
				documented(t.args.name+" is what a row brings to its group.").Add(p.declareRow(t.args)))
		}
		declarations = append(declarations,
			documented(t.state.name+" is what a group keeps of its rows.").Add(p.declareRow(t.state)),
			documented(p.stepComment(part.Step)).Var().Id(t.definition).Op("=").Add(p.groupDefinition(g, t).write()))
	}
	return declarations
}

func (p *program) groupDefinition(g *plan.Grouping, t *groupTypes) code {
	state := id("state")
	// folding returns the function that makes some updates from a row's arguments, or from a later state.
	folding := func(key, name string, from *rowType, updates []plan.Update) jen.Code {
		f := p.newFunction(name, "state", "grown")
		f.unpack(from, id(name))
		for column, twin := range g.Later {
			f.columns[twin] = f.columns[column]
		}
		f.unpack(t.state, state)
		statements := append(f.widenFor(len(from.columns)+len(updates)), f.capture(func() {
			f.update(t.state, state, updates, true)
			f.emit(jen.Return(jen.Id("grown")))
		})...)
		f.finish()
		signature := jen.Func().Params(param(state, id(t.state.name)), param(id(name), id(from.name)))
		return keyed(key, signature.Params(jen.Id("grown").Int()).Block(statements...))
	}

	var fields []jen.Code
	if !g.InLoop {
		fields = append(p.codec(t.args, "EncodeArgs", "DecodeArgs", "args"), folding("Fold", "args", t.args, g.Updates))
	}
	if g.Mergeable() {
		fields = append(fields, folding("Merge", "later", t.state, g.Merges))
	}
	fields = append(fields, p.codec(t.state, "EncodeState", "DecodeState", "state")...)
	defType := p.runtime("op/group", "Def").write().Types(jen.Id(t.args.name), jen.Id(t.state.name))
	def := composite(fixed(defType), append(fields, p.field("Always", g.Always))...)
	if g.InLoop {
		return p.runtime("op/group", "OfStates").call(def)
	}
	return def
}

func (w *worker) fold(op *plan.Fold) {
	g, t := op.Part.Grouping, w.groups[op.Part]
	if !g.InLoop {
		out := w.attach(plan.Target{Part: op.Part}, "Writer", "out")
		w.pack(t.args, w.extend(op.Part.Step, out.dot("Next").call(w.findKey(op, out))))
		return
	}
	table := w.parts[op.Part]
	out := w.handle(table.name+" out", w.runtime("op/group", "NewFolder").call(table.code(), block))
	key := w.findKey(op, out)
	state := w.variable(w.Steps[op.Part.Step].Name + " so far")
	w.define(out.dot("State").call(key), state)
	w.unpack(t.state, state.code())
	w.update(t.state, state.code(), g.Updates, false)
}

// findKey returns the number that the row's key has in its block.
func (w *worker) findKey(op *plan.Fold, out code) code {
	keys := plan.Keys{Hashed: true, Hash: plan.Refs(op.Part.Grouping.Keys)}
	find := func() code {
		if form := soleKey(keys.Hash); form != "" {
			key := w.eval(keys.Hash[0], "")
			return out.dot("Find"+form).call(key.value, key.null)
		}
		w.fileUnder(out, keys)
		return out.dot("Find").call()
	}
	if op.Coded == nil && len(keys.Hash) > 0 {
		return find()
	}
	keyCode := number(1).labelled("the only key")
	if op.Coded != nil {
		fields := lists.Map(op.Coded, func(k int) code { return w.fieldIndex(w.source, k) })
		keyCode = w.handle(w.parts[op.Part].name+" codes", w.cursor.dot("Codes").call(fields...)).at(w.at.code())
	}
	key := w.variable(w.Steps[op.Part.Step].Name + " key")
	w.define(out.dot("Coded").call(keyCode), key)
	w.when(binary(key.code(), "<", number(0)), func() {
		w.assign(present(key.code()), present(find()))
		w.do(out.dot("Remember").call(keyCode, key.code()))
	})
	return key.code()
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

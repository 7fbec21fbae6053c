package codegen

import (
	"cmp"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// function is a Go function while its statements are being written.
type function struct {
	*program
	// scope is that of the current block, and top that of the function.
	scope, top *scope
	statements []jen.Code
	// columns says how each column is reached at the current point.
	columns map[*plan.Column]operand
	// onDemand holds the columns that are fetched anew wherever they are read.
	onDemand map[*plan.Column]func() operand
	// locals holds the variables of the current loop that are in scope.
	locals []*variable
	// subject is the name of what is being computed, after which the variables for its operands are named.
	subject string
	// source is the part that the phase reads, and cursor the handle on it.
	source *plan.Part
	cursor code
	// row is the index in its block of the source row, within a loop. Conversions counts those that show a convention.
	row         *variable
	conversions int
	// earlierFaults counts those of the rules before the one that is being checked, which have changed no value.
	earlierFaults *variable
	// declarations are completed last, when it is known which of their variables are read.
	declarations []func()
	// early holds the variable of each sifting and voucher of the phase.
	early map[any]*variable
	// frame is set in a wide function.
	frame *frame
	// emitted counts the calls of emit, and continues the statements that end a row.
	emitted, continues int
}

func (p *program) newFunction(params ...string) *function {
	top := newScope(p.globals, params...)
	return &function{program: p, scope: top, top: top, columns: map[*plan.Column]operand{}}
}

func (f *function) emit(statements ...jen.Code) {
	f.statements = append(f.statements, statements...)
	f.emitted++
}

func (f *function) do(call code) { f.emit(call.write()) }

// capture returns the statements that write emits, in place of adding them to the current block.
func (f *function) capture(write func()) []jen.Code {
	outer := f.statements
	f.statements = nil
	write()
	inner := f.statements
	f.statements = outer
	return divide(inner)
}

// nested is capture for statements that get braces of their own, and so leave their names free for later ones.
func (f *function) nested(write func()) []jen.Code {
	outer, locals := f.scope, len(f.locals)
	f.scope = newScope(outer)
	statements := f.capture(write)
	f.scope, f.locals = outer, f.locals[:locals]
	return statements
}

// when emits statements that run only if a condition holds.
func (f *function) when(condition code, write func()) {
	if condition.is(true) {
		write()
	} else {
		f.emit(jen.If(condition.write()).Block(f.nested(write)...))
	}
}

// finish completes the declarations. The last goes first, since an unread variable reads none either.
func (f *function) finish() {
	for _, complete := range slices.Backward(f.declarations) {
		complete()
	}
}

// later returns a statement that stays empty until finish completes it.
func (f *function) later(complete func(statement *jen.Statement)) *jen.Statement {
	statement := jen.Null()
	f.declarations = append(f.declarations, func() { complete(statement) })
	return statement
}

// ifUsed returns code that is left out unless a variable is read.
func (f *function) ifUsed(v *variable, write func() jen.Code) jen.Code {
	return f.later(func(statement *jen.Statement) {
		if v.used {
			statement.Add(write())
		}
	})
}

func (f *function) declareIfUsed(v *variable, c code) jen.Code {
	return f.ifUsed(v, func() jen.Code { return declare(v.name, c) })
}

// variable returns one that only the statements right behind its declaration read. Any other must be made a local.
func (f *function) variable(hints ...string) *variable {
	return &variable{name: f.scope.take(hints...)}
}

// local lets the rest of the loop read a variable, even from a function that it calls.
func (f *function) local(v *variable, goType code) *variable {
	v.goType = goType
	f.locals = append(f.locals, v)
	return v
}

// valueVariable returns a local for a value of the language.
func (f *function) valueVariable(hint string, t spec.Type) *variable {
	return f.local(f.variable(valueHints(hint, t)...), f.goType(t))
}

// valueHints adds to a hint the one to use if its name is taken.
func valueHints(hint string, t spec.Type) []string {
	if t.Kind == spec.String {
		return []string{hint, hint + " text"}
	}
	return []string{hint, hint + " value"}
}

func (f *function) nullVariable(of string) *variable {
	return f.local(f.variable(of+" null"), id("bool"))
}

// define emits a call, which is made even if none of its results is read. A nil result is never wanted.
func (f *function) define(call code, results ...*variable) {
	written := call.write()
	f.emit(f.later(func(statement *jen.Statement) {
		targets, used := make([]jen.Code, len(results)), false
		for i, v := range results {
			targets[i] = jen.Id("_")
			if v != nil && v.used {
				targets[i], used = jen.Id(v.name), true
			}
		}
		if used {
			statement.List(targets...).Op(":=")
		}
		statement.Add(written)
	}))
}

// receive emits a call that gives the value of a column, and whether it is null.
func (f *function) receive(call code, c *plan.Column) operand {
	value := f.valueVariable(c.Name, c.Type)
	if !c.Nullable {
		f.define(call, value, nil)
		return present(value.code())
	}
	null := f.nullVariable(value.name)
	f.define(call, value, null)
	return operand{value.code(), null.code()}
}

// remember puts a value whose code has no effect in a variable, which is left out if nobody reads it.
func (f *function) remember(c code, hint string, t spec.Type) code {
	v := f.valueVariable(f.orOperand(hint), t)
	f.emit(f.declareIfUsed(v, f.typed(c, t)))
	return v.code()
}

func (f *function) rememberNull(c code, of string) code {
	v := f.nullVariable(f.orOperand(of))
	f.emit(f.declareIfUsed(v, c))
	return v.code()
}

// orOperand gives a hint to a value that has none, since it is only a step on the way to another.
func (f *function) orOperand(hint string) string { return cmp.Or(hint, f.subject+" operand") }

// pin makes an operand free to repeat.
func (f *function) pin(o operand, hint string, t spec.Type) operand {
	if !o.value.simple {
		o.value = f.remember(o.value, hint, t)
	}
	if !o.null.simple {
		o.null = f.rememberNull(o.null, hint)
	}
	return o
}

// slot is an operand that several branches assign to. Writing its target does not count as reading it.
type slot struct {
	operand
	target operand
}

func (f *function) newSlot(hint string, t spec.Type, nullable bool) slot {
	declare := func(v *variable) (read, target code) {
		f.emit(jen.Var().Id(v.name).Add(v.goType.write()), f.later(func(statement *jen.Statement) {
			if !v.used {
				statement.Id("_").Op("=").Id(v.name)
			}
		}))
		return v.code(), id(v.name)
	}
	value := f.valueVariable(f.orOperand(hint), t)
	read, target := declare(value)
	s := slot{present(read), present(target)}
	if nullable {
		s.null, s.target.null = declare(f.nullVariable(value.name))
	}
	return s
}

// assign leaves out the null of a target that has no place for one.
func (f *function) assign(to, from operand) {
	if to.null.is(false) {
		f.emit(to.value.write().Op("=").Add(from.value.write()))
	} else {
		f.emit(jen.List(to.value.write(), to.null.write()).Op("=").List(from.value.write(), from.null.write()))
	}
}

func (p *program) typed(c code, t spec.Type) code {
	if c.untyped {
		return p.goType(t).call(c)
	}
	return c
}

// heldAs names the form in which the runtime holds values of a type, as its record codecs do.
func heldAs(t spec.Type) string {
	switch {
	case t.Wide():
		return "Wide"
	case t.Variable():
		return "String"
	case t.Kind == spec.Float || t.Kind == spec.Bool:
		return constantNames[t.Kind]
	}
	return "Int"
}

// heldIn names the array of a batch's column that holds a type.
func heldIn(t spec.Type) string {
	if t.Variable() {
		return "Texts"
	}
	return heldAs(t) + "s"
}

// accessor is what the names of the runtime's functions call a type.
func accessor(t spec.Type) string {
	if t.Wide() {
		return "Wide"
	}
	return constantNames[t.Kind]
}

func (p *program) goType(t spec.Type) code {
	if t.Wide() {
		return p.runtime("value", "Int128")
	}
	return id(goTypes[heldAs(t)])
}

var goTypes = map[string]string{"String": "string", "Float": "float64", "Bool": "bool", "Int": "int64"}

package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// function is a Go function while its statements are being written.
type function struct {
	*program
	names      names
	statements []jen.Code
	// columns says how each column is reached at the current point.
	columns map[*plan.Column]operand
	// onDemand holds the columns that are fetched anew wherever they are read.
	onDemand map[*plan.Column]func() operand
	// cursor is the handle on the phase's source.
	cursor code
	// row is the index in its block of the source row, within a loop. Conversions counts those that show a convention.
	row         *variable
	conversions int
	// declarations are completed last, when it is known which of their variables are read.
	declarations []func()
	// frame is set in a wide function.
	frame *frame
	// emitted counts the calls of emit, and continues the statements that end a row.
	emitted, continues int
}

func (p *program) newFunction() *function {
	return &function{program: p, names: p.names.inner(), columns: map[*plan.Column]operand{}}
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

// when emits statements that run only if a condition holds.
func (f *function) when(condition code, write func()) {
	if condition.is(true) {
		write()
	} else {
		f.emit(jen.If(condition.write()).Block(f.capture(write)...))
	}
}

// finish completes the declarations. The last goes first, since an unread variable reads none either.
func (f *function) finish() {
	for i := len(f.declarations) - 1; i >= 0; i-- {
		f.declarations[i]()
	}
}

func (f *function) later(complete func(statement *jen.Statement)) *jen.Statement {
	statement := jen.Null()
	f.declarations = append(f.declarations, func() { complete(statement) })
	return statement
}

func (f *function) variable(hint string) *variable { return &variable{name: f.names.take(hint)} }

// define emits a call, which is made even if none of its results is read. A nil result is never wanted.
func (f *function) define(call code, results ...*variable) {
	written := call.write()
	f.emit(f.later(func(statement *jen.Statement) {
		targets, used := make([]jen.Code, len(results)), false
		for i, v := range results {
			if targets[i] = jen.Id("_"); v != nil && v.used {
				targets[i], used = jen.Id(v.name), true
			}
		}
		if used {
			statement.List(targets...).Op(":=")
		}
		statement.Add(written)
	}))
}

// receive emits a call that gives a value and whether it is null.
func (f *function) receive(call code, hint string, nullable bool) operand {
	value := f.variable(hint)
	if !nullable {
		f.define(call, value, nil)
		return present(value.code())
	}
	null := f.variable(value.name + " null")
	f.define(call, value, null)
	return operand{value.code(), null.code()}
}

// remember puts code that has no effect in a variable, which is left out if nobody reads it.
func (f *function) remember(c code, hint string, t spec.Type) code {
	v := f.variable(hint)
	f.declareIfUsed(v, f.typed(c, t))
	return v.code()
}

func (f *function) declareIfUsed(v *variable, c code) {
	f.emit(f.later(func(statement *jen.Statement) {
		if v.used {
			statement.Id(v.name).Op(":=").Add(c.write())
		}
	}))
}

// pin makes an operand free to repeat.
func (f *function) pin(o operand, hint string, t spec.Type) operand {
	if !o.value.simple {
		o.value = f.remember(o.value, hint, t)
	}
	if !o.null.simple {
		o.null = f.remember(o.null, hint+" null", spec.Type{Kind: spec.Bool})
	}
	return o
}

// slot is an operand that several branches assign to.
type slot struct {
	operand
	valueName, nullName string
}

func (f *function) newSlot(hint string, t spec.Type, nullable bool) slot {
	declare := func(hint string, goType code) *variable {
		v := f.variable(hint)
		f.emit(jen.Var().Id(v.name).Add(goType.write()), f.later(func(statement *jen.Statement) {
			if !v.used {
				statement.Id("_").Op("=").Id(v.name)
			}
		}))
		return v
	}
	value := declare(hint, f.goType(t))
	s := slot{operand: present(value.code()), valueName: value.name}
	if nullable {
		null := declare(value.name+" null", id("bool"))
		s.null, s.nullName = null.code(), null.name
	}
	return s
}

func (f *function) assign(s slot, o operand) {
	if s.nullName == "" {
		f.emit(jen.Id(s.valueName).Op("=").Add(o.value.write()))
	} else {
		f.emit(jen.List(jen.Id(s.valueName), jen.Id(s.nullName)).Op("=").List(o.value.write(), o.null.write()))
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

// accessor is how the names of the runtime's functions spell a type.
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
	return id(map[string]string{"String": "string", "Float": "float64", "Bool": "bool", "Int": "int64"}[heldAs(t)])
}

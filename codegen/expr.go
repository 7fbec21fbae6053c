package codegen

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

var (
	block = id("b")
	arena = address(block.dot("Text"))
)

// eval emits the statements that an expression needs, and returns the rest of it, which has no effect.
// The hint, which may be empty, names the variable that takes the result, if it needs one.
func (f *function) eval(e *plan.Expr, hint string) operand {
	outer := f.subject
	f.subject = cmp.Or(hint, outer)
	o := f.evalKind(e, hint)
	f.subject = outer
	if !e.Nullable {
		o.null = boolean(false)
	}
	return o
}

func (f *function) evalKind(e *plan.Expr, hint string) operand {
	switch e.Kind {
	case plan.Const:
		return present(explained(f.constant(e.Value), e))
	case plan.Null:
		return operand{f.constant(zeros[heldAs(e.Type)]), boolean(true)}
	case plan.Ref:
		return f.column(e.Column)
	case plan.Shared:
		return present(f.parts[e.Part].code())
	case plan.Setting:
		return present(f.argument(e.Value, 0))
	case plan.Cell:
		cell := f.cursor.dot("Text").call(f.fieldIndex(f.source, e.Value.(int)))
		return f.receive(cell, &plan.Column{Name: f.orOperand(hint), Type: e.Type, Nullable: true})
	case plan.Call:
		if e.Func.Go != nil {
			return f.callGo(e, f.orOperand(hint))
		}
		return f.call(e, f.orOperand(hint))
	case plan.Infix, plan.Compare:
		return f.infix(e)
	case plan.Join:
		values, null := f.evalAll(e.Args)
		return operand{block.dot("Text").dot("Concat").call(values...), null}
	case plan.Index:
		values, null := f.evalAll(e.Args)
		return operand{values[0].at(values[1]), null}
	case plan.Bind:
		f.columns[e.Column] = f.evalColumn(e.Column, e.Args[0], "")
		return f.eval(e.Args[1], hint)
	case plan.If:
		return f.choice(e, hint)
	case plan.Coalesce:
		return f.coalesce(e, hint)
	case plan.Sift:
		return present(f.sift(e))
	case plan.Doubt:
		return present(f.early[e.Value].code())
	case plan.Met:
		return present(f.early[e.Value].code().dot("Met"))
	}
	return f.logic(e, hint)
}

func (f *function) column(c *plan.Column) operand {
	if fetch := f.onDemand[c]; fetch != nil {
		return fetch()
	}
	o, ok := f.columns[c]
	if !ok {
		panic(fmt.Sprintf("codegen: column %d (%s) is not defined", c.ID, c.Name))
	}
	return o
}

// evalColumn evaluates an expression for a column, which may be read any number of times.
func (f *function) evalColumn(c *plan.Column, e *plan.Expr, hint string) operand {
	o := f.eval(e, hint)
	if e.Kind != plan.Ref && e.Kind != plan.Null { // neither takes any work, nor a variable
		o = f.pin(o, hint, c.Type)
	}
	return o
}

// evalAll returns the values of expressions, and whether any is null.
func (f *function) evalAll(exprs []*plan.Expr) (values []code, null code) {
	var nulls []code
	seen := map[*plan.Column]bool{}
	for _, e := range exprs {
		o := f.eval(e, "")
		values = append(values, o.value)
		if e.Kind == plan.Ref {
			if seen[e.Column] {
				continue
			}
			seen[e.Column] = true
		}
		nulls = append(nulls, o.null)
	}
	return values, or(nulls...)
}

func (p *program) constant(v any) code {
	var c code
	switch v := v.(type) {
	case string:
		return text(v)
	case bool:
		return boolean(v)
	case int64:
		c = id(strconv.FormatInt(v, 10))
	case float64:
		c = fixed(jen.Lit(v))
	case value.Int128:
		if narrow := value.Narrow(v); value.Widen(narrow) == v {
			return p.runtime("value", "Widen").call(p.constant(narrow))
		}
		halves := []jen.Code{keyed("Lo", jen.Id(strconv.FormatUint(v.Lo, 10))), keyed("Hi", p.constant(v.Hi).write())}
		return fixed(jen.Parens(p.runtime("value", "Int128").write().Values(halves...)))
	}
	c.untyped = true
	return c
}

// explained labels a constant that is held as another number than the one that was written.
func explained(c code, e *plan.Expr) code {
	n, narrow := e.Value.(int64)
	switch {
	case e.Type.Kind == spec.Date:
		return c.labelled(time.Unix(n*24*60*60, 0).UTC().Format(time.DateOnly))
	case e.Type.Kind == spec.Timestamp:
		return c.labelled(time.UnixMicro(n).UTC().Format(time.RFC3339Nano))
	case e.Type.Scale == 0 || narrow && n == 0:
		return c
	case narrow:
		return c.labelled(string(value.AppendWide(nil, value.Widen(n), e.Type.Scale)))
	}
	return c.labelled(string(value.AppendWide(nil, e.Value.(value.Int128), e.Type.Scale)))
}

var zeros = map[string]any{"String": "", "Bool": false, "Float": 0.0, "Int": int64(0), "Wide": value.Int128{}}

func (f *function) infix(e *plan.Expr) operand {
	values, null := f.evalAll(e.Args)
	result := binary(values[0], e.Symbol, values[1])
	if e.Kind == plan.Infix && e.Type.Kind == spec.Float {
		// The conversion rounds, which keeps some processors from fusing two operations into other bits.
		result = id("float64").call(result)
	}
	return operand{result, null}
}

// mostRepeatedFlags keeps each addition of a long sum from testing the null flags of all the terms before it.
const mostRepeatedFlags = 4

// call applies a function of the runtime. It is applied even to nulls, which spares a branch.
func (f *function) call(e *plan.Expr, hint string) operand {
	values, null := f.evalAll(e.Args)
	if e.Func.Fallible && !e.Lenient && !e.Silent || e.Func.Convention != "" {
		for i, arg := range e.Args {
			if isShown(arg) && !values[i].simple {
				values[i] = f.remember(values[i], "", arg.Type)
			}
		}
	}
	args := values
	if e.Func.Arena {
		args = append([]code{arena}, values...)
	}
	call := f.qualified(e.Func.Package, e.Func.Name).call(args...)
	if !e.Func.Fallible {
		return operand{call, null}
	}

	if len(null.terms) > mostRepeatedFlags {
		null = f.rememberNull(null, hint)
	}
	result := f.valueVariable(hint, e.Type)
	fault := f.local(f.variable(result.name+" fault"), f.runtime("value", "Fault"))
	f.define(call, result, fault)
	if e.Advises {
		return operand{fault.code().dot("Advice").call(values[0]), null}
	}
	if e.Func.Convention != "" && f.row != nil {
		f.when(and(fault.code().dot("ShowsConvention").call(), not(null)), func() { f.showConvention(e, values[0]) })
	}
	failed := binary(fault.code(), "!=", f.runtime("value", "OK"))
	if e.Lenient {
		return operand{result.code(), or(null, failed)}
	}
	f.when(and(failed, not(null)), func() {
		if e.Silent {
			faultCode, problem := fault.code().dot("Code").call(), fault.code().dot("Problem").call()
			f.do(block.dot("FaultIn").call(text(e.Subject), faultCode, problem))
		} else {
			f.do(block.dot("BadValue").call(text(e.Subject), fault.code(), f.formatOperands(e, values)))
		}
	})
	return operand{result.code(), null}
}

// showConvention tells the engine how a text was read, such as with a decimal comma, so that it can check that a
// conversion reads all its texts in one way.
func (f *function) showConvention(e *plan.Expr, parsed code) {
	convention := f.runtime("value", e.Func.Convention).call(parsed)
	conversion, subject := number(f.conversions).labelled("conversion"), text(cmp.Or(e.Subject, "the text"))
	f.do(block.dot("ShowConverted").call(f.row.code(), conversion, subject, convention))
	f.conversions++
}

// isShown tells the values of the language from settings, which a fault leaves out.
func isShown(arg *plan.Expr) bool { return arg.Type.Kind != "" }

func (f *function) formatOperands(e *plan.Expr, values []code) code {
	var pieces []code
	for i, arg := range e.Args {
		if isShown(arg) {
			pieces = append(pieces, text(e.Symbol), f.format(values[i], arg.Type))
		}
	}
	if len(pieces) == 2 {
		return pieces[1]
	}
	return block.dot("Text").dot("Concat").call(pieces[1:]...)
}

func (f *function) format(v code, t spec.Type) code {
	switch t.Kind {
	case spec.String:
		return v
	case spec.Bool:
		return f.runtime("value", "BoolText").call(v)
	case spec.Decimal:
		if !t.Wide() {
			v = f.runtime("value", "Widen").call(v)
		}
		return f.runtime("value", "WideText").call(arena, v, number(t.Scale).labelled("scale"))
	case spec.Timestamp:
		zone := id("nil").labelled("UTC")
		if f.Zone != "" {
			zone = id("timezone")
		}
		return f.runtime("value", "TimestampText").call(arena, zone, v)
	}
	return f.runtime("value", accessor(t)+"Text").call(arena, v)
}

func (f *function) choice(e *plan.Expr, hint string) operand {
	condition := f.holds(e.Args[0], true)
	if then, otherwise := e.Args[1], e.Args[2]; then.Kind == plan.Null && otherwise.Kind == plan.Ref {
		o := f.eval(otherwise, "")
		return operand{o.value, or(o.null, condition)}
	}
	result := f.newSlot(hint, e.Type, e.Nullable)
	then, otherwise := f.branch(result, e.Args[1]), f.branch(result, e.Args[2])
	f.emit(jen.If(condition.write()).Block(then...).Else().Block(otherwise...))
	return result.operand
}

// branch returns the statements that give a slot the value of an expression.
func (f *function) branch(result slot, e *plan.Expr) []jen.Code {
	return f.nested(func() { f.assign(result.target, f.eval(e, "")) })
}

func (f *function) coalesce(e *plan.Expr, hint string) operand {
	first := f.eval(e.Args[0], "")
	result := f.newSlot(hint, e.Type, e.Nullable)
	fallback := f.branch(result, e.Args[1])
	keep := result.target.value.write().Op("=").Add(first.value.write())
	f.emit(jen.If(first.null.write()).Block(fallback...).Else().Block(keep))
	return result.operand
}

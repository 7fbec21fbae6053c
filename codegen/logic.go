package codegen

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value"
)

// holds returns the test that a bool is not null and has the wanted value. Most conditions need no third value.
func (f *function) holds(e *plan.Expr, want bool) code {
	switch {
	case e.Kind == plan.Not:
		return f.holds(e.Args[0], !want)
	case (e.Kind == plan.And || e.Kind == plan.Or) && !e.Args[1].Fallible():
		x, y := f.holds(e.Args[0], want), f.holds(e.Args[1], want)
		if want == (e.Kind == plan.And) {
			return and(x, y)
		}
		return or(x, y)
	}
	o := f.eval(e, "")
	if !want {
		o.value = not(o.value)
	}
	return and(not(o.null), o.value)
}

// passes returns the test of a condition that may be left out.
func (f *function) passes(when *plan.Expr) code {
	if when == nil {
		return boolean(true)
	}
	return f.holds(when, true)
}

func (f *function) logic(e *plan.Expr, hint string) operand {
	switch e.Kind {
	case plan.And, plan.Or:
		if !e.Nullable && !e.Args[1].Fallible() {
			return present(f.holds(e, true))
		}
		return f.connective(e, hint)
	case plan.Not:
		o := f.eval(e.Args[0], "")
		return operand{not(o.value), o.null}
	case plan.IsTrue:
		return present(f.holds(e.Args[0], true))
	case plan.IsNull:
		return present(f.eval(e.Args[0], "").null)
	case plan.In:
		return f.membership(e)
	case plan.Shape:
		return f.shape(e)
	}
	panic(fmt.Sprint("codegen: unknown kind of expression ", e.Kind))
}

// connective gives all three values of an and or an or. The right side runs only if the left does not decide.
func (f *function) connective(e *plan.Expr, hint string) operand {
	deciding := e.Kind == plan.Or
	decides := func(o operand) code {
		if deciding {
			return and(not(o.null), o.value)
		}
		return and(not(o.null), not(o.value))
	}
	left := f.eval(e.Args[0], "")
	result := f.newSlot(hint, e.Type, e.Nullable)
	f.assign(result.target, left)
	f.when(not(decides(result.operand)), func() {
		right := f.pin(f.eval(e.Args[1], ""), "", e.Type)
		f.assign(result.target, operand{right.value, and(or(result.null, right.null), not(decides(right)))})
	})
	return result.operand
}

// mostComparisons is the longest list that is searched item by item. Go searches a switch by halves.
const mostComparisons = 6

func (f *function) membership(e *plan.Expr) operand {
	x := f.pin(f.eval(e.Args[0], ""), "", e.Args[0].Type)
	constants, _ := f.evalAll(e.Args[1:])
	if fitsTextSet(e.Args[1:]) {
		set := f.textSet(e.Args[0], constants)
		return operand{set.dot("Has").call(x.value), x.null}
	}
	if len(constants) <= mostComparisons {
		tests := make([]code, len(constants))
		for i, constant := range constants {
			tests[i] = binary(x.value, "==", constant)
		}
		return operand{or(tests...), x.null}
	}
	listed := f.newSlot("listed", e.Type, false)
	found := f.capture(func() { f.assign(listed.target, present(boolean(true))) })
	subject := f.typed(x.value, e.Args[0].Type)
	f.emit(jen.Switch(subject.write()).Block(jen.Case(writeAll(constants)...).Block(found...)))
	return operand{listed.value, x.null}
}

func fitsTextSet(items []*plan.Expr) bool {
	return 1 < len(items) && len(items) <= value.MostInSet && !slices.ContainsFunc(items, func(item *plan.Expr) bool {
		text, isText := item.Value.(string)
		return !isText || len(text) > value.MostShort
	})
}

// textSet declares a set of some constants, among which a value is looked for, unless there is one.
func (f *function) textSet(sought *plan.Expr, constants []code) code {
	made := f.runtime("value", "NewTextSet").call(constants...).write()
	key := fmt.Sprintf("%#v", made)
	if f.textSets[key] == "" {
		hint := "text"
		if sought.Kind == plan.Ref {
			hint = sought.Column.Name
		}
		f.textSets[key] = f.scope.takeIn(f.globals, hint+" set")
		f.sets = append(f.sets, jen.Var().Id(f.textSets[key]).Op("=").Add(made))
	}
	return id(f.textSets[key])
}

// shape tests a string byte by byte. Bytes wrap around, so one comparison covers both ends of a range.
func (f *function) shape(e *plan.Expr) operand {
	subject := e.Args[0]
	x := f.eval(subject, "")
	if x.value.constant || !x.value.simple { // Go checks the index of a constant
		x.value = f.remember(x.value, "", subject.Type)
	}
	classes := e.Value.([]plan.ByteClass)
	tests := []code{binary(id("len").call(x.value), "==", number(len(classes)))}
	for i, class := range classes {
		var ranges []code
		for ends := range slices.Chunk(class, 2) {
			c, low, high := x.value.at(number(i)), fixed(jen.LitRune(rune(ends[0]))), fixed(jen.LitRune(rune(ends[1])))
			if ends[0] == ends[1] {
				ranges = append(ranges, binary(c, "==", low))
			} else {
				ranges = append(ranges, binary(binary(c, "-", low), "<=", binary(high, "-", low)))
			}
		}
		tests = append(tests, or(ranges...))
	}
	return operand{and(tests...), x.null}
}

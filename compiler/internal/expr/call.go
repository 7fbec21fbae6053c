package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Function documents one function of the language.
type Function struct {
	Name string
	// Params is what stands between its brackets: optional ones are in [ ], and ... repeats the last.
	Params string
	Doc    string
	// Steps says where the function may be used, if not everywhere.
	Steps string

	// apply is nil for a function that a [Scope] handles. It gets the compiled arguments, unless lazy is set.
	// It returns two nils after a mistake that it has reported itself.
	apply applier
	lazy  bool
}

type applier func(c *Call, args []*plan.Expr) (*plan.Expr, error)

// Chapter is a group of functions in the reference.
type Chapter struct {
	Title     string
	Functions []Function
}

// Chapters lists every function.
func Chapters() []Chapter {
	return []Chapter{
		{"Text", textFunctions()}, {"Numbers", numberFunctions()}, {"Dates and times", dateFunctions()},
		{"Conversion", conversionFunctions()}, {"Nulls and choices", choiceFunctions()},
		{"The row and the run", contextFunctions()}, {"Aggregates", aggregateFunctions()},
		{"Windows", windowFunctions()}, {"Workflows", workflowFunctions()},
	}
}

// library finds a function by name. It is filled on first use, since functions compile their own arguments.
func (b *Builder) library() map[string]Function {
	if b.functions == nil {
		b.functions = map[string]Function{}
		for _, chapter := range Chapters() {
			for _, f := range chapter.Functions {
				b.functions[f.Name] = f
			}
		}
	}
	return b.functions
}

// arity returns the fewest and the most arguments of a function; most is -1 for any number.
func (f Function) arity() (fewest, most int) {
	required, _, _ := strings.Cut(f.Params, "[")
	count := func(params string) int {
		return len(strings.FieldsFunc(params, func(r rune) bool { return strings.ContainsRune(", [].", r) }))
	}
	if strings.Contains(f.Params, "...") {
		return count(required), -1
	}
	return count(required), count(f.Params)
}

// Call is a call of a function in an expression, with the right number of arguments.
type Call struct {
	Name string
	*typer
	node ast.Node
	args []ast.Node
	// compiled holds the arguments, unless the function compiles them itself.
	compiled []*plan.Expr
}

func (t *typer) call(c *Call) *plan.Expr {
	f, known := t.library()[c.Name]
	if !known {
		t.suggestFunction(c.Errorf(diag.UnknownFunction, "there is no function %q", c.Name), c.Name)
		return nil
	}
	if fewest, most := f.arity(); len(c.args) < fewest || most >= 0 && len(c.args) > most {
		d := c.refuseArity().Fixf("write %s(%s)", f.Name, f.Params)
		if twin, ok := map[string]string{"min": "least", "max": "greatest"}[c.Name]; ok {
			d.Fixf("%s(x) is an aggregate; to choose among values of one row, write %s(a, b)", c.Name, twin)
		}
		return nil
	}
	if f.apply == nil {
		e, handled := t.scope.Call(c)
		if !handled {
			c.Errorf(diag.UnknownFunction, "%s cannot be used here", c.Name).Fixf("it belongs in %s", f.Steps)
		}
		return e
	}
	if !f.lazy {
		compiled, ok := t.compileAll(c.args)
		if !ok {
			return nil
		}
		c.compiled = compiled
	}
	e, err := f.apply(c, slices.Clone(c.compiled))
	return t.checked(c.node, e, err)
}

// Pos returns the place of the function's name.
func (c *Call) Pos() diag.Pos { return c.pos(c.node) }

// Errorf reports a mistake at the function's name.
func (c *Call) Errorf(code diag.Code, format string, args ...any) *diag.Diagnostic {
	return c.diags.Errorf(c.Pos(), code, format, args...)
}

func (c *Call) argErrorf(i int, code diag.Code, format string, args ...any) *diag.Diagnostic {
	return c.diags.Errorf(c.pos(c.args[i]), code, format, args...)
}

func (c *Call) refuseArity() *diag.Diagnostic {
	return c.Errorf(diag.BadExpression, "%s does not take %s", c.Name, report.Plural(int64(len(c.args)), "argument"))
}

// Subject returns the field that the whole expression is for, if there is one.
func (c *Call) Subject() string { return c.subject }

// Len returns the number of arguments.
func (c *Call) Len() int { return len(c.args) }

// Arg compiles an argument in a scope of the caller's choosing.
func (c *Call) Arg(i int, scope Scope) *plan.Expr {
	inner := *c.typer
	inner.scope = scope
	x := inner.compile(c.args[i])
	if x != nil && x.Type == untyped {
		return Null(String)
	}
	return x
}

// arg returns a compiled argument. Compiling one twice would double the work at each level of nesting.
func (c *Call) arg(i int) *plan.Expr {
	if c.compiled != nil {
		return c.compiled[i]
	}
	return c.compile(c.args[i])
}

// TextArg returns an argument that must be a text constant.
func (c *Call) TextArg(i int) (string, bool) {
	if text, ok := c.args[i].(*ast.StringNode); ok {
		return text.Value, true
	}
	x := c.arg(i)
	if x == nil {
		return "", false
	}
	if x.Kind != plan.Const || x.Type != String {
		c.argErrorf(i, diag.TypeMismatch, "argument %d of %s must be a text constant", i+1, c.Name).
			Fixf("put it in double quotes")
		return "", false
	}
	return x.Value.(string), true
}

// NumberArg returns an argument that must be a constant from low to high, and whole if whole is set.
func (c *Call) NumberArg(i int, low, high int, whole bool) (*plan.Expr, bool) {
	x := c.arg(i)
	if x == nil {
		return nil, false
	}
	if x.Kind == plan.Const && (x.Type == Int || !whole && exact(x.Type)) {
		if n := c.Coerce(x, Float).Value.(float64); n >= float64(low) && n <= float64(high) {
			return x, true
		}
	}
	kind := "number"
	if whole {
		kind = "whole number"
	}
	c.argErrorf(i, diag.TypeMismatch, "argument %d of %s must be a constant", i+1, c.Name).
		Fixf("write a %s from %d to %d", kind, low, high)
	return nil, false
}

// IntArg returns an argument that must be a whole constant from low to high.
func (c *Call) IntArg(i int, low, high int) (int, bool) {
	x, ok := c.NumberArg(i, low, high, true)
	if !ok {
		return 0, false
	}
	return int(x.Value.(int64)), true
}

// expect converts arguments to the types of a function's parameters, where nothing is lost or guessed by that.
// A timestamp serves as its date, in the pipeline's time zone.
func (c *Call) expect(args []*plan.Expr, types ...spec.Type) ([]*plan.Expr, error) {
	for i, x := range args {
		t := types[i]
		readable := x.Kind == plan.Const && x.Type == String && temporal(t)
		converts := t == Float && Numeric(x.Type) || temporal(t) && temporal(x.Type)
		if x.Type != t && x.Type != untyped && !readable && !converts {
			return nil, c.wrongType(i, x, Describe(t), fmt.Sprintf("convert it with %s(x)", t.Kind))
		}
		converted, err := c.Convert(x, t, Format{})
		if err != nil {
			return nil, err
		}
		args[i] = converted
	}
	return args, nil
}

func (c *Call) wrongType(i int, x *plan.Expr, wanted, fix string) error {
	return mistakef(fix, "argument %d of %s must be %s, but it is %s", i+1, c.Name, wanted, Describe(x.Type))
}

// direct calls a Go function whose parameters have fixed types.
func (c *Call) direct(function any, result spec.Type, args []*plan.Expr, types ...spec.Type) (*plan.Expr, error) {
	args, err := c.expect(args, types...)
	if err != nil {
		return nil, err
	}
	return c.Call(function, result, args...), nil
}

// fixed describes a function that is one Go function.
func fixed(name, params, doc string, goFunction any, result spec.Type, types ...spec.Type) Function {
	return function(name, params, doc, func(c *Call, args []*plan.Expr) (*plan.Expr, error) {
		return c.direct(goFunction, result, args, types...)
	})
}

// function describes one whose code depends on its arguments.
func function(name, params, doc string, apply applier) Function {
	return Function{Name: name, Params: params, Doc: doc, apply: apply}
}

// lazy describes one that compiles its arguments itself.
func lazy(name, params, doc string, apply applier) Function {
	return Function{Name: name, Params: params, Doc: doc, apply: apply, lazy: true}
}

// scoped describes one that a [Scope] handles.
func scoped(name, params, doc string) Function { return function(name, params, doc, nil) }

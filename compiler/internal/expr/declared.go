package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/gocode"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A call of a declared function means just what its body would, written out in its place. So an argument is compiled
// where the body mentions it: in the branch that needs it, under the body's try, or inside its aggregate.

// Declared is a function of a definition or of its project.
type Declared struct {
	Name   string
	Params []Param
	// Body is the expression. It is nil if the declaration has a mistake, or if Go is set.
	Body *load.Node
	Go   *gocode.Function
	tree ast.Node
}

// Param is an argument, as a function declares it.
type Param struct {
	Name string
	Type spec.Type
}

// mostParts bounds an expression once its functions are written out, which can double it at each level.
const mostParts = 4 * maxTokens

// Declare reads a definition's functions. One with the name of a built-in function takes its place, so that a release
// which adds a function breaks no definition.
func (b *Builder) Declare(functions *load.Node, diags *diag.List) {
	b.declared, b.conversions = map[string]*Declared{}, map[diag.Pos][]string{}
	var all []*Declared
	for _, entry := range functions.Entries() {
		f := &Declared{Name: strings.ToLower(entry.Key)}
		switch _, builtIn := b.library()[f.Name]; {
		case !IsPlainName(f.Name) || f.Name == "field" || f.Name == "param":
			diags.Errorf(entry.Pos, diag.BadValue, "a function cannot be called %q", entry.Key).
				Fixf("use letters, digits and _, and no word of the expression language")
			continue
		case b.declared[f.Name] != nil:
			diags.Errorf(entry.Pos, diag.DuplicateName,
				"%q is declared twice, since the names of functions ignore case", f.Name).
				Fixf("rename one of them")
			continue
		case builtIn:
			diags.Warnf(entry.Pos, diag.DuplicateName, "%q hides the built-in function of that name", entry.Key).
				Fixf("rename it")
		}
		b.declared[f.Name], all = f, append(all, f)
		if !entry.Value.Broken() {
			f.read(entry.Value, diags)
		}
	}
	for _, f := range all {
		b.checkCalls(f, diags)
	}
}

func (f *Declared) read(options *load.Node, diags *diag.List) {
	if options.Has("go") {
		f.readGo(options, diags)
		return
	}
	mistakes, body := diags.Errors(), options.Get("is")
	if options.Has("returns") {
		diags.Errorf(options.KeyPos("returns"), diag.Conflict, "returns is only for a function in Go").
			Fixf("remove it, and convert the result in the expression")
	}
	for _, arg := range options.Get("args").Entries() {
		t, err := ParseType(arg.Value.Text())
		if err != nil {
			Report(diags, arg.Value.Pos(), diag.BadType, err)
		}
		if !IsPlainName(arg.Key) || f.param(arg.Key) >= 0 {
			diags.Errorf(arg.Pos, diag.BadValue, "an argument cannot be called %q", arg.Key).
				Fixf("give each a name of its own, in letters, digits and _")
		}
		f.Params = append(f.Params, Param{arg.Key, t})
	}
	if body == nil {
		diags.Errorf(options.Pos(), diag.MissingKey, "the function %q does not say what it is", f.Name).
			Fixf("add \"is: EXPRESSION\", or \"go: FOLDER.Name\"")
		return
	}
	f.tree = parseAt(body, diags)
	Substitute(body.Text(), Names{Field: func(name string, offset int) (string, bool) {
		if f.tree != nil && f.param(name) < 0 {
			names := lists.Map(f.Params, func(p Param) string { return p.Name })
			diags.Errorf(body.PosAt(offset), diag.UnknownField, "%s has no argument %q, and sees no fields", f.Name,
				name).
				Fixf("add it to args").Suggest(name, names)
		}
		return "", false
	}})
	if diags.Errors() == mistakes {
		f.Body = body
	}
}

func (f *Declared) param(name string) int {
	return slices.IndexFunc(f.Params, func(p Param) bool { return p.Name == name })
}

// checkCalls refuses a function that calls an unknown one, or itself.
func (b *Builder) checkCalls(f *Declared, diags *diag.List) {
	callees := func(f *Declared) (called []*Declared) {
		for _, name := range Called(f.Body.Text()) {
			if b.declared[name] != nil {
				called = append(called, b.declared[name])
			}
		}
		return called
	}
	if _, reached := lists.Reach(callees(f), callees); reached[f] {
		diags.Errorf(f.Body.Pos(), diag.Cycle, "%s calls itself, and so cannot be written out", f.Name).
			Fixf("write the steps out; if a built-in function of that name is meant, rename this one")
		f.Body = nil
	}
	for _, name := range Called(f.Body.Text()) {
		if _, builtIn := b.library()[name]; !builtIn && b.declared[name] == nil {
			b.suggestFunction(diags.Errorf(f.Body.Pos(), diag.UnknownFunction, "there is no function %q", name), name)
			f.Body = nil
		}
	}
}

func (b *Builder) suggestFunction(d *diag.Diagnostic, name string) {
	names := slices.Concat(slices.Sorted(maps.Keys(b.declared)), slices.Sorted(maps.Keys(b.library())))
	fix, _ := diag.Meant(name, names, foreignFunctions)
	d.Fixf("%s", cmp.Or(fix, "take one from docs/reference/functions.md, or declare it under functions"))
}

// frame is a call of a declared function whose body is being compiled.
type frame struct {
	*Declared
	call *Call
	used []bool
}

func (t *typer) callDeclared(c *Call, f *Declared) *plan.Expr {
	if f.Body == nil && f.Go == nil {
		return nil
	}
	if len(c.args) != len(f.Params) {
		names := lists.Map(f.Params, func(p Param) string { return p.Name })
		c.refuseArity().Fixf("write %s(%s)", f.Name, strings.Join(names, ", "))
		return nil
	}
	if f.Go != nil {
		return t.callGo(c, f)
	}
	var inBody diag.List
	body := *t
	body.diags, body.source, body.runes, body.tested = &inBody, f.Body, []rune(f.Body.Text()), nil
	body.frame = &frame{f, c, make([]bool, len(f.Params))}
	e := body.compile(f.tree)
	for i, used := range body.frame.used {
		if !used && body.argument(i) == nil {
			e = nil
		}
	}
	t.diags.MergeUsedBy(&inBody, c.Pos().String())
	return e
}

// argument compiles one of the call whose body this is, in the scope of the place where the body mentions it.
func (t *typer) argument(i int) *plan.Expr {
	call, param := t.frame.call, t.frame.Params[i]
	t.frame.used[i] = true
	caller := *call.typer
	caller.scope, caller.depth = t.scope, t.depth
	x := caller.compile(call.args[i])
	if x == nil || serves(x.Type, param.Type) {
		return x
	}
	if !convertsImplicitly(x, param.Type) {
		return caller.checked(call.args[i], nil,
			call.wrongType(i, x, Describe(param.Type), howToConvert(x, param.Type)))
	}
	if t.frame.Go != nil && param.Type == Float {
		return t.Lossless(x, Float)
	}
	converted, err := t.Convert(x, param.Type, Format{})
	if converted != nil && x.Kind != plan.Null && (x.Kind != plan.Const || !exact(x.Type) || !exact(param.Type)) {
		t.conversions[t.top] = lists.AppendNew(t.conversions[t.top],
			fmt.Sprint(t.frame.Name, ".", param.Name, ":", param.Type))
	}
	return caller.checked(call.args[i], converted, err)
}

// serves reports whether all the values of one type are those of another, and are held in the same way.
func serves(t, wanted spec.Type) bool {
	return t == wanted || t.Kind == spec.Decimal && wanted.Kind == spec.Decimal && t.Scale == wanted.Scale &&
		t.Precision <= wanted.Precision
}

// convertsImplicitly reports whether to convert an argument rounds nothing and guesses nothing. A number that is too
// large is then a fault of its row.
func convertsImplicitly(x *plan.Expr, t spec.Type) bool {
	return x.Type == untyped || x.Kind == plan.Const && x.Type == String && (temporal(t) || t == Bytes) ||
		t == Float && Numeric(x.Type) || t.Kind == spec.Decimal && exact(x.Type) && x.Type.Scale <= t.Scale ||
		t == Timestamp && x.Type == Date
}

func howToConvert(x *plan.Expr, t spec.Type) string {
	if Numeric(t) && Numeric(x.Type) {
		return "round it, as in " + Converted(fmt.Sprintf("round(x, %d)", t.Scale), t)
	}
	return "convert it with " + Converted("x", t)
}

// Conversions names the arguments of declared functions that an expression has had to convert. They are part of its
// meaning, and [Builder.WrittenOut] does not show them.
func (b *Builder) Conversions(source *load.Node) []string { return b.conversions[source.Pos()] }

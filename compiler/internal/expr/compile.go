package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Scope gives meaning to the names in an expression.
type Scope interface {
	// Field returns a field's value. If there is no such field, it says so at pos and returns nil.
	Field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic)
	// Call handles a function whose meaning depends on the step, such as sum or row_number.
	Call(call *Call) (result *plan.Expr, handled bool)
	// Meant returns the expression for what ${name} stands for in a setting; "" if it stands for nothing.
	Meant(name string) string
}

// typer compiles one expression.
type typer struct {
	*Builder
	diags   *diag.List
	source  *load.Node
	runes   []rune
	scope   Scope
	subject string
	depth   int
	// tested holds the operands at which a text constant is surely a mistake for a field.
	tested testedOperands
	// frame is set in the body of a declared function. Top is the place of the whole expression.
	frame *frame
	top   diag.Pos
	// whole is the name in the one call that may give several fields or rows.
	whole ast.Node
}

// Compile types the expression that a scalar holds. Its faults are blamed on the subject, which may be empty.
func (b *Builder) Compile(source *load.Node, scope Scope, subject string, diags *diag.List) *plan.Expr {
	return b.compileWhole(source, scope, subject, diags, func(ast.Node) ast.Node { return nil })
}

func (b *Builder) compileWhole(
	source *load.Node, scope Scope, subject string, diags *diag.List, findWhole func(tree ast.Node) ast.Node,
) *plan.Expr {
	if source == nil || source.Broken() {
		return nil
	}
	t := &typer{Builder: b, diags: diags, source: source, runes: []rune(source.Text()), scope: scope, subject: subject}
	tree := parseAt(source, diags)
	if tree == nil {
		return nil
	}
	t.tested, t.top, b.parts = testedOperands{}, source.Pos(), 0
	ast.Walk(&tree, t.tested)
	t.whole = findWhole(tree)
	e := t.compile(tree)
	if e == nil {
		return nil
	}
	if e.Type == untyped {
		return Null(String)
	}
	return Blame(e, subject)
}

// parseAt returns nil after a mistake.
func parseAt(source *load.Node, diags *diag.List) ast.Node {
	tree, bad := parse(source.Text())
	if bad == nil {
		return tree
	}
	code := diag.BadExpression
	if bad.tooLarge {
		code = diag.TooLarge
	}
	t := typer{source: source, runes: []rune(source.Text())}
	diags.Errorf(t.posAt(bad.offset), code, "%s", bad.Message).Fixf("%s", bad.Fix)
	return nil
}

// Report records an error of the Builder, with its advice.
func Report(diags *diag.List, pos diag.Pos, code diag.Code, err error) {
	d := diags.Errorf(pos, code, "%s", err)
	if m, ok := errors.AsType[*Mistake](err); ok {
		d.Fixf("%s", m.Fix)
	}
}

func (t *typer) posAt(offset int) diag.Pos {
	return t.source.PosAt(len(string(t.runes[:min(offset, len(t.runes))])))
}

func (t *typer) pos(n ast.Node) diag.Pos {
	if c, ok := n.(*ast.ConditionalNode); ok {
		return t.pos(c.Exp1)
	}
	return t.posAt(n.Location().From)
}

// checked reports the error of an operation at a node.
func (t *typer) checked(n ast.Node, e *plan.Expr, err error) *plan.Expr {
	if err != nil {
		Report(t.diags, t.pos(n), diag.TypeMismatch, err)
		return nil
	}
	return e
}

// refuse reports a mistake of types at a node, and returns nil.
func (t *typer) refuse(n ast.Node, fix, format string, args ...any) *plan.Expr {
	return t.checked(n, nil, mistakef(fix, format, args...))
}

func (t *typer) compile(n ast.Node) *plan.Expr {
	if t.depth == maxDepth {
		t.diags.Errorf(t.source.Pos(), diag.TooLarge, "the expression is nested more than %d deep", maxDepth).
			Fixf("split it over several fields of a compute step")
		return nil
	}
	if t.parts++; t.parts > mostParts {
		if t.parts == mostParts+1 {
			t.diags.Errorf(t.top, diag.TooLarge,
				"with its functions written out, the expression has more than %d parts", mostParts).
				Fixf("compute the inner calls as fields of their own, and pass those")
		}
		return nil
	}
	t.depth++
	defer func() { t.depth-- }()
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return t.identifier(n)
	case *ast.NilNode:
		return Null(untyped)
	case *ast.BoolNode:
		return Truth(n.Value)
	case *ast.StringNode:
		t.checkQuotedField(n)
		t.refuseTemplate(n)
		return Text(n.Value)
	case *ast.IntegerNode:
		return Number(int64(n.Value))
	case *ast.FloatNode:
		return t.fraction(n)
	case *ast.UnaryNode:
		return t.unary(n)
	case *ast.BinaryNode:
		return t.binary(n)
	case *ast.ConditionalNode:
		return t.choice(n, n.Cond, n.Exp1, n.Exp2)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			c := &Call{Name: strings.ToLower(callee.Value), typer: t, node: callee, args: n.Arguments}
			if f := t.declared[c.Name]; f != nil {
				return t.callDeclared(c, f)
			}
			return t.call(c)
		}
	}
	t.diags.Errorf(t.pos(n), diag.BadExpression, "this is not part of the expression language").
		Fixf(`write field("a.b") for a field with a dot in its name, and f(x) for x.f(); a list can only follow in`)
	return nil
}

func (t *typer) identifier(n *ast.IdentifierNode) *plan.Expr {
	if n.Value == "null" {
		return Null(untyped)
	}
	e, unknown := t.field(n.Value, t.pos(n))
	if unknown != nil {
		t.suggestQuotes(n, unknown)
	}
	return e
}

func (t *typer) field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic) {
	if t.frame != nil {
		if i := t.frame.param(name); i >= 0 {
			return t.argument(i), nil
		}
		return nil, t.diags.Errorf(pos, diag.UnknownField, "%s has no argument %q", t.frame.Name, name)
	}
	e, unknown := t.scope.Field(name, pos)
	if e == nil {
		return nil, unknown
	}
	named := *e
	named.Subject = name
	return &named, nil
}

// fraction reads a number with a point as an exact decimal, and one with an exponent as a float.
func (t *typer) fraction(n *ast.FloatNode) *plan.Expr {
	at := n.Location()
	text := strings.ReplaceAll(string(t.runes[at.From:at.To]), "_", "")
	if strings.ContainsAny(text, "eE") {
		return &plan.Expr{Kind: plan.Const, Type: Float, Value: n.Value}
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := max(len(strings.TrimLeft(whole, "0"))+len(fraction), 1)
	if digits > spec.MaxDigits {
		return t.refuse(n, "add e0 to make it a float", "the number has more than %d digits", spec.MaxDigits)
	}
	e, err := t.Constant("0"+whole+"."+fraction+"0", Decimal(digits, len(fraction)))
	return t.checked(n, e, err)
}

// condition compiles an operand that must be a bool.
func (t *typer) condition(n ast.Node) *plan.Expr {
	x := t.compile(n)
	if x == nil {
		return nil
	}
	x, err := AsCondition(x)
	return t.checked(n, x, err)
}

// AsCondition checks that an expression is a bool.
func AsCondition(x *plan.Expr) (*plan.Expr, error) {
	if x.Kind == plan.Null {
		return Null(Bool), nil
	}
	if x.Type != Bool {
		fix := `compare it, as in x > 0, x == "yes" or x != null`
		if x.Type == String {
			fix += "; text is joined with +, and || means or"
		}
		return nil, mistakef(fix, "a condition must be true or false, but this is %s", Describe(x.Type))
	}
	return x, nil
}

func (t *typer) unary(n *ast.UnaryNode) *plan.Expr {
	if n.Operator == "not" || n.Operator == "!" {
		if x := t.condition(n.Node); x != nil {
			return Not(x)
		}
		return nil
	}
	switch x := t.compile(n.Node); {
	case x == nil:
		return nil
	case !Numeric(x.Type):
		return t.refuse(n, "convert it to a number first", "%s cannot be applied to %s", n.Operator, Describe(x.Type))
	case n.Operator == "-":
		return t.negate(x)
	default:
		return x
	}
}

var infixFunctions = map[string]string{
	"contains": "contains", "matches": "matches", "startsWith": "starts_with",
	"endsWith": "ends_with", "??": "coalesce",
}

func (t *typer) binary(n *ast.BinaryNode) *plan.Expr {
	if name, ok := infixFunctions[n.Operator]; ok {
		return t.call(&Call{Name: name, typer: t, node: n, args: []ast.Node{n.Left, n.Right}})
	}
	switch n.Operator {
	case "and", "&&", "or", "||":
		x, y := t.condition(n.Left), t.condition(n.Right)
		switch {
		case x == nil || y == nil:
			return nil
		case n.Operator == "and" || n.Operator == "&&":
			return And(x, y)
		}
		return Or(x, y)
	case "in":
		return t.membership(n)
	}
	x, y := t.compile(n.Left), t.compile(n.Right)
	if x == nil || y == nil {
		return nil
	}
	var e *plan.Expr
	var err error
	switch n.Operator {
	case "==", "!=", "<", "<=", ">", ">=":
		e, err = t.comparison(x, n.Operator, y)
	case "+", "-", "*", "/", "%", "**", "^":
		e, err = t.arithmetic(x, strings.Replace(n.Operator, "^", "**", 1), y)
	default:
		err = mistakef("write x >= low and x <= high", "a range can only follow in")
	}
	return t.checked(n, e, err)
}

func (t *typer) comparison(x *plan.Expr, symbol string, y *plan.Expr) (*plan.Expr, error) {
	if x.Type == untyped {
		x, y = y, x
	}
	switch {
	case y.Type != untyped:
		return t.Compare(x, symbol, y)
	case symbol == "==":
		return IsNull(t.Coerce(x, cmp.Or(x.Type, String))), nil
	case symbol == "!=":
		return Not(IsNull(t.Coerce(x, cmp.Or(x.Type, String)))), nil
	}
	return nil, mistakef("test for null with == or !=", "nothing is %s null", symbol)
}

func (t *typer) membership(n *ast.BinaryNode) *plan.Expr {
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return t.call(&Call{Name: "between", typer: t, node: n, args: []ast.Node{n.Left, span.Left, span.Right}})
	}
	list, ok := n.Right.(*ast.ArrayNode)
	if !ok {
		return t.refuse(n, `write x in ["a", "b"], or contains(text, x)`, "in takes a list in square brackets")
	}
	all, ok := t.compileAll(append([]ast.Node{n.Left}, list.Nodes...))
	if !ok {
		return nil
	}
	e, err := t.In(all[0], all[1:])
	return t.checked(n, e, err)
}

func (t *typer) compileAll(nodes []ast.Node) (all []*plan.Expr, ok bool) {
	all = lists.Map(nodes, t.compile)
	return all, !slices.Contains(all, nil)
}

func (t *typer) choice(at, when, then, otherwise ast.Node) *plan.Expr {
	condition := t.condition(when)
	sides, ok := t.compileAll([]ast.Node{then, otherwise})
	if !ok || condition == nil {
		return nil
	}
	sides, err := t.Unify(sides...)
	if err != nil {
		return t.checked(at, nil, fmt.Errorf("the two results differ in type: %w", err))
	}
	return If(condition, sides[0], sides[1])
}

// Lower gives the form in which strings are compared without regard to case. Other values stay as they are.
func (b *Builder) Lower(x *plan.Expr) *plan.Expr {
	if x.Type != String {
		return x
	}
	return b.Call(value.Lower, String, x)
}

package expr

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value/pattern"
)

// withPattern compiles a call whose first argument is a text and whose second is a constant pattern.
func withPattern(c *Call, args []*plan.Expr, compile func(source string) (*plan.Expr, error)) (*plan.Expr, error) {
	if _, err := c.expect(args[:1], String); err != nil {
		return nil, err
	}
	source, ok := c.TextArg(1)
	if !ok {
		return nil, nil
	}
	e, err := compile(source)
	if err != nil {
		Report(c.diags, c.pos(c.args[1]), diag.BadPattern, err)
	}
	return e, nil
}

func matches(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	return withPattern(c, args, func(source string) (*plan.Expr, error) { return c.Matches(args[0], source) })
}

func regexContains(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	return withPattern(c, args, func(source string) (*plan.Expr, error) { return c.containsMatch(args[0], source) })
}

func regexReplace(c *Call, _ []*plan.Expr) (*plan.Expr, error) {
	args, ok := c.compileAll(c.args[:2])
	if !ok {
		return nil, nil
	}
	c.compiled = args
	re, err := c.regexArg(args)
	if re == nil {
		return nil, err
	}
	replacement, err := c.replacement(re, args)
	if replacement == nil {
		return nil, err
	}
	return c.Call(pattern.Replace, String, args[0], c.finder(re), replacement), nil
}

// sedGroup is the way in which sed, Python and SQL name a group in a replacement.
var sedGroup = regexp.MustCompile(`\\([1-9])`)

// replacement compiles the last argument of regex_replace, in which a ${name} may be a group and no parameter.
func (c *Call) replacement(re *regexp.Regexp, args []*plan.Expr) (*plan.Expr, error) {
	var x *plan.Expr
	if text, isConstant := c.args[2].(*ast.StringNode); isConstant {
		x = Text(text.Value)
	} else {
		x = c.compile(c.args[2])
	}
	if x == nil {
		return nil, nil
	}
	typed, err := c.expect([]*plan.Expr{args[0], args[1], x}, String, String, String)
	if err != nil {
		return nil, err
	}
	x = typed[2]
	if x.Kind != plan.Const {
		return c.Call(pattern.CheckReplacement, String, c.finder(re), x), nil
	}

	text := x.Value.(string)
	if unknown := pattern.UnknownGroup(text, re.SubexpNames()); unknown != "" {
		d := c.argErrorf(2, diag.BadPattern, "the pattern has no group %s", unknown).
			Fixf("write $$ for a dollar sign, and braces where text follows a group, as in ${1}0 or ${name}_")
		if meant := c.scope.Meant(unknown); meant != "" {
			d.Fixf("for the value of that name, write %s outside the quotes", meant)
		}
		return nil, nil
	}
	if found := sedGroup.FindStringSubmatch(text); found != nil && re.NumSubexp() > 0 && !strings.Contains(text, "$") {
		c.argErrorf(2, diag.BadPattern, "%s is plain text in a replacement, and not a group", found[0]).
			Fixf("write $%s; if that very text is meant, write the pattern's groups as (?:...)", found[1])
		return nil, nil
	}
	return x, nil
}

func regexExtract(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	re, err := c.regexArg(args)
	if re == nil {
		return nil, err
	}
	args, err = c.expect(append(args, Number(0))[:3], String, String, Int)
	if err != nil {
		return nil, err
	}
	group := args[2]
	if n, _ := group.Value.(int64); group.Kind == plan.Const && (n < 0 || n > int64(re.NumSubexp())) {
		c.argErrorf(2, diag.BadPattern, "the pattern has no group %d", n).
			Fixf("groups are in parentheses and count from 1; 0 is the whole match")
		return nil, nil
	}
	return c.Call(pattern.Extract, String, args[0], c.finder(re), group), nil
}

// regexArg returns the pattern of a call such as withPattern takes, or nil after a mistake.
func (c *Call) regexArg(args []*plan.Expr) (re *regexp.Regexp, err error) {
	_, err = withPattern(c, args, func(source string) (*plan.Expr, error) {
		_, err := parsePattern(source)
		if err == nil {
			re, err = regexp.Compile(source)
		}
		return nil, err
	})
	return re, err
}

// maxShapeBytes is the longest text that is tested byte by byte in generated code.
const maxShapeBytes = 24

// Matches tests whether the whole of a string matches a regular expression.
func (b *Builder) Matches(x *plan.Expr, source string) (*plan.Expr, error) {
	tree, err := parsePattern(source)
	if err != nil {
		return nil, err
	}
	if shape, ok := shapeOf(tree.Simplify(), nil); ok && len(shape) > 0 {
		e := node(plan.Shape, Bool, x)
		e.Value = shape
		return e, nil
	}
	return b.Call(pattern.Matches, Bool, x, b.Share("matcher", untyped, 0, Invoke(pattern.MustCompile, source))), nil
}

// containsMatch tests whether some part of a string matches a regular expression.
func (b *Builder) containsMatch(x *plan.Expr, source string) (*plan.Expr, error) {
	if _, err := parsePattern(source); err != nil {
		return nil, err
	}
	matcher := b.Share("matcher", untyped, 0, Invoke(pattern.MustCompileAnywhere, source))
	return b.Call(pattern.Matches, Bool, x, matcher), nil
}

func (b *Builder) finder(re *regexp.Regexp) *plan.Expr {
	return b.Share("regex", untyped, 0, Invoke(pattern.MustCompileFinder, re.String()))
}

func parsePattern(source string) (*syntax.Regexp, error) {
	if strings.Contains(source, "\b") {
		return nil, mistakef("put the pattern in `backquotes`, or in YAML's single quotes; a backspace is \\x08",
			`between double quotes \b is a backspace, and not the edge of a word`)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		const fix = `the syntax is RE2, which has no look-ahead or back-reference; ` +
			`put \ before a bracket that means itself`
		return nil, mistakef(fix, "the regular expression is not well formed: %s in `%s`", bad.Code, bad.Expr)
	}
	return tree, err
}

// shapeOf appends the ASCII class of each byte, if the pattern is nothing but a fixed number of those.
func shapeOf(re *syntax.Regexp, shape []plan.ByteClass) (_ []plan.ByteClass, ok bool) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if r >= utf8.RuneSelf || re.Flags&syntax.FoldCase != 0 {
				return nil, false
			}
			shape = append(shape, plan.ByteClass{byte(r), byte(r)})
		}
	case syntax.OpCharClass:
		if len(re.Rune) == 0 || len(re.Rune) > 4 || re.Rune[len(re.Rune)-1] >= utf8.RuneSelf {
			return nil, false
		}
		var class plan.ByteClass
		for _, r := range re.Rune {
			class = append(class, byte(r))
		}
		shape = append(shape, class)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			shape, ok = shapeOf(sub, shape)
			if !ok {
				return nil, false
			}
		}
	default:
		return nil, false
	}
	return shape, len(shape) <= maxShapeBytes
}

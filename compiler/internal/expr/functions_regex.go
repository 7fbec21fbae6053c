package expr

import (
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value"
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
	return c.onMatch(args[0], re, value.RegexReplace, replacement, func(text *plan.Expr) *plan.Expr { return text }), nil
}

// sedGroup is the way in which sed, Python and SQL name a group in a replacement.
var sedGroup = regexp.MustCompile(`\\([1-9])`)

// replacement compiles the last argument of regex_replace, in which a ${name} may be a group and no parameter.
func (c *Call) replacement(re *regexp.Regexp, args []*plan.Expr) (*plan.Expr, error) {
	var x *plan.Expr
	if text, isConstant := c.args[2].(*ast.StringNode); isConstant {
		x = Text(text.Value)
	} else if x = c.compile(c.args[2]); x == nil {
		return nil, nil
	}
	typed, err := c.expect([]*plan.Expr{args[0], args[1], x}, String, String, String)
	if err != nil {
		return nil, err
	}
	if x = typed[2]; x.Kind != plan.Const {
		return c.Call(value.RegexTemplate, String, c.regexp(re), x), nil
	}

	text, pos := x.Value.(string), c.pos(c.args[2])
	template, unknown := value.AppendRegexTemplate(nil, re, text)
	if unknown != "" {
		d := c.diags.Errorf(pos, diag.BadPattern, "the pattern has no group %s", unknown).
			Fixf("write $$ for a dollar sign, and braces where text follows a group, as in ${1}0 or ${name}_")
		if meant := c.scope.Meant(unknown); meant != "" {
			d.Fixf("for the value of that name, write %s outside the quotes", meant)
		}
		return nil, nil
	}
	if found := sedGroup.FindStringSubmatch(text); found != nil && re.NumSubexp() > 0 && !strings.Contains(text, "$") {
		c.diags.Errorf(pos, diag.BadPattern, "%s is plain text in a replacement, and not a group", found[0]).
			Fixf("write $%s; if that very text is meant, write the pattern's groups as (?:...)", found[1])
		return nil, nil
	}
	return Text(string(template)), nil
}

func regexExtract(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	re, err := c.regexArg(args)
	if re == nil {
		return nil, err
	}
	if args, err = c.expect(append(args, Number(0))[:3], String, String, Int); err != nil {
		return nil, err
	}
	group := args[2]
	if n, _ := group.Value.(int64); group.Kind == plan.Const && (n < 0 || n > int64(re.NumSubexp())) {
		c.diags.Errorf(c.pos(c.args[2]), diag.BadPattern, "the pattern has no group %d", n).
			Fixf("groups are in parentheses and count from 1; 0 is the whole match")
		return nil, nil
	}
	empty := func(text *plan.Expr) *plan.Expr { return c.Call(value.Left, String, text, Number(0)) }
	return c.onMatch(args[0], re, value.RegexExtract, group, empty), nil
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

// onMatch calls a function of package regexp only for the texts in which our own, much faster table finds a match.
func (c *Call) onMatch(text *plan.Expr, re *regexp.Regexp, function any, last *plan.Expr, otherwise func(text *plan.Expr) *plan.Expr) *plan.Expr {
	return c.Once(text, func(text *plan.Expr) *plan.Expr {
		return c.Once(last, func(last *plan.Expr) *plan.Expr {
			found, _ := c.containsMatch(text, re.String()) // the pattern has been checked
			return If(Or(found, IsNull(last)), c.Call(function, String, text, c.regexp(re), last), otherwise(text))
		})
	})
}

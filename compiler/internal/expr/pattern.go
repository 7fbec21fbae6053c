package expr

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value/pattern"
)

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
	tree, err := parsePattern(source)
	if err != nil {
		return nil, err
	}
	return b.Matches(x, "(?s:.*)(?:"+tree.String()+")(?s:.*)")
}

func (b *Builder) regexp(re *regexp.Regexp) *plan.Expr {
	return b.Share("regex", untyped, 0, Invoke(regexp.MustCompile, re.String()))
}

func parsePattern(source string) (*syntax.Regexp, error) {
	if strings.Contains(source, "\b") {
		return nil, mistakef("put the pattern in `backquotes`, or in YAML's single quotes; a backspace is \\x08",
			`between double quotes \b is a backspace, and not the edge of a word`)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, mistakef(`the syntax is RE2, which has no look-ahead or back-reference; put \ before a bracket that means itself`,
			"the regular expression is not well formed: %s in `%s`", bad.Code, bad.Expr)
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
			if shape, ok = shapeOf(sub, shape); !ok {
				return nil, false
			}
		}
	default:
		return nil, false
	}
	return shape, len(shape) <= maxShapeBytes
}

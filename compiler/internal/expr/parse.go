package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/parser/operator"
)

// The limits of one expression.
const (
	maxDepth  = 1000
	maxTokens = 100_000
)

// parserConfig makes the parser treat every call alike, its own built-in functions included.
var parserConfig = func() *conf.Config {
	// As in SQL, "not a == b" negates the comparison.
	aboveAnd := operator.Binary["and"].Precedence + 1
	operator.Unary["not"] = operator.Operator{Precedence: aboveAnd, Associativity: operator.Left}

	config := conf.CreateNew()
	config.DisableIfOperator, config.MaxNodes = true, 0
	for _, name := range builtin.Names {
		config.Functions[name] = &builtin.Function{Name: name}
	}
	return config
}()

// syntaxError is a mistake at an offset, in characters, of an expression's source.
type syntaxError struct {
	Mistake
	offset   int
	tooLarge bool
}

func mistakeAt(offset int, message, fix string) *syntaxError {
	return &syntaxError{Mistake: Mistake{message, fix}, offset: offset}
}

func parse(source string) (ast.Node, *syntaxError) {
	if strings.TrimSpace(source) == "" {
		return nil, mistakeAt(0, "the expression is empty", `an empty text is written '""'`)
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return nil, explain(err, source, nil)
	}
	if len(tokens) > maxTokens {
		message := fmt.Sprintf("the expression has more than %d parts", maxTokens)
		const fix = "put a long list in a rows step, and use a lookup"
		return nil, &syntaxError{Mistake: Mistake{message, fix}, tooLarge: true}
	}
	if slip := cmp.Or(comment(source, tokens), misreadNumber(source, tokens)); slip != nil {
		return nil, slip
	}
	tree, err := parser.ParseWithConfig(callableOperators(source, tokens), parserConfig)
	if err != nil {
		return nil, explain(err, source, tokens)
	}
	if slip := looseFallback(tokens); slip != nil {
		return nil, slip
	}
	return tree.Node, nil
}

// callableOperators lets contains(a, b) and matches(a, b) parse, though both words are operators, by giving them a
// capital where an operand is due. The names of functions ignore case.
func callableOperators(source string, tokens []lexer.Token) string {
	runes := []rune(source)
	for i, token := range tokens {
		if !token.Is(lexer.Operator, "contains", "matches") || !tokens[i+1].Is(lexer.Bracket, "(") {
			continue
		}
		before := i - 1
		if before >= 0 && tokens[before].Is(lexer.Operator, "not") {
			before--
		}
		if before < 0 || tokens[before].Is(lexer.Operator) || tokens[before].Is(lexer.Bracket, "(", "[") {
			runes[token.From] = unicode.ToUpper(runes[token.From])
		}
	}
	return string(runes)
}

// explain puts an error of the parser into our own words.
func explain(err error, source string, tokens []lexer.Token) *syntaxError {
	cause, ok := errors.AsType[*file.Error](err)
	if !ok {
		return mistakeAt(0, "the expression is not well formed", "")
	}
	e := &syntaxError{offset: min(cause.From, len([]rune(source)))}
	at := slices.IndexFunc(tokens, func(t lexer.Token) bool { return t.From == cause.From && !t.Is(lexer.EOF) })
	switch text := cause.Message; {
	case strings.Contains(text, "cannot be mixed"):
		e.Mistake = Mistake{"?? needs parentheses beside another operator", "write (a ?? b) + c, or a ?? (b + c)"}
	case strings.Contains(text, "not terminated"):
		e.Mistake = Mistake{"a text constant is never closed", "add the closing quote"}
	case strings.Contains(text, "escape"):
		e.Message = "a text constant has an unknown escape"
		e.Fix = "write \\\\ for a backslash, or put the text in `backquotes`"
	case strings.Contains(text, "literal") || strings.Contains(text, "number"):
		e.Message = "the number is not well formed, or too large for an int"
		e.Fix = "a larger number is a decimal: add .0"
	case strings.Contains(text, "EOF") || strings.Contains(text, "end of"):
		e.Message = "the expression ends too soon"
		e.Fix = "add the missing operand or closing bracket; inside YAML's {...}, quote an expression that has a comma"
	case strings.Contains(source, "${"):
		before, _, _ := strings.Cut(source, "${")
		e.offset = len([]rune(before))
		e.Mistake = Mistake{"${...} does not work inside an expression", `write param("name")`}
	case at >= 0:
		e.Mistake = Mistake{fmt.Sprintf("%q does not belong here", tokens[at].Value), strayAdvice(tokens[at])}
	default:
		e.Message = "this character does not belong in an expression"
		e.Fix = `write field("Cost Total $") for a field with such a name, and '"text"' for a text constant`
	}
	e.Fix = cmp.Or(sqlAdvice(source), e.Fix)
	return e
}

func strayAdvice(token lexer.Token) string {
	switch word := strings.ToLower(token.Value); {
	case word == "=":
		return "equality is written =="
	case word == ">" && token.Is(lexer.Operator):
		return "inequality is written !="
	case word == "is":
		return "write x == null or x != null"
	case word == "like":
		return `use contains(x, "a"), starts_with(x, "a") or matches(x, "a.*")`
	case word != token.Value && slices.Contains([]string{"and", "or", "not", "in"}, word):
		return "write it in lower case: " + word
	case token.Is(lexer.Identifier):
		return `write field("a b") for a field with a space in its name, and '"a b"' for a text constant`
	}
	return "check the operators and brackets around it"
}

// Canonical returns a text that two expressions share if they differ only in spaces, quotes, spare parentheses or
// the spelling of an operator.
func Canonical(source string) string {
	tree, mistake := parse(source)
	if mistake != nil {
		return source
	}
	ast.Walk(&tree, normalizer{})
	canonical := ast.Dump(tree)
	// The tree has 1.0 and 1.00 as one float, but their scales differ.
	tokens, _ := lexer.Lex(file.NewSource(source)) // it has parsed
	for _, token := range tokens {
		if token.Is(lexer.Number) && strings.Contains(token.Value, ".") {
			canonical += " " + token.Value
		}
	}
	return canonical
}

// normalizer gives each operator and function one name.
type normalizer struct{}

func (normalizer) Visit(node *ast.Node) {
	words := strings.NewReplacer("&&", "and", "||", "or")
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		n.Operator = words.Replace(n.Operator)
	case *ast.UnaryNode:
		n.Operator = strings.Replace(n.Operator, "!", "not", 1)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			callee.Value = strings.ToLower(callee.Value)
		}
	}
}

package expr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// This file catches what people write out of habit, and would otherwise get a wrong result or a puzzling message for.

var (
	bareDate  = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4})\b`)
	plainWord = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	// beforeOperand matches the text before a value that something is compared with.
	beforeOperand = regexp.MustCompile(`(?i)(=|<>|\bin\s*[\[(][^\])]*)\s*$`)
	fromSQL       = []struct {
		pattern *regexp.Regexp
		fix     string
	}{
		{regexp.MustCompile(`(?i)\bcase\s+(\w+\s+)?when\b`), "write condition ? a : b, or if(condition, a, b)"},
		{regexp.MustCompile(`(?i)\sbetween\s`), "write x in low..high, or between(x, low, high)"},
		{regexp.MustCompile(`(?i)\bcount\s*\(\s*distinct\b`), "write count_distinct(x)"},
		{regexp.MustCompile(`(?i)\bcount\s*\(\s*\*`), "write count()"},
		{regexp.MustCompile(`(?i)\bcast\s*\(`), "write int(x), string(x), date(x) or decimal(x, 12, 2)"},
	}
)

// Reference returns the way to write a field in an expression.
func Reference(field string) string {
	if IsPlainName(field) {
		return field
	}
	return "field(" + strconv.Quote(field) + ")"
}

func sqlAdvice(source string) string {
	for _, habit := range fromSQL {
		if habit.pattern.MatchString(source) {
			return habit.fix
		}
	}
	return ""
}

// misreadNumber refuses a date or a code without quotes, which would be worked out as a number.
func misreadNumber(source string, tokens []lexer.Token) *syntaxError {
	runes := []rune(source)
	for _, token := range tokens {
		if !token.Is(lexer.Number) {
			continue
		}
		ahead := string(runes[token.From:min(token.From+len("2024-01-05 "), len(runes))])
		const fix = `put it in double quotes, "%s"; where it is a whole YAML value, write '"%[1]s"'`
		if date := bareDate.FindString(ahead); date != "" {
			return mistakeAt(token.From, "without quotes, "+date+" is arithmetic", fmt.Sprintf(fix, date))
		}
		if text := token.Value; len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == "" {
			return mistakeAt(token.From, "as a number, "+text+" loses its leading zero",
				"remove the zero, or "+fmt.Sprintf(fix, text))
		}
	}
	return nil
}

// comment refuses what the parser would skip as a comment, and SQL's comment, which it would take for two signs.
func comment(source string, tokens []lexer.Token) *syntaxError {
	const elsewhere = "a remark goes in the step's description, or after # in YAML"
	runes, end := []rune(source), 0
	for _, token := range tokens {
		start := token.From
		if token.Is(lexer.EOF) {
			start = len(runes)
		}
		skipped := strings.TrimLeftFunc(string(runes[min(end, start):start]), unicode.IsSpace)
		at := start - utf8.RuneCountInString(skipped)
		switch {
		case strings.HasPrefix(skipped, "//"):
			return mistakeAt(at, "// is no operator, and expressions have no comments",
				"for a whole quotient write div(a, b); "+elsewhere)
		case skipped != "", token.Is(lexer.Operator, "-") && string(runes[start:min(start+3, len(runes))]) == "-- ":
			return mistakeAt(at, "expressions have no comments", elsewhere)
		}
		end = token.To
	}
	return nil
}

// looseFallback refuses a * b ?? 0. It reads as a fallback for the product, but ?? would bind to b alone, and a null a
// would still give a null. Behind a comparison, as in a > b ?? 0, only one reading makes sense.
func looseFallback(tokens []lexer.Token) *syntaxError {
	for i, token := range tokens {
		if !token.Is(lexer.Operator, "??") {
			continue
		}
		start := operandStart(tokens, i-1)
		if start == 0 {
			continue
		}
		before := tokens[start-1]
		if before.Is(lexer.Operator, "+", "-", "*", "/", "%", "**", "^", "not", "!", "and", "&&", "or", "||") {
			const fix = "write (... %s x) ?? y for a null result, or ... %[1]s (x ?? y) for a null x"
			return mistakeAt(token.From, "?? needs parentheses behind "+before.Value, fmt.Sprintf(fix, before.Value))
		}
	}
	return nil
}

// operandStart finds the first token of the name, constant, call or parentheses whose last token is at end.
func operandStart(tokens []lexer.Token, end int) int {
	start, depth := end, 0
	for ; start > 0; start-- {
		if tokens[start].Is(lexer.Bracket, ")", "]") {
			depth++
		} else if tokens[start].Is(lexer.Bracket, "(", "[") {
			depth--
		}
		if depth == 0 {
			break
		}
	}
	if start == 0 || start == end {
		return start
	}
	if name := tokens[start-1]; name.Is(lexer.Identifier) || name.Is(lexer.Operator, "contains", "matches") {
		return start - 1
	}
	return start
}

// refuseTemplate reports a ${name} in a text constant that would be filled in if it stood in a setting.
func (t *typer) refuseTemplate(n *ast.StringNode) {
	for piece := range spec.Pieces(n.Value) {
		if !piece.IsName {
			continue
		}
		if meant := t.scope.Meant(piece.Text); meant != "" {
			t.diags.Errorf(t.pos(n), diag.BadExpression,
				"${%s} is not filled in inside an expression, and would stay as it is", piece.Text).
				Fixf("write %s, and join it to other text with concat(a, b)\nif that very text is meant, "+
					"write \"$\" + \"{%s}\"", meant, piece.Text)
			return
		}
	}
}

// suggestQuotes adds to the fix for an unknown name, where it stands as a text would.
func (t *typer) suggestQuotes(n *ast.IdentifierNode, unknown *diag.Diagnostic) {
	switch {
	case unknown.Code == diag.UnknownField && n.Value == strings.TrimSpace(t.source.Text()):
		unknown.Fixf("%s\nfor a text constant, YAML needs both kinds of quotes: '\"%s\"'", unknown.Fix, n.Value)
	case beforeOperand.MatchString(string(t.runes[:n.Location().From])):
		unknown.Fixf("%s\nif it is a text, put it in quotes: %q", unknown.Fix, n.Value)
	}
}

// checkQuotedField reports double quotes or backquotes around the name of a field, as SQL has them. That is an error
// where a constant would make no sense, and else a warning.
func (t *typer) checkQuotedField(n *ast.StringNode) {
	fields, ok := t.scope.(interface{ HasField(name string) bool })
	at := n.Location()
	alone := len(strings.TrimSpace(string(t.runes))) == len(string(t.runes[at.From:at.To]))
	if !ok || t.frame != nil || !fields.HasField(n.Value) || t.runes[at.From] == '\'' || alone && plainWord.MatchString(n.Value) {
		return
	}
	report := t.diags.Warnf
	if t.tested[n] {
		report = t.diags.Errorf
	}
	report(t.pos(n), diag.QuotedField, "this is the text %q, and not the field of that name", n.Value).
		Fixf("for the field write %s; if the text is meant, put it in single quotes", Reference(n.Value))
}

// testedOperands holds the operands that are tested against constants, or are all that a function works on.
type testedOperands map[ast.Node]bool

func (s testedOperands) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		switch n.Right.(type) {
		case *ast.StringNode, *ast.ArrayNode, *ast.NilNode:
			s[n.Left] = n.Operator != "+"
		case *ast.IdentifierNode:
			s[n.Left] = n.Right.String() == "null"
		}
	case *ast.CallNode:
		if len(n.Arguments) == 1 {
			s[n.Arguments[0]] = true
		}
	}
}

package expr

import (
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// Canonical returns a text that two expressions share if they differ only in spaces, quotes, spare parentheses or
// the spelling of an operator.
func Canonical(source string) string {
	tree, mistake := parse(source)
	if mistake != nil {
		return source
	}
	ast.Walk(&tree, respeller{})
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

type respeller struct{}

func (respeller) Visit(node *ast.Node) {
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

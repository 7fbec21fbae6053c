package codegen

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
)

const (
	lineWidth, tabWidth = 120, 4
	// mostRounds is how deep into a nested expression lines are broken.
	mostRounds = 4
)

// wrapLines breaks the long lines of formatted Go. Each round breaks the outermost list on each such line.
func wrapLines(source []byte) ([]byte, error) {
	for range mostRounds {
		w := wrapper{source: source, long: map[int]int{}}
		for i, line := range bytes.Split(source, []byte("\n")) {
			if tabs := bytes.Count(line, []byte("\t")); len(line)+tabs*(tabWidth-1) > lineWidth {
				w.long[i+1] = tabs
			}
		}
		if len(w.long) == 0 {
			break
		}
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		w.file = files.File(file.Pos())
		ast.Inspect(file, w.visit)
		if w.copied == 0 {
			break
		}
		source, err = format.Source(append(w.wrapped, source[w.copied:]...))
		if err != nil {
			return nil, err
		}
	}
	return source, nil
}

// wrapper copies a file, and puts line ends into it.
type wrapper struct {
	file            *token.File
	source, wrapped []byte
	copied          int
	// long holds the indentation of each line that is still too long, by its number.
	long map[int]int
}

func (w *wrapper) insert(at token.Pos, text string) {
	w.wrapped = append(append(w.wrapped, w.source[w.copied:w.file.Offset(at)]...), text...)
	w.copied = w.file.Offset(at)
	delete(w.long, w.file.Line(at))
}

func (w *wrapper) visit(node ast.Node) (descend bool) {
	if node == nil || !node.Pos().IsValid() {
		return false
	}
	line := w.file.Line(node.Pos())
	if line != w.file.Line(node.End()) {
		return true
	}
	tabs, long := w.long[line]
	if !long {
		return false
	}
	switch node := node.(type) {
	case *ast.CompositeLit:
		if !isRecord(node) {
			fill(w, node, node.Elts, tabs)
			break
		}
		for _, element := range node.Elts {
			w.insert(element.Pos(), "\n")
		}
		w.insert(node.Rbrace, ",\n")
	case *ast.CallExpr:
		if !slices.ContainsFunc(node.Args, isRecord) { // which is the better thing to break
			fill(w, node, node.Args, tabs)
		}
	case *ast.CaseClause:
		fill(w, node, node.List, tabs)
	case *ast.AssignStmt:
		fill(w, node, node.Rhs, tabs)
	case *ast.FieldList:
		fill(w, node, node.List, tabs)
	case *ast.BinaryExpr:
		fill(w, node, operands(node, node.Op), tabs)
	}
	return true
}

// isRecord reports whether an expression is a literal of keyed fields or of literals, which get a line each.
func isRecord(e ast.Expr) bool {
	literal, ok := e.(*ast.CompositeLit)
	if !ok || len(literal.Elts) == 0 {
		return false
	}
	switch literal.Elts[0].(type) {
	case *ast.KeyValueExpr, *ast.CompositeLit:
		return true
	}
	return false
}

// operands returns those of a chain of one operator.
func operands(e ast.Expr, op token.Token) []ast.Expr {
	if chain, ok := e.(*ast.BinaryExpr); ok && chain.Op == op {
		return append(operands(chain.X, op), chain.Y)
	}
	return []ast.Expr{e}
}

// fill puts as many items of a list on each line as fit.
func fill[Item ast.Node](w *wrapper, list ast.Node, items []Item, tabs int) {
	const room = len(") {") // for what follows the list
	indent := tabs * (tabWidth - 1)
	for i := 1; i < len(items); i++ {
		end := list.End()
		if i+1 < len(items) {
			end = items[i+1].Pos()
		}
		if indent+w.file.Position(end).Column+room > lineWidth {
			w.insert(items[i].Pos(), "\n")
			indent = (tabs+1)*tabWidth - w.file.Position(items[i].Pos()).Column
		}
	}
}

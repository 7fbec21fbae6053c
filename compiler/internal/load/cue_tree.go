package load

import (
	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/sluice-etl/sluice/internal/diag"
)

// node converts a value. What is not concrete becomes a null, and is left for validation to report.
func (c *cueReader) node(v cue.Value, parent *Node, depth int) *Node {
	n := &Node{pos: parent.pos, file: parent.file}
	v, isDefault := v.Default()
	written := writtenValue(v)
	if isDefault {
		written = writtenDefault(written)
	}
	if written != nil && depth > 0 {
		if pos, f := c.locate(written.Pos()); f != nil {
			n.pos, n.file = pos, f
		}
	}
	switch v.Kind() {
	case cue.StructKind:
		n.Kind = Map
	case cue.ListKind:
		n.Kind = List
	case cue.StringKind:
		n.Kind, n.style = Scalar, computed
		n.text, _ = v.String()
		if _, ok := written.(*ast.BasicLit); ok {
			n.style = cueString
		}
	case cue.BytesKind:
		c.errorf(n.pos, diag.BadValue, "in CUE, single quotes make bytes, not text").Fixf("use double quotes")
	case cue.IntKind, cue.FloatKind, cue.BoolKind:
		text, _ := v.MarshalJSON()
		n.Kind, n.text = Scalar, string(text)
	}
	if c.spend(n.pos, depth, len(n.text), c.reporter) {
		c.children(n, v, depth)
	}
	return n
}

func (c *cueReader) children(n *Node, v cue.Value, depth int) {
	if n.IsList() {
		for items, _ := v.List(); !c.exceeded && items.Next(); {
			n.items = append(n.items, c.node(items.Value(), n, depth+1))
		}
	}
	if !n.IsMap() {
		return
	}
	for fields, err := v.Fields(); err == nil && !c.exceeded && fields.Next(); {
		e := Entry{Key: fields.Selector().Unquoted(), Value: c.node(fields.Value(), n, depth+1)}
		e.Pos = e.Value.pos
		if field := writtenField(fields.Value()); field != nil {
			if pos, f := c.locate(field.Pos()); f != nil {
				e.Pos = pos
			}
		}
		c.spend(e.Pos, depth, len(e.Key), c.reporter)
		n.entries = append(n.entries, e)
	}
}

// writtenValue returns the expression that gives a value. For a scalar that is
// the literal, however many references lead to it.
func writtenValue(v cue.Value) ast.Node {
	if v.Kind()&(cue.StructKind|cue.ListKind) == 0 {
		if literal, ok := v.Eval().Source().(*ast.BasicLit); ok && literal.Pos() != token.NoPos {
			return literal
		}
	}
	if field := writtenField(v); field != nil {
		return field.Value
	}
	return v.Source()
}

// writtenDefault returns x if an expression is `*x | y`, or else the expression.
func writtenDefault(expression ast.Node) ast.Node {
	for left := expression; ; {
		if mark, ok := left.(*ast.UnaryExpr); ok && mark.Op == token.MUL {
			return mark.X
		}
		or, ok := left.(*ast.BinaryExpr)
		if !ok || or.Op != token.OR {
			return expression
		}
		left = or.X
	}
}

// writtenField returns the declaration of a field. Of several, it takes the
// last that is concrete, since the others are constraints on it.
func writtenField(v cue.Value) *ast.Field {
	if field, ok := v.Source().(*ast.Field); ok {
		return field
	}
	var best *ast.Field
	if op, parts := v.Expr(); op == cue.AndOp {
		for _, part := range parts {
			if field, ok := part.Source().(*ast.Field); ok && (best == nil || part.IsConcrete()) {
				best = field
			}
		}
	}
	return best
}

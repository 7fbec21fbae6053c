package load

import (
	"cmp"
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// node converts a value, which some parts of the syntax give. What is not concrete becomes a null, and is left for
// validation to report.
func (c *cueReader) node(v cue.Value, parts []ast.Node, parent *Node, depth int) *Node {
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
			c.refuseEscapes(n)
		}
	case cue.BytesKind:
		c.errorf(n.pos, diag.BadValue, "in CUE, single quotes make bytes, not text").Fixf("use double quotes")
	case cue.IntKind, cue.FloatKind:
		n.Kind, n.text = Scalar, formatNumber(v, written)
	case cue.BoolKind:
		n.Kind, n.text = Scalar, fmt.Sprint(v)
	}
	switch {
	case !c.spend(n.pos, depth, len(n.text), c.reporter):
	case n.IsList():
		c.items(n, v, depth)
	case n.IsMap():
		c.entries(n, v, parts, depth)
	}
	return n
}

func (c *cueReader) items(n *Node, v cue.Value, depth int) {
	for items, _ := v.List(); !c.exceeded && items.Next(); {
		var parts []ast.Node
		for _, part := range conjuncts(items.Value()) {
			parts = append(parts, part.Source())
		}
		n.items = append(n.items, c.node(items.Value(), parts, n, depth+1))
	}
}

// entries converts the fields of a map. Each stands where it is first declared, if that is known of all.
func (c *cueReader) entries(n *Node, v cue.Value, parts []ast.Node, depth int) {
	order, ranks, allRanked := c.orderOf(parts), map[string]int{}, true
	for fields, err := v.Fields(cue.Hidden(true)); err == nil && !c.exceeded && fields.Next(); {
		selector := fields.Selector()
		if selector.LabelType() == cue.HiddenLabel && depth > 0 {
			c.refuseHidden(selector.String(), fields.Value())
		}
		if selector.LabelType() != cue.StringLabel {
			continue
		}
		key, declared := selector.Unquoted(), conjuncts(fields.Value())
		rank, values := order.declarations(declared)
		ranks[key], allRanked = rank, allRanked && rank != unranked

		e := Entry{Key: key, Value: c.node(fields.Value(), values, n, depth+1)}
		e.Pos = e.Value.pos
		if field := writtenField(declared); field != nil {
			if pos, f := c.locate(field.Pos()); f != nil {
				e.Pos = pos
			}
		}
		c.spend(e.Pos, depth, len(e.Key), c.reporter)
		n.entries = append(n.entries, e)
	}
	if allRanked {
		slices.SortStableFunc(n.entries, func(a, b Entry) int { return cmp.Compare(ranks[a.Key], ranks[b.Key]) })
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
	if field := writtenField(conjuncts(v)); field != nil {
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
func writtenField(declared []cue.Value) *ast.Field {
	var best *ast.Field
	for _, part := range declared {
		if field, ok := part.Source().(*ast.Field); ok && (best == nil || part.IsConcrete()) {
			best = field
		}
	}
	return best
}

// conjuncts returns a value for each place that says something of a field or an item.
func conjuncts(v cue.Value) []cue.Value {
	if _, isField := v.Source().(*ast.Field); !isField {
		if op, parts := v.Expr(); op == cue.AndOp {
			return parts
		}
	}
	return []cue.Value{v}
}

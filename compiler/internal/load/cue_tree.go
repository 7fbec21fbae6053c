package load

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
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
		parts := lists.Map(conjuncts(items.Value()), cue.Value.Source)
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

// What follows keeps what is written in CUE from silently meaning something other than it would in YAML.

var bareDate = regexp.MustCompile(`^(\d{4}-\d\d(-\d\d)?|\d\d?/\d\d?/\d{4}|\d\d?-\d\d?-\d{4}|\d{4}/\d\d/\d\d)$`)

// refuseDates reports the dates without quotes in a file: 2024-10-15 is 1999.
func (c *cueReader) refuseDates(syntax *ast.File, f *file) {
	ast.Walk(syntax, func(n ast.Node) bool {
		if _, isArithmetic := n.(*ast.BinaryExpr); !isArithmetic {
			return true
		}
		written := f.source.Text[n.Pos().Offset():n.End().Offset()]
		if !bareDate.Match(written) {
			return true
		}
		c.errorf(f.pos(n.Pos().Offset()), diag.BadValue, "without quotes, %s is arithmetic", written).
			Fixf(`write "%s"; or, if it is arithmetic, put spaces around the signs`, written)
		return false
	}, nil)
}

// refuseHidden reports a hidden field that nothing uses, and that is therefore meant as a key, such as the column _id.
func (c *cueReader) refuseHidden(name string, v cue.Value) {
	if field := writtenField(conjuncts(v)); field != nil && !c.used[name] && v.Kind()&^cue.BoolKind != 0 {
		c.errorf(c.placeOf(field.Pos()), diag.BadValue, "CUE leaves out %s, since it starts with _", name).
			Fixf(`write the key in double quotes, "%s", or remove it`, name)
	}
}

// formatNumber gives a number an exponent only if it was written with one. CUE makes 1E-7 of 0.0000001, and an
// expression would take that for a float.
func formatNumber(v cue.Value, written ast.Node) string {
	const mostPlaces = 76
	spelled, _ := v.MarshalJSON() // a number always can
	text, sign := string(spelled), ""
	if !strings.Contains(text, "E") {
		return text
	}
	if negative, ok := written.(*ast.UnaryExpr); ok && negative.Op == token.SUB {
		written, sign = negative.X, "-"
	}
	if literal, ok := written.(*ast.BasicLit); ok && strings.ContainsAny(literal.Value, "eE") {
		return sign + strings.ReplaceAll(literal.Value, "_", "")
	}
	exponent, _ := v.MantExp(nil)
	if max(exponent, -exponent) > mostPlaces {
		return text
	}
	exact, _ := new(big.Rat).SetString(text)
	return exact.FloatString(max(-exponent, 0))
}

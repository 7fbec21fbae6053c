package load

import (
	"cmp"
	"math"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// CUE keeps the order of a plain {...}, but not that of the parts of a map: `#Base & {extra: "int"}` may well start
// with extra. The order of keys is that of columns and of computations, so this file recovers it from the syntax.

// An index knows the names in all the files of a definition.
type index struct {
	// values holds what is written for each name. Scopes are ignored: a value that is not meant only adds
	// declarations that nobody asks about.
	values map[string][]ast.Node
	used   map[string]bool
}

func (x *index) add(file *ast.File) {
	labels := map[ast.Node]bool{}
	ast.Walk(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			name, _, _ := ast.LabelName(n.Label) // a computed label has none
			x.values[name], labels[n.Label] = append(x.values[name], n.Value), true
		case *ast.LetClause:
			x.values[n.Ident.Name] = append(x.values[n.Ident.Name], n.Expr)
		case *ast.ForClause:
			x.values[n.Value.Name] = append(x.values[n.Value.Name], n.Source)
		case *ast.Ident:
			x.used[n.Name] = x.used[n.Name] || !labels[n]
		}
		return true
	}, nil)
}

// A place identifies a declaration, however often its file was parsed.
type place struct {
	file   string
	offset int
}

func placeOf(n ast.Node) place { return place{n.Pos().Filename(), n.Pos().Offset()} }

// An order numbers the declarations of a map's keys as one would read them, from left to right and through
// references. Those in the body of a comprehension share a number.
type order struct {
	*index
	ranks    map[place]int
	followed map[string]bool
	next     int
	looping  bool
}

const unranked = math.MaxInt

func (x *index) orderOf(written []ast.Node) *order {
	o := &order{index: x, ranks: map[place]int{}, followed: map[string]bool{}}
	readAll(o, written)
	return o
}

func (o *order) rank(declaration ast.Node) int {
	return cmp.Or(o.ranks[placeOf(declaration)], unranked)
}

// declarations returns the rank of a field's first declaration, and the values of all of them in order.
func (o *order) declarations(declared []cue.Value) (first int, values []ast.Node) {
	var fields []*ast.Field
	for _, part := range declared {
		if field, ok := part.Source().(*ast.Field); ok {
			fields = append(fields, field)
		}
	}
	slices.SortStableFunc(fields, func(a, b *ast.Field) int { return cmp.Compare(o.rank(a), o.rank(b)) })
	first = unranked
	for _, field := range fields {
		first, values = min(first, o.rank(field)), append(values, field.Value)
	}
	return first, values
}

func readAll[T ast.Node](o *order, nodes []T) {
	for _, n := range nodes {
		o.read(n)
	}
}

func (o *order) read(n ast.Node) {
	switch n := n.(type) {
	case *ast.Field:
		if !o.looping {
			o.next++
		}
		_, isPattern := n.Label.(*ast.ListLit)
		if !isPattern && n.Constraint == token.ILLEGAL && o.rank(n) == unranked {
			o.ranks[placeOf(n)] = o.next
		}
	case *ast.Comprehension:
		outer := o.looping
		if !outer {
			o.next++
		}
		o.looping = true
		o.read(n.Value)
		o.looping = outer
	case *ast.Ident:
		if !o.followed[n.Name] {
			outer := o.looping
			o.followed[n.Name], o.looping = true, false
			readAll(o, o.values[n.Name])
			o.looping = outer
		}
	case *ast.File:
		readAll(o, n.Decls)
	case *ast.StructLit:
		readAll(o, n.Elts)
	case *ast.ListLit:
		readAll(o, n.Elts)
	case *ast.IndexExpr:
		o.read(n.X)
	case *ast.CallExpr:
		readAll(o, n.Args)
	case *ast.BinaryExpr:
		o.read(n.X)
		o.read(n.Y)
	case *ast.SelectorExpr:
		o.read(n.Sel)
	case *ast.EmbedDecl:
		o.read(n.Expr)
	case *ast.ParenExpr:
		o.read(n.X)
	case *ast.UnaryExpr:
		o.read(n.X)
	case *ast.PostfixExpr:
		o.read(n.X)
	}
}

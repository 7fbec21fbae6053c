package plan

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Expr is a typed expression. Unless its kind says otherwise, it is null when any argument is.
type Expr struct {
	Kind     ExprKind
	Type     spec.Type
	Nullable bool
	Args     []*Expr

	// Value is the Go value of a Const or Setting, the index of a Cell, or the []ByteClass of a Shape.
	Value  any
	Column *Column
	Part   *Part
	// Symbol is the Go operator of a Compare or Infix. For a Call it stands between the operands in a message.
	Symbol string
	Func   *Func
	// Subject is the field that a Call blames for its fault.
	Subject string
	// Lenient makes a Call give null in place of a fault.
	Lenient bool
	// Advises makes a lenient Call that parses text give, as a string, the advice on its fault in place of its result.
	Advises bool
	// Silent keeps the operands of a Call out of its fault, where they would mean nothing to a user.
	Silent bool
}

// ExprKind says what an expression does.
type ExprKind int

// The kinds of expression.
const (
	Const    ExprKind = iota
	Null              // a null of its type
	Ref               // a column
	Shared            // a part
	Setting           // an argument that is no value of the language, such as a scale
	Cell              // the text of a field of the scanned row
	Call              // a function of the runtime
	Infix             // arithmetic that cannot fail
	Compare           // two values of one Go type
	And               // three-valued
	Or                // three-valued
	Not               // of a bool
	IsTrue            // never null
	IsNull            // never null
	If                // condition, then, else; only the chosen side is evaluated
	Coalesce          // the first argument that is not null
	In                // a value, then the constants to look for
	Shape             // whether a string has exactly these bytes
	Join              // strings, end to end
	Index             // a list of strings, and an index into it
	Bind              // evaluates the first argument once, as Column, for the second
)

// Func describes a function of the runtime.
type Func struct {
	Package, Name string
	// Arena says that it takes the block's scratch memory first.
	Arena bool
	// Fallible says that it returns a fault as well.
	Fallible bool
	// Convention, for a parser that is left to choose one, names the function of package value that tells which its
	// first argument shows.
	Convention string
}

// ByteClass is a set of ASCII bytes, as pairs of lowest and highest.
type ByteClass []byte

// Fallible reports whether evaluating the expression can note a fault.
func (e *Expr) Fallible() bool {
	return e.Has(func(e *Expr) bool { return e.Kind == Call && e.Func.Fallible && !e.Lenient })
}

// Has reports whether the expression, or any within it, passes a test.
func (e *Expr) Has(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Has(test) })
}

// Expr returns a reference to the column.
func (c *Column) Expr() *Expr { return &Expr{Kind: Ref, Type: c.Type, Nullable: c.Nullable, Column: c} }

// Refs returns a reference to each column.
func Refs(columns []*Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, column := range columns {
		refs[i] = column.Expr()
	}
	return refs
}

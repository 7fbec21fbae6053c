package plan

import "github.com/sluice-etl/sluice/runtime/spec"

// GoFunc is a function that a user has written in Go.
type GoFunc struct {
	// Name is what expressions call it. Package is an import path.
	Name, Package, Symbol string
	Params                []GoValue
	// Results holds one value, or the fields of a struct.
	Results []GoValue
	// Struct says that it gives a struct, and MayLack that it gives a pointer to one.
	Struct, MayLack bool
	Rows            GoRows
	// Fails says that it returns an error as well.
	Fails bool
	// Files holds its source, by the paths that those have in a generated module.
	Files map[string][]byte
}

// Packed reports whether a call gives its fields or rows packed into one string, as package usercode reads it.
func (f *GoFunc) Packed() bool { return f.Struct || f.Rows != OneRow }

// GoRows says how a function gives several rows.
type GoRows int

// The ways.
const (
	OneRow      GoRows = iota
	ManyRows           // a slice
	YieldedRows        // an iter.Seq
	TriedRows          // an iter.Seq2 with errors
)

// GoValue is a parameter, a result, or a field of one.
type GoValue struct {
	// Name is that in the definition, and Field that in a Go struct.
	Name, Field string
	Type        spec.Type
	// Form is a basic type of Go's such as int32, or one of the constants.
	Form string
	// TypePackage and TypeName are set for a parameter whose type is defined from its form.
	TypePackage, TypeName string
	// Pointer says that Go has a pointer to it, which is nil for a null.
	Pointer bool
	// Kept says that the function may hold on to an argument's memory.
	Kept bool
}

// The forms that are no basic types.
const (
	GoBytes = "[]byte"
	GoTime  = "time.Time"
	GoInt   = "*big.Int"
	GoRat   = "*big.Rat"
)

package pages

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// Kind is what a [Node] holds.
type Kind uint8

// The kinds. Each comment names the members.
const (
	Leaf    Kind = iota // none
	Variant             // none; its columns are unreadable
	Struct              // its own
	List                // the element
	Map                 // the entry, which is a struct of a key and a value
)

// Node is a value in a file's schema. Lists and maps look the same here, however their writer has laid them out.
type Node struct {
	Name    string
	Kind    Kind
	Members []*Node
	// Its columns are those from First up to End. It has at least one.
	First, End int
	// Defined is the definition level from which it is not null. From the next, a list or a map is not empty.
	Defined int
	// Lists counts the lists and maps around it, and itself if it is one. That is the repetition level of its elements.
	Lists int
}

// maxNesting bounds the groups around a column, and so its levels. A list or a map mostly takes two.
const maxNesting = 100

// stored is an element of a schema, which the footer lists in depth-first order.
type stored struct {
	*format.SchemaElement
	children []stored
}

func (e stored) isLeaf() bool     { return len(e.children) == 0 && e.Type.Valid }
func (e stored) isRepeated() bool { return e.RepetitionType.V == format.Repeated }

// cutElement takes the first element of a schema, and all that it holds.
func cutElement(schema []format.SchemaElement, nesting int) (e stored, rest []format.SchemaElement, err error) {
	switch {
	case len(schema) == 0:
		return e, nil, damaged("its schema is cut short")
	case nesting > maxNesting:
		return e, nil, fmt.Errorf("its schema is nested over %d deep; write it with fewer levels", maxNesting)
	}
	e.SchemaElement, rest = &schema[0], schema[1:]
	for range e.NumChildren.V {
		var child stored
		if child, rest, err = cutElement(rest, nesting+1); err != nil {
			return e, nil, err
		}
		e.children = append(e.children, child)
	}
	return e, rest, nil
}

// readSchema sets Root and Columns.
func (f *File) readSchema(schema []format.SchemaElement) error {
	root, _, err := cutElement(schema, 0)
	if err == nil {
		f.Root = f.structOf(root, Column{})
	}
	return err
}

// The functions below are given what a node's place says of its columns, and add those to the file.

// member applies the repetition of an element. One that is repeated, with no list around it, is a list itself.
func (f *File) member(e stored, place Column) *Node {
	if e.isRepeated() {
		return f.listOf(place, func(inside Column) *Node { return f.value(e, inside) })
	}
	if e.RepetitionType.V == format.Optional {
		place.depth++
	}
	return f.value(e, place)
}

func (f *File) value(e stored, place Column) *Node {
	n := &Node{First: len(f.Columns), Defined: place.depth, Lists: place.Lists}
	if e.isLeaf() {
		if place.Unreadable == "" {
			place.interpret(e.SchemaElement)
		}
		f.Columns = append(f.Columns, place)
		n.End = len(f.Columns)
		return n
	}
	repeats := len(e.children) == 1 && e.children[0].isRepeated()
	switch logicalType(e.SchemaElement).(type) {
	case *format.ListType:
		if repeats {
			return f.listOf(place, func(inside Column) *Node { return f.element(e.Name, e.children[0], inside) })
		}
	case *format.MapType:
		if repeats {
			return f.mapOf(e.children[0], place)
		}
	case *format.VariantType:
		place.Unreadable = "a variant"
		n.Kind, n.End = Variant, f.structOf(e, place).End
		return n
	}
	return f.structOf(e, place)
}

// structOf leaves out a member without columns, of which the file holds nothing.
func (f *File) structOf(e stored, place Column) *Node {
	n := &Node{Kind: Struct, First: len(f.Columns), Defined: place.depth, Lists: place.Lists}
	for _, child := range e.children {
		inside := place
		if inside.Name != "" {
			inside.Name += "."
		}
		inside.Name += child.Name
		if member := f.member(child, inside); member.First < member.End {
			member.Name, n.Members = child.Name, append(n.Members, member)
		}
	}
	n.End = len(f.Columns)
	return n
}

func (f *File) listOf(place Column, element func(inside Column) *Node) *Node {
	n := &Node{Kind: List, First: len(f.Columns), Defined: place.depth, Lists: place.Lists + 1}
	place.Name, place.depth, place.Lists = place.Name+"[]", place.depth+1, n.Lists
	n.Members = []*Node{element(place)}
	n.End = len(f.Columns)
	return n
}

// element follows the format's rules for older lists, in which the repeated group may be the element itself, and not a
// wrapper around it.
func (f *File) element(list string, repeated stored, place Column) *Node {
	if len(repeated.children) != 1 || repeated.children[0].isRepeated() ||
		repeated.Name == "array" || repeated.Name == list+"_tuple" {
		return f.value(repeated, place)
	}
	return f.member(repeated.children[0], place)
}

// mapOf takes a map that has no values for a list of its keys, as Arrow does.
func (f *File) mapOf(entry stored, place Column) *Node {
	n := f.listOf(place, func(inside Column) *Node {
		switch len(entry.children) {
		case 0:
			return f.value(entry, inside)
		case 1:
			return f.member(entry.children[0], inside)
		}
		return f.structOf(entry, inside)
	})
	if len(entry.children) == 2 && len(n.Members[0].Members) == 2 {
		n.Kind = Map
	}
	return n
}

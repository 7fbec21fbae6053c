// Package load reads a definition, in YAML or in CUE, into one kind of tree
// that remembers where everything was written, and checks that tree against
// the schema.
package load

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
)

// Kind is the shape of a node.
type Kind int

// The shapes of a node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is a value in a definition. Every method is safe on a nil *Node and
// gives the zero value, so a caller can follow a path without checking it.
type Node struct {
	Kind Kind

	pos     diag.Pos
	file    *file   // where it was written; nil for a default
	text    string  // of a scalar
	style   style   // of a scalar
	items   []*Node // of a list
	entries []Entry // of a map

	edited *edited // of a scalar whose text is no longer as it was written
	origin *Node   // of a copy that one of several steps has inherited

	attrs map[string]Attribute // of its key in the schema
	short *key                 // the key that it stands for, if it is a short form

	inFlow    bool // it stands inside YAML's {...} or [...]
	invalid   bool // the check refused this very node
	broken    bool // the check refused something at or beneath it
	defaulted bool // it comes from the schema
	usual     bool // it is written, and is what the schema would give
}

// An Entry is a key of a map, with its value.
type Entry struct {
	Key   string
	Pos   diag.Pos // of the key
	Value *Node
}

// Pos returns where the node starts. A default is placed at its parent.
func (n *Node) Pos() diag.Pos {
	if n == nil {
		return diag.Pos{}
	}
	return n.pos
}

// IsNull reports whether the node is a null, or a key's missing value.
func (n *Node) IsNull() bool { return n != nil && n.Kind == Null }

// IsScalar reports whether the node is text, a number or a truth value.
func (n *Node) IsScalar() bool { return n != nil && n.Kind == Scalar }

// IsList reports whether the node is a list.
func (n *Node) IsList() bool { return n != nil && n.Kind == List }

// IsMap reports whether the node is a map.
func (n *Node) IsMap() bool { return n != nil && n.Kind == Map }

// Broken reports whether the check found an error at or beneath the node.
func (n *Node) Broken() bool { return n != nil && n.broken }

// refuse marks the node as the subject of an error.
func (n *Node) refuse() { n.invalid, n.broken = true, true }

// Get returns the value of a key, or nil if it is absent or the check refused
// it. A map or list that only holds a mistake is returned, and is Broken.
func (n *Node) Get(key string) *Node {
	if value := n.entry(key).Value; value != nil && !value.invalid {
		return value
	}
	return nil
}

// Has reports whether the user wrote the key, validly or not.
func (n *Node) Has(key string) bool {
	value := n.entry(key).Value
	return value != nil && !value.defaulted
}

// IsDefault reports whether leaving the node out would mean the same.
func (n *Node) IsDefault() bool { return n != nil && (n.defaulted || n.usual) }

// KeyPos returns where a key is written, or where the node is if it has no such key.
func (n *Node) KeyPos(key string) diag.Pos {
	if e := n.entry(key); e.Value != nil {
		return e.Pos
	}
	return n.Pos()
}

func (n *Node) entry(key string) Entry {
	if n != nil {
		for _, e := range n.entries {
			if e.Key == key {
				return e
			}
		}
	}
	return Entry{}
}

// Entries returns the entries of a map, or of each map in a list, in written
// order and followed by any defaults. Those that the check refused are
// included, so that their names stay known; their values are Broken.
func (n *Node) Entries() []Entry {
	if n == nil {
		return nil
	}
	entries := n.entries
	for _, item := range n.items {
		entries = append(entries, item.entries...)
	}
	return entries
}

// Items returns the items of a list, Broken ones included. A lone scalar or
// map is a list of one.
func (n *Node) Items() []*Node {
	if n.IsScalar() || n.IsMap() {
		return []*Node{n}
	}
	if n == nil {
		return nil
	}
	return n.items
}

// Text returns a scalar as it was written, less quotes and escapes.
func (n *Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return n.text
}

// Texts returns the Text of each of the Items.
func (n *Node) Texts() []string { return lists.Map(n.Items(), (*Node).Text) }

// Keys returns the key of each of the Entries.
func (n *Node) Keys() []string { return lists.Map(n.Entries(), func(e Entry) string { return e.Key }) }

// Quoted reports whether a scalar is text whatever it looks like: a quoted or
// block scalar of YAML, or a string of CUE.
func (n *Node) Quoted() bool { return n != nil && n.style != plain }

// Bool reports whether the node is the word true.
func (n *Node) Bool() bool { return strings.EqualFold(n.Text(), "true") }

// Int returns the decimal integer that the node holds, or 0.
func (n *Node) Int() int {
	i, err := strconv.Atoi(n.Text())
	if err != nil {
		return 0
	}
	return i
}

// Canonical encodes the tree on one line, without its formatting: comments,
// quotes, aliases and the choice of YAML or CUE leave no trace. The order of
// keys does, because it gives the order of fields.
func (n *Node) Canonical() []byte {
	if n == nil {
		return nil
	}
	return n.appendCanonical(nil)
}

func (n *Node) appendCanonical(b []byte) []byte {
	switch n.Kind {
	case Scalar:
		return strconv.AppendQuoteToASCII(b, n.text)
	case List:
		b = append(b, '[')
		for i, item := range n.items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendCanonical(b)
		}
		return append(b, ']')
	case Map:
		b = append(b, '{')
		for i, e := range n.entries {
			if i > 0 {
				b = append(b, ',')
			}
			b = e.Value.appendCanonical(append(strconv.AppendQuoteToASCII(b, e.Key), ':'))
		}
		return append(b, '}')
	default:
		return append(b, "null"...)
	}
}

// SetEntries gives a key of a map these entries in place of its own, which is how a definition takes in what its
// project declares. It does nothing if there are none.
func (n *Node) SetEntries(key string, entries []Entry) {
	if len(entries) == 0 || !n.IsMap() {
		return
	}
	pos := n.KeyPos(key)
	value := &Node{Kind: Map, pos: pos, entries: entries, broken: n.entry(key).Value.Broken()}
	n.entries = lists.Filter(n.entries, func(e Entry) bool { return e.Key != key })
	n.entries = append(n.entries, Entry{key, pos, value})
}

// Scalars calls visit with every scalar at or beneath the node, and the key that it stands under.
func (n *Node) Scalars(key string, visit func(key, text string)) {
	switch {
	case n.IsScalar():
		visit(key, n.text)
	case n != nil:
		for _, item := range n.items {
			item.Scalars(key, visit)
		}
		for _, e := range n.entries {
			e.Value.Scalars(e.Key, visit)
		}
	}
}

// With returns a copy of a map in which a key that it has holds other text.
func (n *Node) With(key, text string) *Node {
	if n == nil {
		return nil
	}
	changed := *n
	changed.entries = slices.Clone(n.entries)
	for i, e := range changed.entries {
		if e.Key == key {
			changed.entries[i].Value = &Node{Kind: Scalar, pos: e.Value.pos, text: text}
		}
	}
	return &changed
}

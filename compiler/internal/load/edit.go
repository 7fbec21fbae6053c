package load

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
)

// This file changes a tree, for a definition that takes in what other files hold.

// NewText returns a scalar that no file spells out.
func NewText(text string, pos diag.Pos) *Node {
	return &Node{Kind: Scalar, pos: pos, text: text, style: computed}
}

// NewList returns a list that no file spells out.
func NewList(pos diag.Pos, items ...*Node) *Node { return &Node{Kind: List, pos: pos, items: items} }

// NewMap returns an empty map that no file spells out.
func NewMap(pos diag.Pos) *Node { return &Node{Kind: Map, pos: pos} }

// Set gives a key of a map a value, in place of any that it had, and returns the map. A nil value removes the key.
func (n *Node) Set(key string, value *Node) *Node {
	if n == nil {
		return nil
	}
	at := slices.IndexFunc(n.entries, func(e Entry) bool { return e.Key == key })
	switch {
	case at >= 0 && value == nil:
		n.entries = slices.Delete(n.entries, at, at+1)
	case at >= 0:
		n.entries[at].Value = value
	case value != nil:
		n.entries = append(n.entries, Entry{key, value.pos, value})
	}
	return n
}

// SetItems makes the node a list. It keeps what the schema has said of it.
func (n *Node) SetItems(items []*Node) {
	if n != nil {
		n.Kind, n.items, n.entries, n.text = List, items, nil, ""
	}
}

// Refuse marks the node as the subject of an error that has been reported.
func (n *Node) Refuse() {
	if n != nil {
		n.refuse()
	}
}

// RenameKeys changes those of a map. It returns the entries whose new key another has too.
func (n *Node) RenameKeys(rename func(Entry) string) (repeated []Entry) {
	if n == nil {
		return nil
	}
	seen := map[string]bool{}
	for i, e := range n.entries {
		e.Key = rename(e)
		if n.entries[i] = e; seen[e.Key] {
			repeated = append(repeated, e)
		}
		seen[e.Key] = true
	}
	return repeated
}

// Become gives a scalar the text and the place of another.
func (n *Node) Become(other *Node) {
	if n != nil {
		n.pos, n.file, n.text, n.style, n.edited = other.pos, other.file, other.text, other.style, other.edited
	}
}

// An Edit replaces the bytes of a text from one offset up to another.
type Edit struct {
	From, To int
	Text     string
}

// Apply returns a text after some edits, which are in its order and do not overlap.
func Apply(text string, edits []Edit) string {
	var result strings.Builder
	end := 0
	for _, e := range edits {
		result.WriteString(text[end:e.From] + e.Text)
		end = e.To
	}
	return result.String() + text[end:]
}

// edited is a scalar as it was before some edits.
type edited struct {
	original Node
	edits    []Edit
}

// Edit changes the text of a scalar. [Node.PosAt] still finds the places of the rest.
func (n *Node) Edit(edits ...Edit) {
	if n != nil && len(edits) > 0 {
		n.edited, n.text = &edited{*n, edits}, Apply(n.text, edits)
	}
}

// SetText is Edit for the whole text.
func (n *Node) SetText(text string) {
	if n != nil && text != n.text {
		n.Edit(Edit{0, len(n.text), text})
	}
}

func (e *edited) posAt(offset int) diag.Pos {
	for _, edit := range e.edits {
		if offset < edit.From {
			break
		}
		if offset < edit.From+len(edit.Text) {
			return e.original.PosAt(edit.From)
		}
		offset += edit.To - edit.From - len(edit.Text)
	}
	return e.original.PosAt(offset)
}

// Walk visits the node and all beneath it, each after those beneath it, and with the key that it stands under and the
// nodes above it, the nearest last.
func (n *Node) Walk(visit func(n *Node, key string, above []*Node)) { n.walk("", nil, visit) }

func (n *Node) walk(key string, above []*Node, visit func(*Node, string, []*Node)) {
	if n == nil {
		return
	}
	for _, item := range n.items {
		item.walk(key, append(above, n), visit)
	}
	for _, e := range n.entries {
		e.Value.walk(e.Key, append(above, n), visit)
	}
	visit(n, key, above)
}

// Meaning is [Node.Attribute], and for a short form that of the key which it stands for.
func (n *Node) Meaning(name string) Attribute {
	if n != nil && n.short != nil && n.short.rule.attrs[name] != nil {
		return n.short.rule.attrs[name]
	}
	return n.Attribute(name)
}

// Copy returns a tree of its own, as it was before any check but with the attributes. Messages about it will say what
// it is used by.
func (n *Node) Copy(usedBy string) *Node {
	copied := n.Clone(usedBy)
	copied.Walk(func(n *Node, _ string, _ []*Node) {
		n.invalid, n.broken, n.usual = false, false, false
		n.entries = slices.DeleteFunc(n.entries, func(e Entry) bool { return e.Value.defaulted })
	})
	return copied
}

// Clone is Copy for a tree that stays checked.
func (n *Node) Clone(usedBy string) *Node {
	sources := map[*diag.Source]*diag.Source{nil: nil}
	return n.clone(func(old *diag.Source) *diag.Source {
		if _, copied := sources[old]; !copied {
			sources[old] = new(*old)
			sources[old].UsedBy = usedBy
		}
		return sources[old]
	})
}

func (n *Node) clone(source func(*diag.Source) *diag.Source) *Node {
	if n == nil {
		return nil
	}
	c := *n
	c.pos.Source = source(n.pos.Source)
	if n.file != nil {
		c.file = &file{source(n.file.source), n.file.starts, n.file.before}
	}
	c.items = lists.Map(n.items, func(item *Node) *Node { return item.clone(source) })
	c.entries = lists.Map(n.entries, func(e Entry) Entry {
		e.Pos.Source, e.Value = source(e.Pos.Source), e.Value.clone(source)
		return e
	})
	return &c
}

// Inherited returns a copy for one of several steps that a node was written for.
func (n *Node) Inherited() *Node {
	c := n.clone(func(same *diag.Source) *diag.Source { return same })
	if c != nil {
		c.origin = n
	}
	return c
}

// IsInherited reports whether the node comes from [Node.Inherited].
func (n *Node) IsInherited() bool { return n != nil && n.origin != nil }

// Origin returns the node that this one is inherited from, or else itself. A place would not tell those apart, since an
// alias of YAML or a loop of CUE gives several nodes the same.
func (n *Node) Origin() *Node {
	if n.IsInherited() {
		return n.origin
	}
	return n
}

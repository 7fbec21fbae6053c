package load

import "slices"

// SetEntries gives a key of a map these entries in place of its own, which is how a definition takes in what its
// project declares. It does nothing if there are none.
func (n *Node) SetEntries(key string, entries []Entry) {
	if len(entries) == 0 || !n.IsMap() {
		return
	}
	pos := n.KeyPos(key)
	value := &Node{Kind: Map, pos: pos, entries: entries, broken: n.entry(key).Value.Broken()}
	others := slices.DeleteFunc(slices.Clone(n.entries), func(e Entry) bool { return e.Key == key })
	others = append(others, Entry{key, pos, value})
	n.entries = others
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

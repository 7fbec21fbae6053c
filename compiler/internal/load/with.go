package load

import "slices"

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

package json

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// layout is the text around the values of a row that is written.
type layout struct {
	// order lists the fields as the object has them.
	order []int
	// leads holds what comes before each of those values, and tail what comes after the last.
	leads []string
	tail  string
}

// node is a key of the object: a field, or else an object of other nodes.
type node struct {
	key      string
	field    int
	children []*node
}

// nest arranges the fields by their paths. A field's own name is one key, even if it has a point.
func nest(fields []spec.Field) (*node, error) {
	root := &node{}
	for i, field := range fields {
		keys := []string{field.Name}
		if field.Column != "" {
			keys = strings.Split(field.Column, ".")
		}
		if len(keys) > maxDepth {
			return nil, fmt.Errorf("the path of %q is nested deeper than the limit of 1,000 levels", field.Name)
		}
		parent := root
		for depth, key := range keys {
			at := slices.IndexFunc(parent.children, func(n *node) bool { return n.key == key })
			if at < 0 {
				at, parent.children = len(parent.children), append(parent.children, &node{key: key, field: i})
			} else if taken := parent.children[at]; taken.children == nil || depth == len(keys)-1 {
				return nil, fmt.Errorf(
					"the fields %q and %q both need the key %q; give one of them another path in columns",
					fields[taken.field].Name, field.Name, strings.Join(keys[:depth+1], "."))
			}
			parent = parent.children[at]
		}
	}
	return root, nil
}

// newLayout puts a text before and after each object.
func newLayout(root *node, before, after string) layout {
	var l layout
	text := []byte(before)
	var walk func(*node)
	walk = func(parent *node) {
		text = append(text, '{')
		for i, n := range parent.children {
			if i > 0 {
				text = append(text, ',')
			}
			text = append(scan.AppendString(text, n.key), ':')
			if n.children != nil {
				walk(n)
			} else {
				l.leads, l.order, text = append(l.leads, string(text)), append(l.order, n.field), text[:0]
			}
		}
		text = append(text, '}')
	}
	walk(root)
	l.tail = string(text) + after
	return l
}

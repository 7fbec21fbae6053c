package environment

import (
	"fmt"
	"slices"
	"strings"
)

// node is a key with its value: a text, a map, or nothing.
type node struct {
	key  string
	line int

	text     string
	isText   bool
	isMap    bool
	children []*node
	index    map[string]*node
}

// LineError is a mistake on a line of the file.
type LineError struct {
	Line    int
	Message string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func errorf(line int, format string, args ...any) error {
	return &LineError{line, fmt.Sprintf(format, args...)}
}

func (n *node) get(key string) *node { return n.index[key] }

func (n *node) textOf(key string) string {
	if child := n.get(key); child != nil {
		return child.text
	}
	return ""
}

func (n *node) add(child *node) error {
	if first := n.get(child.key); first != nil {
		return errorf(child.line, "%q is already set on line %d", child.key, first.line)
	}
	if n.index == nil {
		n.index = map[string]*node{}
	}
	n.isMap, n.children, n.index[child.key] = true, append(n.children, child), child
	return nil
}

func (n *node) allow(keys ...string) error {
	for _, child := range n.children {
		if !slices.Contains(keys, child.key) {
			return errorf(child.line, "%q is not a key here; the keys are %s", child.key, strings.Join(keys, ", "))
		}
	}
	return nil
}

// entries returns what is in a map, which may be absent.
func (n *node) entries() ([]*node, error) {
	if n == nil {
		return nil, nil
	}
	if n.isText {
		return nil, errorf(n.line, "%s takes indented lines of the form name: value", n.key)
	}
	return n.children, nil
}

// scalars is entries for a map of texts.
func (n *node) scalars() ([]*node, error) {
	children, err := n.entries()
	for _, child := range children {
		if !child.isText {
			return nil, errorf(child.line,
				`%s needs one value; write "" for empty text, and quote text that starts with {`, child.key)
		}
	}
	return children, err
}

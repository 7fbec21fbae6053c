// Package tree reads Hop's XML and JSON files into one kind of tree. The tree remembers which of its values have been
// asked for, so that an option which no converter knows cannot go unnoticed.
package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/lists"
)

// The limits of one file.
const (
	MaxSize  = 64 << 20
	MaxDepth = 200
)

// Place is a line of a file. Line 0 stands for the whole file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Error is a mistake at a place.
type Error struct {
	Place   Place
	Message string
}

func (e *Error) Error() string { return e.Place.String() + ": " + e.Message }

// Errorf returns an [Error].
func Errorf(place Place, format string, args ...any) error {
	return &Error{place, fmt.Sprintf(format, args...)}
}

// Node is an XML element or a JSON member. The items of a JSON array are siblings that share its name.
// A nil Node is an empty one, so that absent parts of a file need no test.
type Node struct {
	Name     string
	place    Place
	text     string
	children []*Node
	read     bool
}

// Place returns where the node starts.
func (n *Node) Place() Place {
	if n == nil {
		return Place{}
	}
	return n.place
}

// Children returns the nodes directly inside.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.children
}

// All returns the nodes at a path such as fields/field. As in Hop, names ignore case.
func (n *Node) All(path string) []*Node {
	name, rest, deeper := strings.Cut(path, "/")
	var found []*Node
	for _, child := range n.Children() {
		switch {
		case !strings.EqualFold(child.Name, name):
		case deeper:
			found = append(found, child.All(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

// Get returns the first node at any of the paths, which are the names that versions of Hop have given one option.
func (n *Node) Get(paths ...string) *Node {
	for _, path := range paths {
		if found := n.All(path); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

// Value returns the node's own text, with its spaces, but without a byte-order mark from a file's first column.
func (n *Node) Value() string {
	if n == nil {
		return ""
	}
	n.read = true
	return strings.TrimPrefix(n.text, "\uFEFF")
}

// Text returns the first text at any of the paths that is not empty.
func (n *Node) Text(paths ...string) string {
	text := ""
	for _, path := range slices.Backward(paths) {
		if value := n.Get(path).Value(); value != "" {
			text = value
		}
	}
	return text
}

// Texts returns the texts of all the nodes at a path.
func (n *Node) Texts(path string) []string { return lists.Map(n.All(path), (*Node).Value) }

// Word returns a choice among fixed words, in lower case.
func (n *Node) Word(paths ...string) string {
	return strings.ToLower(strings.TrimSpace(n.Text(paths...)))
}

// Flag reports whether a switch is on.
func (n *Node) Flag(paths ...string) bool { return isOn(n.Word(paths...)) }

// FlagOr is Flag for a switch whose absence means something else than off.
func (n *Node) FlagOr(absent bool, path string) bool {
	if n.Word(path) == "" {
		return absent
	}
	return n.Flag(path)
}

func isOn(word string) bool { return word == "y" || word == "yes" || word == "true" }

// Int returns a number, or the fallback where Hop would find none.
func (n *Node) Int(fallback int, paths ...string) int {
	if number, err := strconv.Atoi(n.Word(paths...)); err == nil {
		return number
	}
	return fallback
}

// Ignore marks everything at the paths as having no bearing on the result.
func (n *Node) Ignore(paths ...string) {
	for _, path := range paths {
		for _, found := range n.All(path) {
			found.IgnoreAll()
		}
	}
}

// IgnoreAll marks the whole node as dealt with.
func (n *Node) IgnoreAll() {
	n.Value()
	for _, child := range n.Children() {
		child.IgnoreAll()
	}
}

// Option is a value with its path.
type Option struct {
	Path string
	// IsSwitch says that it is a switch, and on.
	IsSwitch bool
}

// Unread lists, once for each path, the options that are set and that nothing has asked for.
func (n *Node) Unread() []Option {
	var options []Option
	for _, child := range n.Children() {
		word := strings.ToLower(strings.TrimSpace(child.text))
		found := child.Unread()
		for i := range found {
			found[i].Path = child.Name + "/" + found[i].Path
		}
		if !child.read && !slices.Contains([]string{"", "n", "no", "false", "none", "0", "-1", "-2"}, word) {
			found = append(found, Option{child.Name, isOn(word)})
		}
		for _, option := range found {
			if !slices.ContainsFunc(options, func(o Option) bool { return o.Path == option.Path }) {
				options = append(options, option)
			}
		}
	}
	return options
}

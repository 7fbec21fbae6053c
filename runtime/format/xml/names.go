package xml

import (
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
)

// mostNames bounds the names that are remembered, since they may be data, and all different.
const mostNames = 10_000

// name is that of elements or attributes, as a document spells it. Each is checked and taken apart only once.
type name struct {
	raw, prefix, local string
	// head has the first eight bytes of raw, and mask has their bits.
	head, mask uint64
	// symbol is the number that the paths have for the local name, or 0.
	symbol int
	// binds says that an attribute of this name declares a namespace.
	binds bool

	// space is the namespace, if generation is that of the bindings.
	space      string
	generation int64
	// lastTag is the number of the last tag that had such an attribute, and place its index among that tag's.
	lastTag int64
	place   int

	// These came next the last time, and most often do again.
	nextElement, firstAttribute, nextAttribute *name
}

// isAt reports whether the name, and no longer one, is at a place of a window's buffer.
func (n *name) isAt(buffer []byte, at int) bool {
	end := at + len(n.raw)
	return binary.LittleEndian.Uint64(buffer[at:])&n.mask == n.head && end < len(buffer) && endsName[buffer[end]] &&
		(len(n.raw) <= 8 || string(buffer[at+8:end]) == n.raw[8:])
}

var endsName = [256]bool{
	' ': true, '\t': true, '\r': true, '\n': true, '<': true, '>': true, '/': true, '=': true, '"': true, '\'': true,
}

func nameEnd(buffer []byte, at int) int {
	for !endsName[buffer[at]] {
		at++
	}
	return at
}

// names holds those of a document, and the namespaces that their prefixes stand for.
type names struct {
	known   map[string]*name
	symbols map[string]int
	// last is that of the last start tag, and tags counts those.
	last *name
	tags int64

	bindings []binding
	// boundAt is the depth of the last binding. The generation changes with the bindings.
	boundAt    int
	generation int64
}

type binding struct {
	prefix, space string
	depth         int
}

func newNames(symbols map[string]int) names {
	return names{known: map[string]*name{}, symbols: symbols, last: new(name), generation: 1}
}

// intern returns nil if the text is no name.
func (ns *names) intern(text []byte) *name {
	if n := ns.known[string(text)]; n != nil || len(text) > longestName {
		return n
	}
	n := &name{raw: string(text), mask: 1<<(8*min(len(text), 8)) - 1}
	var ok bool
	if n.prefix, n.local, ok = xpath.SplitName(n.raw); !ok {
		return nil
	}
	var head [8]byte
	copy(head[:], text)
	n.head, n.symbol = binary.LittleEndian.Uint64(head[:]), ns.symbols[n.local]
	n.binds = n.raw == "xmlns" || n.prefix == "xmlns"
	ns.known[n.raw] = n
	return n
}

// forget must be called between tags.
func (ns *names) forget() {
	for _, n := range ns.known {
		n.nextElement, n.firstAttribute, n.nextAttribute = nil, nil, nil
	}
	clear(ns.known)
	ns.last = new(name)
}

func (ns *names) bind(declaration *name, space []byte, depth int) {
	prefix := ""
	if declaration.prefix != "" {
		prefix = declaration.local
	}
	if known, found := ns.lookUp(prefix); !found || known != string(space) {
		ns.bindings, ns.boundAt = append(ns.bindings, binding{prefix, string(space), depth}), depth
		ns.generation++
	}
}

// unbind forgets what the elements below a depth have declared.
func (ns *names) unbind(depth int) {
	for ns.boundAt > depth {
		ns.bindings, ns.boundAt = ns.bindings[:len(ns.bindings)-1], 0
		if last := len(ns.bindings) - 1; last >= 0 {
			ns.boundAt = ns.bindings[last].depth
		}
	}
	ns.generation++
}

func (ns *names) lookUp(prefix string) (space string, found bool) {
	for _, b := range slices.Backward(ns.bindings) {
		if b.prefix == prefix {
			return b.space, true
		}
	}
	if prefix == "xml" {
		return xpath.XML, true
	}
	return "", false
}

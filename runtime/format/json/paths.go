package json

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// paths numbers the places in a record that fields are read from, and the objects and arrays that lead to them.
//
// A place goes by its path alone, so a.b is found both in {"a": {"b": 1}} and in {"a.b": 1}.
type paths struct {
	// folded has the same slots, under paths in lower case.
	slots, folded map[string]int
	// names holds the path of each slot.
	names []string
	// read holds the paths of the fields, and branches those that they go through.
	read, branches map[string]bool
	// ofField holds the slot of each field.
	ofField []int
	// These say what a record may be. Whole is the slot of the record itself.
	takesObject, takesArray, takesAny bool
	whole                             int
	// takesNull is set for an element, where a null stands for one without values.
	takesNull bool
}

// unwanted is the slot of every value that no field needs.
const unwanted = 0

func pathOf(field spec.Field) string { return cmp.Or(field.Column, field.Name) }

func newPaths(fields []spec.Field) *paths {
	p := &paths{
		slots: map[string]int{}, folded: map[string]int{}, names: []string{unwanted: ""},
		read: map[string]bool{}, branches: map[string]bool{}, takesObject: true,
	}
	for _, field := range fields {
		p.addField(pathOf(field))
	}
	return p
}

func (p *paths) addField(path string) {
	p.addBranches(path)
	p.ofField, p.read[path] = append(p.ofField, p.add(path)), true
}

// addBranches adds the objects and arrays that a path goes through.
func (p *paths) addBranches(path string) {
	for i := range len(path) {
		if path[i] == '.' || path[i] == '[' {
			p.branches[path[:i]] = true
			p.add(path[:i])
		}
	}
}

// takeWhatFieldsRead lets an element be an array if a column starts with an index, and anything if it is read whole.
func (p *paths) takeWhatFieldsRead() {
	p.takesAny, p.takesObject = p.read[""] || len(p.read) == 0, false
	for path := range p.read {
		if strings.HasPrefix(path, "[") {
			p.takesArray = true
		} else {
			p.takesObject = true
		}
	}
	if p.read[""] {
		p.whole = p.slots[""]
	}
}

// leadsToField reports whether a field reads the value at a path, or one inside it.
func (p *paths) leadsToField(path string) bool {
	for read := range p.read {
		rest, inside := strings.CutPrefix(read, path)
		if inside && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return true
		}
	}
	return false
}

func (p *paths) add(path string) int {
	if p.slots[path] == unwanted {
		p.slots[path], p.folded[strings.ToLower(path)] = len(p.names), len(p.names)
		p.names = append(p.names, path)
	}
	return p.slots[path]
}

// twin returns the second slot, which holds a value whose path differs from that of a slot only in letter case.
func (p *paths) twin(slot int) int { return len(p.slots) + slot }

// member is a key, or an index of an array, that one parser has met.
type member struct {
	slot   int
	path   string
	branch bool
}

// A parser remembers only so much of the keys that it does not need, since they may be data, and all different.
const (
	maxRemembered = 4096
	maxKey        = 256
)

// child names a member by its parent, and its key as the file spells it or else its index.
type child struct {
	parent *member
	key    string
	index  int
}

// member returns the member that a parent has under a key or, if index is over 0, at index-1.
func (p *parser) member(c child) *member {
	if m := p.members[c]; m != nil {
		return m
	}
	path := p.scratch[:0]
	path = append(path, c.parent.path...)
	if c.index > 0 {
		path = append(strconv.AppendInt(append(path, '['), int64(c.index-1), 10), ']')
	} else {
		if c.parent != p.root {
			path = append(path, '.')
		}
		path, _ = appendUnescaped(path, c.key)
	}
	p.scratch = path
	slot := p.paths.slots[string(path)]
	if slot == unwanted && p.watchesOthers && c.index == 0 && !p.paths.holds(value.View(path)) {
		p.others = append(p.others, string(path))
	}
	if slot == unwanted {
		slot = p.twinFor(value.View(path))
	}
	if slot == unwanted && (len(p.members) >= maxRemembered || len(c.key) > maxKey) {
		return p.unlisted
	}
	m := &member{path: string(path), slot: slot, branch: p.paths.branches[string(path)]}
	p.met[slot] = true
	if len(p.members) < maxRemembered+len(p.values) {
		c.key = strings.Clone(c.key)
		p.members[c] = m
	}
	return m
}

// twinFor returns the twin slot of a path that no field needs, or unwanted.
func (p *parser) twinFor(path string) int {
	slot := p.paths.folded[strings.ToLower(path)]
	if slot == unwanted {
		return unwanted
	}
	p.values = p.values[:cap(p.values)]
	return p.paths.twin(slot)
}

// check is parse for a record whose keys must also be in the right case.
func (p *parser) check(record string) bool {
	return p.parse(record) && (!p.hasTwins() || p.checkCase())
}

func (p *parser) hasTwins() bool { return len(p.values) > len(p.paths.names) }

// checkCase reports whether the record is free of values that it has only under a path in another letter case. To read
// one as null would lose it, and to take it could be wrong, since keys such as t and T may be two things.
func (p *parser) checkCase() bool {
	for slot := 1; slot < len(p.paths.names); slot++ {
		if p.values[slot].kind == absent && p.values[p.paths.twin(slot)].kind > null {
			p.flaw = flaw{code: keyCase, problem: p.paths.names[slot]}
			return false
		}
	}
	return true
}

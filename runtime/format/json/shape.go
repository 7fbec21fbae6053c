package json

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// largeParent is the size over which a parent is never held whole.
const largeParent = 1 << 20

// shape says where the rows and their fields are in a record. See package rowpath for what a level is.
type shape struct {
	path rowpath.Path
	// levels has the paths of each level of parents, and then those of the row.
	levels []*paths
	// columns has the place of each field.
	columns   []rowpath.Column
	keepEmpty bool
	// large is largeParent, but for tests.
	large int
	// sampled, if set, is the number of bytes at the top of a file in which a sample looks for records.
	sampled int
}

func newShape(nesting spec.Nesting, fields []spec.Field) (*shape, error) {
	path, err := rowpath.Parse(nesting.Rows)
	s := &shape{path: path, keepEmpty: nesting.KeepEmptyParents, large: largeParent}
	for _, keys := range path {
		p := newPaths(nil)
		p.addBranches(keys)
		p.add(keys)
		p.takesArray, p.takesObject = keys == "", keys != ""
		s.levels = append(s.levels, p)
	}
	row := newPaths(nil)
	s.levels = append(s.levels, row)
	for _, element := range s.levels[1:] {
		element.takesNull = true
	}
	for _, field := range fields {
		column, misplaced := path.Column(pathOf(field))
		column.Level, err = max(column.Level, 0), cmp.Or(err, misplaced)
		s.columns = append(s.columns, column)
		s.levels[column.Level].addField(column.Keys)
	}
	if s.isNested() {
		row.takeWhatFieldsRead()
	}
	return s, err
}

func (s *shape) isNested() bool { return len(s.path) > 0 }

func (s *shape) row() *paths { return s.levels[len(s.path)] }

// slotOf returns the slot of a field among the paths of its level.
func (s *shape) slotOf(field int) int {
	return s.levels[s.columns[field].Level].slots[s.columns[field].Keys]
}

// opener returns the bracket that starts a parent at a level, or 0 for the level of the rows.
func (s *shape) opener(level int) byte {
	switch {
	case level == len(s.path):
		return 0
	case s.path[level] == "":
		return '['
	}
	return '{'
}

// arrayOf spells the path up to the array that a parent at a level has.
func (s *shape) arrayOf(level int) string { return s.path[:level+1].String() }

// route yields the keys of each object on the way to a level's array, and of that array, with the bracket of each.
func (s *shape) route(level int) iter.Seq2[string, byte] {
	return func(yield func(string, byte) bool) {
		keys := s.path[level]
		for end := range len(keys) {
			if keys[end] == '.' && !yield(keys[:end], '{') {
				return
			}
		}
		if keys != "" {
			yield(keys, '[')
		}
	}
}

var containers = map[byte]string{'{': "an object", '[': "an array"}

// checkRoute reports whether a parent that a parser has read has an array where one belongs, or nothing.
func (s *shape) checkRoute(level int, p *parser) bool {
	for keys, opener := range s.route(level) {
		v := p.values[p.paths.slots[keys]]
		if v.kind > null && (v.kind < other || p.text[v.start] != opener) {
			p.flaw = flaw{code: notArray, problem: fmt.Sprintf("%q holds %s, where rows needs %s",
				keys, describe(p.text, v), containers[opener])}
			return false
		}
	}
	return true
}

func describe(text string, v span) string {
	if v.kind <= escapedString {
		return "a string"
	}
	return cmp.Or(containers[text[v.start]], fmt.Sprintf("%.20s", text[v.start:v.end]))
}

// follow takes the bracket that ends a text, inside an object from which some keys lead to an array. It reports whether
// the bracket is on the way, and returns the keys that are left. There are none if it opens the array.
func follow(keys, text string) (rest string, onTheWay bool) {
	rest, onTheWay = strings.CutPrefix(keys, keyBefore(text))
	if text[len(text)-1] == '[' {
		return "", onTheWay && rest == ""
	}
	return strings.TrimPrefix(rest, "."), onTheWay && strings.HasPrefix(rest, ".")
}

// keyBefore returns the key of the value whose first byte ends a text. That of a flawed object may be anything.
func keyBefore(text string) string {
	end := len(text) - 2
	for end > 0 && (text[end] == ':' || isSpace(text[end])) {
		end--
	}
	if end < 1 || text[end] != '"' {
		return ""
	}
	start, escaped := end, false
	for start > 1 && (text[start-1] != '"' || text[start-2] == '\\') {
		start--
		escaped = escaped || text[start] == '\\'
	}
	if !escaped {
		return text[start:end]
	}
	p := parser{text: withPadding(text[start-1 : end+1])}
	if after, _ := p.string(0); after != len(p.text) {
		return ""
	}
	key, _ := appendUnescaped(nil, text[start:end])
	return string(key)
}

// withPadding returns a copy of a text that a parser can read.
func withPadding(text string) string {
	return value.View(append(make([]byte, 0, len(text)+padding), text...))
}

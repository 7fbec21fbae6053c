package json

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// outer is a parent that is too large to be held with its elements.
type outer struct {
	// text is the parent without its elements. What has not been seen is left out too.
	text []byte
	// head is the text up to the opening bracket of the array. Routes has, for each object that is open there, the keys
	// that lead from it to the array.
	head   []byte
	routes []string
	// line counts the line feeds before it in the file, and first says that it is the file's first record.
	line  int
	first bool
	// ended says that it has no array, and that the head is all of it.
	ended bool
}

// skimmer reads the members of a large parent, and passes over what is large in them.
type skimmer struct {
	from   io.Reader
	buffer []byte
	// at is the offset of the first byte of the buffer that is unread, and lines counts the line feeds before it.
	at, lines int
	// err is the reason for which nothing follows the buffer. Problem says what is wrong at the current place.
	err     error
	problem string

	nesting           nesting
	inString, escaped bool
}

// ready reports whether there is a byte to go on with.
func (s *skimmer) ready() bool {
	for s.at == len(s.buffer) && s.err == nil {
		var n int
		s.buffer = slices.Grow(s.buffer[:0], maxChunk/2+padding)
		n, s.err = s.from.Read(s.buffer[:maxChunk/2])
		s.buffer, s.at = s.buffer[:n], 0
	}
	if s.at == len(s.buffer) && errors.Is(s.err, io.EOF) && s.problem == "" {
		s.problem = "the file ends inside a record; it is cut short"
	}
	return s.at < len(s.buffer) && s.problem == ""
}

// step reads a byte, and reports whether it is a bracket.
func (s *skimmer) step() (c byte, bracket bool) {
	c = s.buffer[s.at]
	s.at++
	escaped := s.escaped
	s.escaped = s.inString && c == '\\' && !escaped
	switch {
	case c == '\n' && s.inString:
		s.problem = unclosedString
	case c == '\n':
		s.lines++
	case c == '"' && !escaped:
		s.inString = !s.inString
	}
	return c, !s.inString && isBracket(c)
}

// members adds to the head of a parent until its array opens, which it reports, or the parent ends.
func (s *skimmer) members(o *outer, shape *shape, depth int) (atArray, ok bool) {
	for s.ready() {
		c, bracket := s.step()
		o.head = append(o.head, c)
		switch last := len(o.routes) - 1; {
		case len(o.head) > inputs.MaxRecord:
			s.problem = "a parent is longer than the limit of 64 MiB, even without its array"
		case last < 0 && c == '[':
			return true, true
		case last == 0 && bracket && c == '}':
			o.routes = nil
			return false, true
		case last < 0:
			o.routes = []string{shape.path[depth]}
		case !bracket:
		case c == '}':
			o.routes = o.routes[:last]
		case c == ']':
			s.problem = mismatch
		default:
			rest, onTheWay := follow(o.routes[last], value.View(o.head))
			switch {
			case !onTheWay:
				s.other(o, shape, depth)
			case rest == "":
				return true, true
			default:
				o.routes = append(o.routes, rest)
			}
		}
	}
	return false, false
}

const mismatch = "the brackets do not match here, so the records after this place cannot be told apart"

// other adds to the head the value whose opening bracket ends it. A large one that no field reads is emptied.
func (s *skimmer) other(o *outer, shape *shape, depth int) {
	keys, start, limit := shape.path[depth], len(o.head), shape.large
	path := keys[:len(keys)-len(o.routes[len(o.routes)-1])] + keyBefore(value.View(o.head))
	if shape.levels[depth].leadsToField(path) {
		limit = inputs.MaxRecord
	}
	opener := o.head[start-1]
	s.pass(opener, func(text []byte) {
		if len(o.head)-start <= limit {
			o.head = append(o.head, text...)
		}
	})
	if len(o.head)-start > limit && limit < inputs.MaxRecord {
		o.head = append(o.head[:start], closerOf(opener))
	}
}

// pass goes on from inside a bracket to the one that closes it, and shows what it has passed.
func (s *skimmer) pass(opener byte, show func([]byte)) {
	n := &s.nesting
	n.open = append(n.open[:0], closerOf(opener))
	for len(n.open) > 0 && s.ready() {
		start, end := s.at, min(s.at+stretchSize, len(s.buffer))
		if !s.inString {
			s.leap(end)
		}
		// Where the kernel cannot start, or has found no bracket, only single steps tell what is inside a string.
		for wasInString, stuck := s.inString, s.at == start; stuck && s.at < end && s.problem == ""; {
			if c, bracket := s.step(); bracket {
				s.take(c)
			}
			stuck = len(n.open) > 0 && (s.inString || !wasInString)
		}
		show(s.buffer[start:s.at])
	}
}

// leap goes from bracket to bracket before an offset, for as long as the kernel is sure of them.
func (s *skimmer) leap(end int) {
	n, start := &s.nesting, s.at
	n.marks = scan.JSONBrackets(n.marks, s.buffer[:end], start)
	for _, at := range n.marks {
		c := s.buffer[at]
		if !isBracket(c) {
			break
		}
		s.at = int(at) + 1
		if !s.take(c) {
			break
		}
	}
	s.lines += bytes.Count(s.buffer[start:s.at], []byte("\n"))
}

// take reports whether more brackets are to follow one.
func (s *skimmer) take(c byte) bool {
	switch {
	case !s.nesting.take(c, false):
		s.problem = mismatch
	case len(s.nesting.open) > inputs.MaxRecord:
		s.problem = tooDeepProblem
	default:
		return len(s.nesting.open) > 0
	}
	return false
}

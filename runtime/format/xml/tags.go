package xml

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
)

// attribute is one of the current start tag.
type attribute struct {
	*name
	value []byte
	flaw  *flaw
	// used is for whoever reads the attribute to set.
	used bool
}

// scanStartTag adds the element to those that are open as soon as it has the name, even if the rest is broken.
func (s *scanner) scanStartTag() token {
	buffer, at := s.buffer, s.pos+1
	if len(s.known) > mostNames {
		s.forget()
	}
	s.tags++
	s.attributes = s.attributes[:0]
	element := s.last.nextElement
	if element == nil || !element.isAt(buffer, at) {
		end := nameEnd(buffer, at)
		if element = s.intern(buffer[at:end]); element == nil {
			return s.breakAt(end, "a < starts no tag with a valid name; in text it must be written &lt;")
		}
		s.last.nextElement = element
	}
	if len(s.open) == 0 && s.sawRoot {
		return s.breakAt(at, "a second root element starts; give each document a file of its own")
	}
	s.last, s.sawRoot, s.open = element, true, append(s.open, element)
	if len(s.open) > mostDepth {
		s.flaw = s.flawAt(at, tooDeep, "elements are nested more than %d deep", mostDepth)
		return broken
	}

	at += len(element.raw)
	if buffer[at] == '>' {
		s.pos = at + 1
	} else if t := s.scanAttributes(element, at); t != startTag {
		return t
	}
	if s.declared != nil {
		s.applyDeclared(element)
	}
	if len(s.bindings) > mostBindings {
		return s.breakAt(s.start, "more than %d namespaces are declared at once", mostBindings)
	}
	if element.generation != s.generation {
		s.resolve(element)
	}
	for i := range s.attributes {
		if a := &s.attributes[i]; a.prefix != "" && a.generation != s.generation {
			s.resolve(a.name)
		}
	}
	return startTag
}

func (s *scanner) scanAttributes(element *name, at int) token {
	buffer, guess := s.buffer, &element.firstAttribute
	s.scratch = s.scratch[:0]
	for count := 0; ; count++ {
		start := skipSpace(buffer, at)
		switch {
		case buffer[start] == '>':
			s.pos = start + 1
			return startTag
		case buffer[start] == '/' && buffer[start+1] == '>':
			s.pos, s.isEmpty = start+2, true
			return startTag
		case start == at, buffer[start] == '<', buffer[start] == '/':
			if buffer[start] == '/' {
				start++
			}
			return s.breakAt(start, "the tag <%s lacks a space or a >", element.raw)
		case count == mostAttributes:
			return s.breakAt(start, "<%s> has more than %d attributes", element.raw, mostAttributes)
		}

		n := *guess
		if n == nil || !n.isAt(buffer, start) {
			end := nameEnd(buffer, start)
			if n = s.intern(buffer[start:end]); n == nil {
				return s.breakAt(end, "an attribute of <%s> has no valid name", element.raw)
			}
			*guess = n
		}
		guess, at = &n.nextAttribute, skipSpace(buffer, start+len(n.raw))
		if buffer[at] != '=' {
			return s.breakAt(at, "the attribute %s has no value", n.raw)
		}
		at = skipSpace(buffer, at+1)
		quote := buffer[at]
		if quote != '"' && quote != '\'' {
			return s.breakAt(at, "the value of %s is not in quotes", n.raw)
		}

		start = at + 1
		end, kind := plainUntil(buffer, start, quote)
		if kind == odd {
			end += bytes.IndexAny(buffer[end:], string([]byte{quote, '<'}))
		}
		if buffer[end] != quote {
			return s.breakAt(end, "the value of %s has a <, or lacks its closing quote", n.raw)
		}
		value, problem := buffer[start:end], (*flaw)(nil)
		if kind != plain {
			had := len(s.scratch)
			s.scratch, problem = s.decode(s.scratch, start, end, inAttribute)
			value = s.scratch[had:]
		}
		s.add(n, value, problem)
		at = end + 1
	}
}

// add gives the current tag an attribute, or the declaration of a namespace.
func (s *scanner) add(n *name, value []byte, problem *flaw) {
	if n.lastTag == s.tags && s.flaw == nil {
		s.flaw = s.flawAt(s.start, badXML, "the attribute %s is there twice", n.raw)
	}
	n.lastTag, n.place = s.tags, len(s.attributes)
	if !n.binds {
		s.attributes = append(s.attributes, attribute{name: n, value: value, flaw: problem})
		return
	}
	if s.flaw == nil {
		s.flaw = problem
	}
	if len(s.bindings) <= mostBindings { // past that the tag is refused, and each would search all before it
		s.bind(n, value, len(s.open))
	}
}

// resolve finds the namespace of an element, or of an attribute that has a prefix.
func (s *scanner) resolve(n *name) {
	var found bool
	if n.space, found = s.lookUp(n.prefix); found || n.prefix == "" {
		n.generation = s.generation
	} else if s.flaw == nil {
		s.flaw = s.flawAt(s.start, badXML, "the prefix of %s is not declared by an xmlns:%s", n.raw, n.prefix)
	}
}

// namespace returns that of an attribute, to which the default one does not apply.
func (a *attribute) namespace() string {
	if a.prefix == "" {
		return ""
	}
	return a.space
}

// find returns an attribute of the current tag, or nil.
func (s *scanner) find(wanted *xpath.Name) *attribute {
	for i := range s.attributes {
		if a := &s.attributes[i]; a.local == wanted.Local && a.namespace() == wanted.Space {
			return a
		}
	}
	return nil
}

var nilName = xpath.Name{Local: "nil", Space: xpath.XSI}

func (s *scanner) isNil() bool {
	a := s.find(&nilName)
	if a == nil {
		return false
	}
	value := string(bytes.Trim(a.value, spaces))
	return value == "true" || value == "1"
}

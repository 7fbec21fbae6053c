package xml

import (
	"bytes"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// The limits of what a DOCTYPE makes of a document. Its entities and default attributes may add mostExpansion bytes
// at a stretch, and expansionRate more for each byte that is then read.
const (
	mostEntityDepth  = 16
	mostExpansion    = 1 << 20
	expansionRate    = 10
	longestDoctype   = 1 << 20
	longestValue     = inputs.MaxRecord
	tooMuchExpansion = "entities and default attributes add over 1 MiB, and over 10 times the text that has them"
)

// doctype is what the top of a document declares. Nothing that it names in another file is ever read.
type doctype struct {
	// allowsControls is so in XML 1.1, if they are written as references.
	allowsControls bool
	// entities has those that are parameters under a name that starts with %.
	entities map[string]entity
	// declared holds attributes by the name of their element.
	declared map[string][]declaredAttribute

	// spent is the expansion that the document had not made up for at an offset.
	spent, spentAt int64
}

type entity struct {
	text                  []byte
	isExternal, hasMarkup bool
}

type declaredAttribute struct {
	name []byte
	// fallback is nil if there is no default.
	fallback []byte
	// isList says that spaces only part the words of the value.
	isList bool
}

// spend reports whether some more bytes may be added at an offset. Even an empty text costs some work.
func (d *doctype) spend(size int, offset int64) bool {
	d.spent = max(d.spent-expansionRate*max(offset-d.spentAt, 0), 0) + int64(size) + 1
	d.spentAt = offset
	return d.spent <= mostExpansion
}

// word is a name, a keyword, a text in quotes or a list in brackets, by its place after the start of the token.
type word struct{ start, end int }

func (s *scanner) textOf(w word) []byte { return s.buffer[s.start+w.start : s.start+w.end] }

func (s *scanner) isQuoted(w word) bool { return s.textOf(w)[0] == '"' || s.textOf(w)[0] == '\'' }

// scanWords reads up to a > or a [, and returns that, or 0 if there is none.
func (s *scanner) scanWords() (words []word, stop byte) {
	for apart := true; s.pos-s.start <= longestDoctype && (s.pos < s.end || s.load()); {
		c, start := s.buffer[s.pos], s.pos-s.start
		s.pos++
		switch {
		case c == '>' || c == '[':
			return words, c
		case isSpace(c):
			apart = true
		case c == '"' || c == '\'' || c == '(':
			if c == '(' {
				c = ')'
			}
			if _, found := s.until(string(c)); !found {
				return nil, 0
			}
			words, apart = append(words, word{start, s.pos - s.start}), true
		case apart:
			words, apart = append(words, word{start, start + 1}), false
		default:
			words[len(words)-1].end++
		}
	}
	return nil, 0
}

func (s *scanner) scanDoctype() token {
	s.entities = map[string]entity{}
	_, stop := s.scanWords()
	for inside := stop == '['; inside && stop != 0 && s.flaw == nil; {
		if _, isRemark := s.skipRemark(); isRemark {
			continue
		}
		var words []word
		switch {
		case s.pos-s.start > longestDoctype:
			stop = 0
		case s.skip(" "), s.skip("\n"), s.skip("\t"), s.skip("\r"):
		case s.skip("]"):
			_, stop = s.scanWords()
			inside = false
		case s.skip("%"):
			if name, _ := s.until(";"); !s.entities["%"+string(name)].isExternal {
				return s.breakAt(s.start, "the DOCTYPE uses a parameter entity, and those are not put in; "+
					"expand it first, as xmllint --noent --dtdattr --dropdtd does")
			}
		case s.skip("<!"):
			if words, stop = s.scanWords(); stop != '>' || len(words) < 2 || !s.declare(words) {
				stop = 0
			}
		default:
			stop = 0
		}
	}
	switch {
	case s.flaw != nil:
		return broken
	case stop != '>':
		return s.breakAt(s.start, "the DOCTYPE is malformed, cut short or longer than 1 MiB")
	}
	return nothing
}

// declare takes the words of a declaration, and reports whether they make sense. The first of a name is what counts.
func (s *scanner) declare(words []word) bool {
	switch kind, words := string(s.textOf(words[0])), words[1:]; kind {
	case "ENTITY":
		name := string(s.textOf(words[0]))
		if name == "%" && len(words) > 1 {
			name, words = name+string(s.textOf(words[1])), words[1:]
		}
		if len(words) < 2 {
			return false
		}
		e := entity{isExternal: !s.isQuoted(words[1])}
		if !e.isExternal {
			e.text = s.valueOf(words[1], inEntity)
			e.hasMarkup = bytes.IndexByte(e.text, '<') >= 0
		}
		if _, known := s.entities[name]; !known {
			s.entities[name] = e
		}
		return true
	case "ATTLIST":
		return s.declareAttributes(string(s.textOf(words[0])), words[1:])
	default:
		return kind == "ELEMENT" || kind == "NOTATION"
	}
}

func (s *scanner) valueOf(quoted word, in standing) []byte {
	value, problem := s.decode([]byte{}, s.start+quoted.start+1, s.start+quoted.end-1, in)
	if problem != nil {
		s.flaw = problem
	}
	return value
}

// declareAttributes takes a name, a type and a default for each.
func (s *scanner) declareAttributes(element string, words []word) bool {
	words = slices.DeleteFunc(words, func(w word) bool {
		return string(s.textOf(w)) == "#FIXED" || string(s.textOf(w)) == "NOTATION"
	})
	for triple := range slices.Chunk(words, 3) {
		if len(triple) < 3 || s.intern(s.textOf(triple[0])) == nil || len(s.declared[element]) == mostAttributes {
			return false
		}
		a := declaredAttribute{name: bytes.Clone(s.textOf(triple[0])), isList: string(s.textOf(triple[1])) != "CDATA"}
		if s.isQuoted(triple[2]) {
			a.fallback = s.valueOf(triple[2], inAttribute)
		}
		if s.declared == nil {
			s.declared = map[string][]declaredAttribute{}
		}
		isSame := func(other declaredAttribute) bool { return bytes.Equal(other.name, a.name) }
		if !slices.ContainsFunc(s.declared[element], isSame) {
			s.declared[element] = append(s.declared[element], a)
		}
	}
	return true
}

// applyDeclared gives the current tag its default attributes, and tidies the values that are lists.
func (s *scanner) applyDeclared(element *name) {
	for _, declared := range s.declared[element.raw] {
		if !s.spend(len(declared.fallback), s.offset()) {
			s.flaw = s.flawAt(s.start, tooLarge, tooMuchExpansion)
			return
		}
		n := s.intern(declared.name)
		if n.lastTag != s.tags && declared.fallback != nil {
			s.add(n, declared.fallback, nil)
		}
		if declared.isList && n.lastTag == s.tags && !n.binds {
			a := &s.attributes[n.place]
			a.value = bytes.Join(bytes.FieldsFunc(a.value, func(r rune) bool { return r == ' ' }), []byte{' '})
		}
	}
}

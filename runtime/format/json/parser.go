package json

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// maxDepth is how deep objects and arrays may nest. The record itself counts as one.
const maxDepth = 1000

const (
	tooDeepProblem = "the record is nested deeper than the limit of 1,000 levels"
	textFollows    = "text follows the end of the record"
)

// kind is what a value is.
type kind uint8

const (
	absent kind = iota
	null
	plainString
	escapedString
	number
	// other is true, false, an object or an array.
	other
	// notFinite is NaN, Infinity or -Infinity, or an object or array that holds one. JSON has none of them, but Python
	// writes them, and they do no harm where no field reads them.
	notFinite
)

// span is the place of a value in its record. That of a string is without the quotes.
type span struct {
	start, end int32
	kind       kind
}

// flaw is why a record cannot be read.
type flaw struct {
	code, problem string
	at            int
}

// The codes of flaws. The problem of a duplicate key, or one in another case, is its path.
const (
	badJSON      = "BAD_JSON"
	badEncoding  = "BAD_ENCODING"
	duplicateKey = "DUPLICATE_KEY"
	keyCase      = "KEY_CASE"
	notArray     = "NOT_ARRAY"
	notObject    = "NOT_OBJECT"
	tooDeep      = "TOO_DEEP"
)

// failed is the offset that a parser's methods return once they have set its flaw.
const failed = -1

// parser checks one record at a time, a byte at a time, and finds its wanted values or says what its flaw is. It reads
// what a [walker] is unsure of, and learns the keys for it. It serves one goroutine.
//
// Its methods take the offset at which something starts, and return the one after it.
type parser struct {
	text string
	// values holds the record's value for each slot, and for its twin once the parser has met any. It never moves.
	values []span
	flaw   flaw
	// notFiniteEnd is the offset after the last value so far that is not finite.
	notFiniteEnd int

	paths     *paths
	members   map[child]*member
	spellings spellings
	// unlisted stands for the keys that are not remembered.
	root, unlisted *member
	// met says which slots any record has had.
	met []bool
	// others gathers the paths of new keys that no field needs, if watchesOthers is set.
	watchesOthers bool
	others        []string
	scratch       []byte
}

func newParser(paths *paths) *parser {
	withTwins := paths.twin(len(paths.names))
	return &parser{
		paths: paths, values: make([]span, len(paths.names), withTwins), met: make([]bool, withTwins),
		root:    &member{slot: paths.whole, branch: paths.whole == unwanted || len(paths.read) > 1},
		members: map[child]*member{}, unlisted: &member{},
	}
}

// parse reads a record, which is padded and starts with no white space, and reports whether it is sound. If not,
// the values hold those that came before the flaw.
func (p *parser) parse(record string) bool {
	p.text, p.notFiniteEnd = record, 0
	clear(p.values)
	at := p.value(0, p.root, 0)
	if at == failed {
		return false
	}
	at = p.space(at)
	if at < len(record) {
		p.fail(at, textFollows)
		return false
	}
	switch first := p.peek(0); {
	case p.paths.takesAny, first == '{' && p.paths.takesObject, first == '[' && p.paths.takesArray,
		first == 'n' && p.paths.takesNull:
		return true
	case p.paths.takesObject:
		p.flaw = flaw{notObject, "the record is not an object such as {\"id\": 1}", 0}
	default:
		p.flaw = flaw{notArray, "the record is not an array such as [1, 2]", 0}
	}
	return false
}

// problem puts the flaw into words.
func (p *parser) problem(text *value.Arena) string {
	switch problem := p.flaw.problem; p.flaw.code {
	case badJSON:
		character := value.IntText(text, value.Length(p.text[:p.flaw.at])+1)
		return text.Concat("the record is not valid JSON at character ", character, ": ", problem)
	case duplicateKey:
		return text.Concat("the record has the key ", problem, " more than once")
	case keyCase:
		return text.Concat("the record has the key ", problem, " only in another letter case; "+
			"set the field's column to that spelling, or give each spelling a field")
	default:
		return problem
	}
}

func (p *parser) fail(at int, problem string) int {
	if at >= len(p.text) {
		problem = "it is cut short"
	}
	p.flaw = flaw{badJSON, problem, min(at, len(p.text))}
	return failed
}

// peek returns 0 past the end.
func (p *parser) peek(at int) byte {
	if uint(at) < uint(len(p.text)) {
		return p.text[at]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func (p *parser) space(at int) int {
	for isSpace(p.peek(at)) {
		at++
	}
	return at
}

// object reads an object, whose members are of interest if its parent is a branch.
func (p *parser) object(at int, parent *member, depth int) int {
	if end := p.space(at + 1); p.peek(end) == '}' {
		return end + 1
	}
	for {
		var m *member
		m, at = p.key(at+1, parent)
		if at == failed {
			return failed
		}
		at = p.value(at, m, depth)
		if at == failed {
			return failed
		}
		at = p.space(at)
		switch p.peek(at) {
		case ',':
		case '}':
			return at + 1
		default:
			return p.unexpected(at, "expected a comma or }")
		}
	}
}

// key reads a key and its colon, and returns the offset after that.
func (p *parser) key(lead int, parent *member) (*member, int) {
	start := p.space(lead)
	if p.peek(start) != '"' {
		return nil, p.unexpected(start, "expected a key in double quotes")
	}
	end, _ := p.string(start)
	if end == failed {
		return nil, failed
	}
	colon := p.space(end)
	if p.peek(colon) != ':' {
		return nil, p.fail(colon, "expected a colon after the key")
	}
	if !parent.branch {
		return p.unlisted, colon + 1
	}
	if known := p.spellings.find(parent, p.text[lead:colon]); known != nil {
		return known.member, colon + 1
	}
	m := p.member(child{parent: parent, key: p.text[start+1 : end-1]})
	if m != p.unlisted {
		p.spellings.add(parent, p.text[lead:colon], m)
	}
	return m, colon + 1
}

func (p *parser) array(at int, parent *member, depth int) int {
	if end := p.space(at + 1); p.peek(end) == ']' {
		return end + 1
	}
	for index := 1; ; index++ {
		m := p.unlisted
		if parent.branch {
			m = p.member(child{parent: parent, index: index})
		}
		at = p.value(at+1, m, depth)
		if at == failed {
			return failed
		}
		at = p.space(at)
		switch p.peek(at) {
		case ',':
		case ']':
			return at + 1
		default:
			return p.unexpected(at, "expected a comma or ]")
		}
	}
}

// value reads the value of a member of something that is nested so deep.
func (p *parser) value(at int, m *member, depth int) int {
	at = p.space(at)
	if m.slot != unwanted && p.values[m.slot].kind != absent && m.slot < len(p.paths.names) {
		p.flaw = flaw{duplicateKey, m.path, at}
		return failed
	}
	var end, quotes int
	is := other
	switch c := p.peek(at); {
	case c-'0' <= 9 || c == '-' && p.peek(at+1) != 'I':
		end, is = p.number(at), number
	case c == '"':
		end, is = p.string(at)
		quotes = 1
	case c != '{' && c != '[':
		end, is = p.word(at)
	case depth == maxDepth:
		p.flaw = flaw{tooDeep, tooDeepProblem, at}
		return failed
	case c == '{':
		end = p.object(at, m, depth+1)
	default:
		end = p.array(at, m, depth+1)
	}
	if p.notFiniteEnd > at {
		is = notFinite
	}
	if end != failed {
		p.values[m.slot] = span{int32(at + quotes), int32(end - quotes), is}
	}
	return end
}

func (p *parser) word(at int) (int, kind) {
	switch rest := p.text[at:]; {
	case strings.HasPrefix(rest, "null"):
		return at + len("null"), null
	case strings.HasPrefix(rest, "true"):
		return at + len("true"), other
	case strings.HasPrefix(rest, "false"):
		return at + len("false"), other
	}
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(p.text[at:], word) {
			p.notFiniteEnd = at + len(word)
			return p.notFiniteEnd, notFinite
		}
	}
	return p.unexpected(at, "expected a value"), absent
}

// unexpected is fail for a place where other languages, and people, put what JSON lacks.
func (p *parser) unexpected(at int, problem string) int {
	switch rest := p.text[at:]; {
	case strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, "#"):
		problem = "JSON has no comments"
	case strings.HasPrefix(rest, "'"):
		problem = "JSON has only double quotes"
	case strings.HasPrefix(rest, "```"):
		problem = "the fence of a Markdown block is no part of JSON"
	case strings.HasPrefix(rest, "True"), strings.HasPrefix(rest, "False"), strings.HasPrefix(rest, "None"):
		problem = "that is Python's word; JSON has true, false and null"
	case rest != "" && (rest[0] == '}' || rest[0] == ']') && strings.HasSuffix(strings.TrimSpace(p.text[:at]), ","):
		problem = "JSON has no comma before a closing bracket"
	}
	return p.fail(at, problem)
}

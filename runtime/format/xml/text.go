package xml

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/value"
)

const spaces = " \t\r\n"

const ones, highs = 0x0101010101010101, 0x8080808080808080

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(buffer []byte, at int) int {
	for isSpace(buffer[at]) {
		at++
	}
	return at
}

// pastIndent passes over a line end and the spaces after it, which are much of many documents.
func pastIndent(buffer []byte, at int) int {
	if buffer[at] == '\r' {
		at++
	}
	if buffer[at] != '\n' {
		return at
	}
	for at++; ; at += 8 {
		if others := binary.LittleEndian.Uint64(buffer[at:]) ^ ones*' '; others != 0 {
			return at + bits.TrailingZeros64(others)/8
		}
	}
}

// textKind says how much must be done to a text to get its value.
type textKind uint8

const (
	plain textKind = iota
	// hasReturn has line ends to put right, and nothing to check.
	hasReturn
	odd
)

// plainUntil returns the place of the next < or stop, or that of a byte before it which makes the text odd. The stop
// is the quote of an attribute, or else <.
func plainUntil(buffer []byte, at int, stop byte) (end int, kind textKind) {
	stops := ones * uint64(stop)
	for {
		// A subtraction sets the high bit of a byte that is sought. Its borrow can spoil only the bytes after that.
		w := binary.LittleEndian.Uint64(buffer[at:])
		found := (w | (w - ones*' ') | ((w ^ stops) - ones) | ((w ^ ones*'<') - ones) | ((w ^ ones*'&') - ones) |
			((w ^ ones*']') - ones)) & highs
		if found == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(found) / 8
		switch c := buffer[at]; {
		case c == stop || c == '<':
			return at, kind
		case stop != '<' || !isSpace(c):
			return at, odd
		case c == '\r':
			kind = hasReturn
		}
		at++
	}
}

// standing is where a text stands.
type standing uint8

const (
	inText standing = iota
	inAttribute
	inCDATA
	// inEntity is the declaration of one, in which references to others stay as they are.
	inEntity
)

// decode appends the value of a part of the window. It keeps as it is what has a flaw, and returns the first.
func (s *scanner) decode(dst []byte, start, end int, in standing) ([]byte, *flaw) {
	d := decoder{doctype: &s.doctype, in: in, offset: s.base + int64(start)}
	dst = d.append(dst, s.buffer[start:end])
	if d.problem == "" {
		return dst, nil
	}
	return dst, s.flawAt(start+d.problemAt, d.state, "%s", d.problem)
}

type decoder struct {
	*doctype
	in standing
	// The text starts at an offset of the document, and at is the place in it. Depth counts the entities around that.
	offset    int64
	at, depth int

	state     state
	problem   string
	problemAt int
}

func (d *decoder) refuse(state state, format string, args ...any) {
	if d.problem == "" || state == tooLarge && d.state != tooLarge {
		d.state, d.problem, d.problemAt = state, fmt.Sprintf(format, args...), d.at
	}
}

func (d *decoder) append(dst, text []byte) []byte {
	copied := 0
	for i := 0; i < len(text) && d.state != tooLarge; {
		c := text[i]
		if c >= ' ' && c < utf8.RuneSelf && c != '&' && c != ']' {
			i++
			continue
		}
		if d.depth == 0 {
			d.at = i
		}
		size := 1
		switch {
		case c >= utf8.RuneSelf:
			var r rune
			if r, size = utf8.DecodeRune(text[i:]); size == 1 {
				d.refuse(badEncoding, "some bytes are not text in the file's encoding; "+
					"if it has another than it declares, set encoding")
			} else if !isCharacter(r) {
				d.refuse(badXML, "XML does not allow the character %U", r)
			}
		case c == '&' && d.in != inCDATA:
			dst, size = d.appendReference(append(dst, text[copied:i]...), text[i:])
			copied = i + size
		case c == '\r' && d.depth == 0, isSpace(c) && d.in == inAttribute:
			if c == '\r' && d.depth == 0 && bytes.HasPrefix(text[i:], []byte("\r\n")) {
				size++
			}
			dst, copied = append(append(dst, text[copied:i]...), '\n'), i+size
			if d.in == inAttribute {
				dst[len(dst)-1] = ' '
			}
		case c < ' ' && !isSpace(c) && d.depth == 0:
			d.refuse(badXML, "XML does not allow the character %U", c)
		case d.in == inText && bytes.HasPrefix(text[i:], []byte("]]>")):
			d.refuse(badXML, "]]> ends no CDATA section")
		}
		i += size
	}
	return append(dst, text[copied:]...)
}

func isCharacter(r rune) bool {
	return r >= ' ' && utf8.ValidRune(r) && r != 0xFFFE && r != 0xFFFF || r < ' ' && isSpace(byte(r))
}

var version11 = regexp.MustCompile(`^xml\s+version\s*=\s*["']1\.1`)

// appendReference takes a text that starts with &, and returns how much of it it has used.
func (d *decoder) appendReference(dst, text []byte) (_ []byte, size int) {
	end := 1
	for end < len(text) && text[end] != ';' && text[end] != '&' && !endsName[text[end]] {
		end++
	}
	if end < len(text) && text[end] == ';' {
		name := value.View(text[1:end])
		switch c := predefined(name); {
		case c != 0 && d.in != inEntity:
			return append(dst, c), end + 1
		case len(name) > 1 && name[0] == '#':
			if r := parseCharacter(name[1:]); isCharacter(r) || d.allowsControls && r > 0 && r < ' ' {
				return utf8.AppendRune(dst, r), end + 1
			}
			d.refuse(badXML, "&%.20s; is no character that XML allows", printable(text[1:end]))
		case d.in == inEntity:
			return append(dst, text[:end+1]...), end + 1
		case xpath.IsName(name):
			return d.appendEntity(dst, name), end + 1
		}
	}
	d.refuse(badXML, "an & starts no reference; in text it must be written &amp;")
	return append(dst, '&'), 1
}

func predefined(name string) byte {
	switch name {
	case "amp":
		return '&'
	case "lt":
		return '<'
	case "gt":
		return '>'
	case "quot":
		return '"'
	case "apos":
		return '\''
	}
	return 0
}

// parseCharacter returns 0 for what is no number.
func parseCharacter(number string) rune {
	base := 10
	if number[0] == 'x' {
		number, base = number[1:], 16
	}
	code, err := strconv.ParseUint(number, base, 31)
	if err != nil {
		return 0
	}
	return rune(code)
}

func (d *decoder) appendEntity(dst []byte, name string) []byte {
	switch e, declared := d.entities[name]; {
	case !declared:
		d.refuse(badXML, "the entity &%.60s; is not declared in the file, and no other file is read", name)
	case e.isExternal:
		d.refuse(badXML, "the entity &%.60s; is external, and those are never read", name)
	case e.hasMarkup:
		d.refuse(badXML, "the entity &%.60s; holds markup, and only text is put in; expand it first, "+
			"as xmllint --noent does", name)
	case d.depth == mostEntityDepth:
		d.refuse(tooLarge, "entities are nested more than %d deep, or hold themselves", mostEntityDepth)
	case !d.spend(len(e.text), d.offset+int64(d.at)) || len(dst) > longestValue:
		d.refuse(tooLarge, tooMuchExpansion)
	default:
		d.depth++
		dst = d.append(dst, e.text)
		d.depth--
		return dst
	}
	return append(append(append(dst, '&'), name...), ';')
}

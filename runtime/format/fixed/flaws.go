package fixed

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// flaw is what makes a record malformed. Its zero value is none.
type flaw struct{ code, problem string }

const (
	badEncoding = "BAD_ENCODING"
	shifted     = "SHIFTED"
	tooShort    = "TOO_SHORT"
	wrongLength = "WRONG_LENGTH"
	unknownType = "UNKNOWN_TYPE"
)

// unitOf returns what the positions of a line count, and whether the definition leaves no doubt of that.
func (s *source) unitOf(l *line) (u unit, sure bool) {
	length := s.options.Length
	switch {
	case s.options.Units == spec.InBytes && s.alphabet.runes == nil && !s.countsCharacters:
		return inBytes, true
	case s.options.Units != "" || s.countsCharacters || l.size[inBytes] == l.size[inCharacters]:
		return inCharacters, true
	case length > 0 && l.size[inBytes] == length:
		return inBytes, true
	}
	return inCharacters, l.size[inCharacters] == length
}

// examine returns what the positions of a record count, and why its fields cannot be trusted, if they cannot.
func (s *source) examine(l *line, raw string) (unit, flaw) {
	u, sure := s.unitOf(l)
	switch length := s.options.Length; {
	case l.bad:
		return u, flaw{badEncoding, "the record is not valid " + s.encoding +
			"; set encoding to the file's, such as windows-1252, or ibm037 for EBCDIC"}
	case s.isUTF8(l, raw):
		return u, flaw{badEncoding, "the record is in UTF-8 and not in " + s.encoding +
			", which shifts its fields; remove encoding"}
	case length > 0 && l.size[u] != length:
		return u, declaredLengthFlaw(l, u, length)
	case length > 0:
	case l.control > 0 && (!s.even || l.size[u] != s.usual):
		if f := s.controlFlaw(l); f.code != "" {
			return u, f
		}
	}
	if (!sure || s.fitsOtherUnit(l, u)) && !l.readsAlike(s.slots) {
		return u, s.unitFlaw(l, u, sure)
	}
	for i := 0; u == inBytes && i < len(s.slots); i++ {
		if _, _, splits := l.span(&s.slots[i], u); splits {
			return u, flaw{shifted, "bytes " + number(s.slots[i].Start) + " to " + number(s.slots[i].End()) +
				" hold only part of a character; if the widths count characters, set units: characters"}
		}
	}
	return u, s.oddLengthFlaw(l, u, sure)
}

// isUTF8 reports whether a record that is read a byte to a character has its due length only in UTF-8.
func (s *source) isUTF8(l *line, raw string) bool {
	due := max(s.options.Length, s.usual)
	return s.alphabet.runes != nil && l.size[inBytes] > due && utf8.RuneCountInString(raw) == due &&
		utf8.ValidString(raw)
}

func (s *source) controlFlaw(l *line) flaw {
	const remedy = "; if it takes one position, set length to that of a record"
	at, _ := l.offset(l.control-1, inCharacters)
	place := " at position " + number(l.control)
	switch {
	case strings.Contains(l.text, "\r"):
		return flaw{shifted, "the record has a carriage return that ends no line; make it a line end, or remove it"}
	case l.control > s.reach || isBlank(l.text[at:]):
		return flaw{}
	case l.text[at] == '\t':
		return flaw{shifted, "the record has a tab" + place + ", which may stand for several blanks; " +
			"turn it into those, as the program expand does" + remedy}
	}
	return flaw{shifted, "the record has a control character" + place + ", which may shift its fields" + remedy}
}

// fitsOtherUnit reports whether a line is as long as its neighbours only in the unit that was not declared, and
// trimming does not explain that.
func (s *source) fitsOtherUnit(l *line, u unit) bool {
	return s.even && l.size[u] != s.usual && l.size[1-u] == s.usual &&
		(l.size[u] > s.usual || strings.HasSuffix(l.text, " "))
}

func (s *source) unitFlaw(l *line, u unit, declared bool) flaw {
	const opening = "the record has a character of several bytes, and "
	switch {
	case s.countsCharacters:
		return flaw{shifted, opening + "is as long as the others only in UTF-8; " +
			"convert the file to that, and set units: bytes"}
	case declared || s.even && l.size[inBytes] == s.usual:
		u = 1 - u
	case !s.even || l.size[inCharacters] != s.usual:
		return flaw{shifted, opening + "its fields depend on what the widths count; " +
			"set units to characters or to bytes"}
	}
	return flaw{shifted, opening + "is as long as the others only in " + unitNames[u] +
		"; if the widths count those, set units: " + unitNames[u]}
}

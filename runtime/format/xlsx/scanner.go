package xlsx

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

var (
	errDamaged = errors.New("its XML is damaged or cut short; open the workbook and save it again")
	errTooLong = errors.New("a row or a text is longer than the limit of 64 MiB")
)

// scanner steps through the tags of a sheet or of the table of strings. These are nearly all of a workbook, and
// encoding/xml would allocate for every tag. Its texts last until the next call.
type scanner struct {
	ctx    context.Context
	from   io.Reader
	buffer []byte
	at     int
	// read counts the bytes taken from the part.
	read  int64
	ended bool
	err   error

	tag
	// before holds the characters between the last tag and this one.
	before []byte
}

type tag struct {
	// name has no prefix. It is empty for a comment, an instruction or CDATA.
	name string
	// opens and closes are both set for a tag such as <c/>.
	opens, closes bool
	// A cell has its reference, style and type in the attributes r, s and t. No others matter.
	r, s, t string
	cdata   string
}

const scanBuffer = 64 << 10

// next moves to the next tag. It reports false at the end of the text, or once err is set.
func (s *scanner) next() bool {
	for s.err == nil {
		rest := s.buffer[s.at:]
		start := 0
		if len(rest) == 0 || rest[0] != '<' {
			start = bytes.IndexByte(rest, '<')
		}
		if start >= 0 {
			if size := s.parse(value.View(rest[start:])); size > 0 {
				s.before, s.at = rest[:start], s.at+start+size
				return true
			}
		}
		if s.ended {
			break
		}
		s.fill()
	}
	return false
}

func (s *scanner) fill() {
	have := copy(s.buffer, s.buffer[s.at:])
	if have > inputs.MaxRecord {
		s.fail(errTooLong)
		return
	}
	s.buffer, s.at = slices.Grow(s.buffer[:have], max(have, scanBuffer)), 0
	for len(s.buffer) < cap(s.buffer) && !s.ended {
		n, err := s.from.Read(s.buffer[len(s.buffer):cap(s.buffer)])
		s.read += int64(n)
		s.buffer, s.ended = s.buffer[:len(s.buffer)+n], err != nil
		if !errors.Is(err, io.EOF) {
			s.fail(err)
		}
	}
	s.fail(context.Cause(s.ctx))
}

// fail keeps the first error.
func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// finish reads what is left, since only then is the part's checksum compared.
func (s *scanner) finish() {
	for s.err == nil && !s.ended {
		s.at = len(s.buffer)
		s.fill()
	}
}

// parse reads the tag that starts a text, and returns its size, or 0 if the text ends first.
func (s *scanner) parse(text string) int {
	if len(text) < len("<c>") {
		return 0
	}
	s.tag = tag{opens: text[1] != '/', closes: text[1] == '/'}
	if text[1] == '!' || text[1] == '?' {
		return s.parseRemark(text)
	}
	start := 1
	if s.closes {
		start++
	}
	at := start
	for ; at < len(text) && text[at] > ' ' && text[at] != '>' && text[at] != '/'; at++ {
		if text[at] == ':' {
			start = at + 1
		}
	}
	s.name = text[start:at]

	var letter byte // the name of the attribute, if it is that short
	for ; at < len(text); at++ {
		switch c := text[at]; c {
		case '>':
			s.closes = s.closes || text[at-1] == '/'
			return at + 1
		case '"', '\'':
			end := at + 1
			for end < len(text) && text[end] != c {
				end++
			}
			switch letter {
			case 'r':
				s.r = text[at+1 : end]
			case 's':
				s.s = text[at+1 : end]
			case 't':
				s.t = text[at+1 : end]
			}
			at = end
		case '=', ' ', '\t', '\r', '\n':
		default:
			letter = c
			if text[at-1] > ' ' {
				letter = 0
			}
		}
	}
	return 0
}

// parseRemark is parse for what is no element.
func (s *scanner) parseRemark(text string) int {
	s.opens = false
	for _, kind := range [...]struct{ start, end string }{{"<![CDATA[", "]]>"}, {"<!--", "-->"}, {"<?", "?>"}} {
		if rest, is := strings.CutPrefix(text, kind.start); is {
			inside, after, whole := strings.Cut(rest, kind.end)
			if !whole {
				return 0
			}
			if kind.end == "]]>" {
				s.cdata = inside
			}
			return len(text) - len(after)
		}
	}
	if len(text) >= len("<![CDATA[") { // a DOCTYPE, which the format forbids
		s.fail(errDamaged)
	}
	return 0
}

// within moves to the next tag inside an element, and reports false at its end tag.
func (s *scanner) within(name string) bool {
	if !s.next() {
		s.fail(errDamaged)
		return false
	}
	if s.name == name && s.opens {
		s.fail(errDamaged)
	}
	return s.name != name
}

// appendContent appends the characters of the element that has just opened, and moves to its end.
func (s *scanner) appendContent(dst []byte) []byte {
	for open := !s.closes; open; open = s.name == "" {
		if !s.next() || s.opens {
			s.fail(errDamaged)
			break
		}
		dst = append(s.appendDecoded(dst, s.before), s.cdata...)
		if len(dst) > maxBuffered+inputs.MaxRecord {
			s.fail(errTooLong)
		}
	}
	return dst
}

func (s *scanner) appendDecoded(dst, text []byte) []byte {
	for {
		at := 0
		for at < len(text) && text[at] != '&' && text[at] != '\r' {
			at++
		}
		dst = append(dst, text[:at]...)
		if at == len(text) {
			return dst
		}
		if text[at] == '\r' { // XML reads every line end as a line feed
			dst, text = append(dst, '\n'), bytes.TrimPrefix(text[at+1:], []byte("\n"))
			continue
		}
		name, rest, found := bytes.Cut(text[at+1:], []byte(";"))
		r, known := entity(value.View(name))
		if !found || !known {
			s.fail(errDamaged)
			return dst
		}
		dst, text = utf8.AppendRune(dst, r), rest
	}
}

func entity(name string) (r rune, known bool) {
	if i := slices.Index([]string{"amp", "lt", "gt", "quot", "apos"}, name); i >= 0 {
		return rune(`&<>"'`[i]), true
	}
	digits, base := strings.TrimPrefix(name, "#"), 10
	if hex, is := strings.CutPrefix(name, "#x"); is {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	return rune(code), err == nil && digits != name && utf8.ValidRune(rune(code))
}

// appendRichText appends the runs of the string that has just opened, without the guides to their pronunciation.
func (s *scanner) appendRichText(dst []byte, element string) []byte {
	for open, guide := !s.closes, false; open && s.within(element); {
		switch {
		case s.name == "rPh":
			guide = !s.closes
		case s.name == "t" && s.opens && !guide:
			dst = unescapeFrom(len(dst), s.appendContent(dst))
		}
	}
	return dst
}

// unescapeFrom replaces, from an offset on, each code such as _x000D_, by which a workbook holds what XML cannot.
func unescapeFrom(start int, text []byte) []byte {
	const size = len("_x000D_")
	first := bytes.Index(text[start:], []byte("_x"))
	if first < 0 {
		return text
	}
	dst, rest := text[:start+first], text[start+first:]
	for len(rest) > 0 {
		r, taken := codeAt(rest), size
		if utf16.IsSurrogate(r) {
			r, taken = utf16.DecodeRune(r, codeAt(rest[size:])), 2*size
			if r == utf8.RuneError {
				r = -1
			}
		}
		if r < 0 {
			dst, rest = append(dst, rest[0]), rest[1:]
		} else {
			dst, rest = utf8.AppendRune(dst, r), rest[taken:]
		}
	}
	return dst
}

func codeAt(text []byte) rune {
	if len(text) >= len("_x000D_") && text[0] == '_' && text[1] == 'x' && text[6] == '_' {
		if code, err := strconv.ParseUint(value.View(text[2:6]), 16, 16); err == nil {
			return rune(code)
		}
	}
	return -1
}

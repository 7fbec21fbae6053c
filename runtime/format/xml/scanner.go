package xml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// The limits of a document, beside the size of a record and those of entities.
const (
	mostDepth      = 1000
	mostAttributes = 10_000
	mostBindings   = 1000
	longestName    = 1000
)

type token uint8

const (
	startTag token = iota
	endTag
	characters
	// broken is markup that cannot be made out. The scanner's flaw says why.
	broken
	// stopped means that nothing can be read any more. The window's err says why.
	stopped
	finished
	// nothing is a comment, or anything else that has no bearing on rows.
	nothing
)

// flaw is something that XML forbids.
type flaw struct {
	state   state
	line    int64
	problem string
}

func (f *flaw) String() string { return fmt.Sprintf("on line %d, %s", f.line, f.problem) }

// scanner cuts a document into tokens, and checks that it is well-formed. What it gives lasts until the next token.
type scanner struct {
	window
	names
	doctype

	// open holds the elements that have started and not ended. After a start tag, the last is that tag's.
	open       []*name
	attributes []attribute
	// isEmpty says that the last start tag is its own end tag.
	isEmpty bool
	// sawMarkup is set for any beside the elements.
	sawRoot, sawMarkup bool

	// wantsText asks for character data, which is then in text. Without it, only that with a flaw is a token.
	wantsText bool
	text      []byte
	scratch   []byte

	// flaw is the first in the token, apart from those in the values of attributes. Flawed is set for any.
	// Unless the token is broken, the structure is still sure.
	flaw   *flaw
	flawed bool
}

func newScanner(from io.Reader, readSize int, symbols map[string]int) *scanner {
	return &scanner{window: newWindow(from, readSize), names: newNames(symbols)}
}

func (s *scanner) flawAt(at int, state state, format string, args ...any) *flaw {
	s.flawed = true
	return &flaw{state, s.lineAt(at), fmt.Sprintf(format, args...)}
}

func (s *scanner) breakAt(at int, format string, args ...any) token {
	if at >= s.end && s.err != nil {
		return stopped
	}
	s.flaw = s.flawAt(at, badXML, format, args...)
	return broken
}

func (s *scanner) next() token {
	s.flaw, s.flawed = nil, false
	if s.isEmpty {
		s.isEmpty = false
		s.closeTo(len(s.open) - 1)
		return endTag
	}
	if !s.wantsText && s.pos < s.whole {
		if s.pos = pastIndent(s.buffer, s.pos); s.pos == s.whole {
			return nothing // whoever has rows may want to give them out before the next read
		}
	}
	s.start = s.pos
	if s.pos >= s.whole && !s.load() {
		if errors.Is(s.err, io.EOF) && len(s.open) == 0 {
			return finished
		}
		return stopped
	}
	if s.buffer[s.pos] != '<' {
		if t := s.scanText(); t != nothing || s.pos >= s.whole {
			return t
		}
		s.start = s.pos
	}
	switch s.buffer[s.pos+1] {
	case '/':
		return s.scanEndTag()
	case '!', '?':
		return s.scanOther()
	}
	return s.scanStartTag()
}

func (s *scanner) scanText() token {
	end, kind := plainUntil(s.buffer, s.pos, '<')
	if kind == odd {
		end += bytes.IndexByte(s.buffer[end:], '<')
	}
	s.text, s.pos = s.buffer[s.pos:end], end
	switch {
	case len(s.open) == 0:
		if text := bytes.TrimLeft(s.text, spaces); len(text) > 0 && (string(text) != "\x1A" || end < s.end) {
			return s.breakAt(end-len(text), "there is text outside the root element")
		}
		return nothing
	case end == s.end:
		return stopped
	case kind == odd, kind == hasReturn && s.wantsText:
		s.scratch, s.flaw = s.decode(s.scratch[:0], s.start, end, inText)
		s.text = s.scratch
	}
	if s.wantsText || s.flawed {
		return characters
	}
	return nothing
}

// scanOther takes what starts with <! or <?. What a comment or an instruction holds is not checked.
func (s *scanner) scanOther() token {
	s.sawMarkup = true
	switch {
	case len(s.open) > 0 && s.skip("<![CDATA["):
		text, found := s.until("]]>")
		if !found {
			return stopped
		}
		end := s.pos - len("]]>")
		s.scratch, s.flaw = s.decode(s.scratch[:0], end-len(text), end, inCDATA)
		s.text = s.scratch
		return characters
	case !s.sawRoot && s.skip("<!DOCTYPE"):
		return s.scanDoctype()
	}
	if t, found := s.skipRemark(); found {
		return t
	}
	if s.err != nil && bytes.IndexByte(s.rest(), '>') < 0 {
		return stopped
	}
	return s.breakAt(s.pos, "<! starts no comment, and nothing else that may stand there")
}

// skipRemark passes over a comment or a processing instruction, if one comes next.
func (s *scanner) skipRemark() (_ token, found bool) {
	var ended bool
	switch {
	case s.skip("<!--"):
		_, ended = s.until("-->")
	case s.skip("<?"):
		var text []byte
		if text, ended = s.until("?>"); !s.sawRoot && bytes.HasPrefix(text, []byte("xml")) {
			s.allowsControls = s.allowsControls || version11.Match(text)
		}
	default:
		return nothing, false
	}
	if !ended {
		return stopped, true
	}
	return nothing, true
}

func (s *scanner) scanEndTag() token {
	if len(s.open) == 0 {
		return s.breakAt(s.pos, "an end tag has no start tag")
	}
	buffer, at, want := s.buffer, s.pos+len("</"), s.open[len(s.open)-1]
	if want.isAt(buffer, at) {
		if end := skipSpace(buffer, at+len(want.raw)); buffer[end] == '>' {
			s.pos = end + 1
			s.closeTo(len(s.open) - 1)
			return endTag
		}
	}
	end := nameEnd(buffer, at)
	if string(buffer[at:end]) == want.raw {
		return s.breakAt(skipSpace(buffer, end), "the tag </%s has no >", want.raw)
	}
	return s.breakAt(end, "<%s> is ended by </%.60s>", want.raw, printable(buffer[at:end]))
}

func printable(text []byte) string { return strings.ToValidUTF8(string(text), "?") }

// closeTo ends all but so many of the open elements.
func (s *scanner) closeTo(depth int) {
	s.open = s.open[:depth]
	if s.boundAt > depth {
		s.unbind(depth)
	}
}

// passRecord finds the end of the kept record, which is broken, by its name and its parent's alone. The record ends
// with its end tag, or else before the next of its kind or the end of its parent. If that is a wrong guess, an end tag
// is left over, which fails the run.
func (s *scanner) passRecord(own *name, depth int) (hasEndTag, found bool) {
	s.closeTo(depth)
	s.start, s.pos, s.isEmpty = s.kept, s.kept+1, false
	if errors.Is(s.err, errTooLong) {
		s.err = nil
	}
	for {
		if _, found := s.until("<"); !found {
			return false, false
		}
		if s.pos--; !s.load() {
			return false, false
		}
		isEnd := s.buffer[s.pos+1] == '/'
		switch at := s.pos + len("</"); {
		case own.isAt(s.buffer, at-1), isEnd && depth > 0 && s.open[depth-1].isAt(s.buffer, at):
			return false, true
		case isEnd && own.isAt(s.buffer, at):
			if s.pos = skipSpace(s.buffer, at+len(own.raw)); s.buffer[s.pos] == '>' {
				s.pos++
			}
			return true, true
		case s.skip("<![CDATA["):
			s.until("]]>")
		default:
			if _, isRemark := s.skipRemark(); !isRemark {
				s.pos++
			}
		}
	}
}

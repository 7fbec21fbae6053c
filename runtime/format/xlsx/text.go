package xlsx

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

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
